import { isObject, type JsonObject } from '../../../json/values.js';

/** A token endpoint's "no". Its own description is left out, as that can quote a token. */
export interface Refusal {
  /** The provider's error code, or else the HTTP status. */
  readonly error: string;
  /**
   * What is wrong: the code or token that was presented, the client's id or secret, the way that the client is
   * registered or configured, or the provider for the moment.
   */
  readonly blames: 'grant' | 'client' | 'settings' | 'provider';
}

// Few providers keep to the codes of RFC 6749, section 5.2, so these patterns read all that an answer says.
const busy =
  /temporar|rate.?limit|too.many.requests|slow.down|(server|internal|fatal).error|unavailable|request.timeout|team_added_to_org|org_login_required/i;
const deadToken =
  /refresh.?token.{0,20}(invalid|expired|revoked|not.valid|not.found)|(bad|invalid|expired|revoked|unknown|no.such).refresh.?token/i;
const badClient = /(invalid|unknown|bad).client|client.?(id|secret|credentials|authentication)/i;
const badSettings = /grant.?type|unauthorized.client|invalid.(scope|target|resource)|pkce|redirect.ur[il]/i;

/** All that a proxy or a firewall says with its 403, where it sends no page, as letters and digits alone. */
const blocked = /^(message)?(forbidden|accessdenied|errorcode\d+)?$/i;

/** The codes that blame the grant whatever else is said: the standard's, and Entra's for a person who must sign in again. */
const grantErrors = ['invalid_grant', 'interaction_required'];

/** Providers refuse with these. Any other status, such as a 404, says that the request went to the wrong place. */
const refusingStatuses = [400, 401, 403, 422];

const isCode = (name: unknown): name is string =>
  typeof name === 'string' && /^([a-z_]{1,60}|[A-Z_]{1,60})$/.test(name);

function blameOf(status: number, code: string | undefined, words: string): Refusal['blames'] {
  if (grantErrors.includes(code ?? '')) return 'grant';
  if (code === 'invalid_client') return 'client';
  // Auth0, and so Atlassian, give `unauthorized_client` both for a dead token and for a grant type that is not allowed.
  if (deadToken.test(words) && !/grant.?type/i.test(words)) return 'grant';
  if (busy.test(words)) return 'provider';
  if (badSettings.test(words)) return 'settings';
  if (badClient.test(words) || (status === 401 && code === undefined && !/token/i.test(words))) return 'client';
  return status < 300 || refusingStatuses.includes(status) ? 'grant' : 'settings';
}

/** The refusal in a token endpoint's answer, if it is one. `text` is the answer's body, and `body` its fields. */
export function refusalIn(status: number, text: string, body: JsonObject): Refusal | undefined {
  const { error, status: label } = body;
  // GitHub and Slack send their errors with the status 200.
  const namesError = (typeof error === 'string' && error !== '') || isObject(error);
  // A proxy's or a firewall's answer says nothing about the grant.
  const isFromProxy =
    text.trimStart().startsWith('<') || (status === 403 && blocked.test(text.replace(/[^\p{L}\d]/gu, '')));
  if (isFromProxy) return status === 401 ? { error: 'HTTP 401', blames: 'client' } : undefined;
  const namesDeadToken = deadToken.test(text) && !text.includes('access_token');
  if (!namesError && !namesDeadToken && !refusingStatuses.includes(status)) return undefined;
  const code = [error, label].find(isCode);
  return { error: code ?? `HTTP ${status}`, blames: blameOf(status, code, text) };
}
