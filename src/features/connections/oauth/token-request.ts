import * as oauth from 'oauth4webapi';
import type { OAuth } from '../../../core/definitions/connection.js';
import { isArray, isObject, objectOf, own, tryParse, type JsonObject } from '../../../json/values.js';
import { allowedOrigin } from '../address.js';
import { causeOf, readAnswer, type Answer } from '../answer.js';
import { isPrintable } from '../credential.js';
import { connectionProblems } from '../problems.js';
import { badSecret, clientOf, type ClientIdentity } from '../secret.js';
import { notSetUp, type Target } from '../target.js';
import { providerOf, providerTimeoutMs, type Provider } from './provider.js';
import { refusalIn, type Refusal } from './refusal.js';

/** What a token endpoint gave. */
export interface Tokens {
  readonly accessToken: string;
  readonly refreshToken?: string;
  /** When to get another, a little before this one expires. Without it, the token is used until the API rejects it. */
  readonly renewAt?: number;
  /** Where the API is, under `hostFrom`. */
  readonly origin?: string;
  /** The scopes that were granted, if the provider said. */
  readonly scopes?: readonly string[];
}

const mostTokenResponseBytes = 100_000;

function unusable({ title }: Target, what: string, passing = false): Error {
  return Object.assign(connectionProblems.failed(`The token endpoint of ${title} ${what}.`), { passing });
}

/**
 * The fields that the library should check. Providers send nulls, their own token types for what are bearer tokens, ID
 * tokens from issuers that vary, scopes as a list, and a lifetime of -1 for a token that does not expire.
 */
function standardFields(fields: JsonObject): JsonObject {
  const { access_token, refresh_token, expires_in, scope } = fields;
  const given = Object.entries({
    access_token,
    refresh_token,
    expires_in: Number(expires_in) >= 0 ? expires_in : null,
    scope: isArray(scope) ? scope.join(' ') : scope,
  });
  return { ...Object.fromEntries(given.filter(([, value]) => value !== null && value !== '')), token_type: 'bearer' };
}

async function tokensIn(target: Target, auth: OAuth, { server, client }: Provider, body: JsonObject): Promise<Tokens> {
  const nested = auth.kind === 'user' && auth.tokenField !== undefined ? own(body, auth.tokenField) : undefined;
  // Slack nests the person's tokens when it first gives them, beside the bot's, and not when it refreshes them.
  const fields = isObject(nested) ? nested : body;
  const checked = await oauth
    .processGenericTokenEndpointResponse(server, client, Response.json(standardFields(fields)))
    // The library's error holds the whole response.
    .catch(() => undefined);
  if (!checked || !isPrintable(checked.access_token)) throw unusable(target, 'gave no usable access token');
  const named = auth.hostFrom && own(body, auth.hostFrom.field);
  const origin = auth.hostFrom && allowedOrigin(named, auth.hostFrom.allowed);
  if (named !== undefined && origin === undefined)
    throw notSetUp(target, `The token endpoint of ${target.title} named a host that is not in auth.hostFrom.allowed.`);
  const lifetimeMs = (checked.expires_in ?? Infinity) * 1000;
  return {
    accessToken: checked.access_token,
    refreshToken: checked.refresh_token,
    renewAt: lifetimeMs < Infinity ? Date.now() + lifetimeMs - Math.min(60_000, lifetimeMs / 10) : undefined,
    origin,
    scopes: checked.scope?.split(/[ ,]+/).filter(Boolean),
  };
}

async function requestAs(
  identity: ClientIdentity,
  signal: AbortSignal,
  ...[target, auth, { grant_type: grantType, ...parameters }]: Parameters<typeof requestTokens>
): Promise<Tokens | Refusal> {
  const provider = providerOf(target, auth, identity, signal);
  const { server, client, authenticate, options } = provider;
  const all = { ...auth.tokenParameters, ...parameters };
  let answer: Answer | undefined;
  try {
    const response = await oauth.genericTokenEndpointRequest(server, client, authenticate, grantType, all, options);
    answer = await readAnswer(response, mostTokenResponseBytes);
  } catch (error) {
    throw unusable(target, `did not answer (${causeOf(error)})`, true);
  }
  if (!answer) throw unusable(target, `answered with over ${mostTokenResponseBytes} bytes`);
  const text = answer.body.toString();
  const body = objectOf(tryParse(text) ?? Object.fromEntries(new URLSearchParams(text)));
  const isBusy = answer.status >= 500 || [408, 429].includes(answer.status);
  const refusal = isBusy ? undefined : refusalIn(answer.status, text, body);
  if (refusal?.blames === 'provider') throw unusable(target, `gave the error ${refusal.error}`, true);
  if (refusal) return refusal;
  if (answer.status >= 300) throw unusable(target, `answered with HTTP ${answer.status}`, isBusy);
  return tokensIn(target, auth, provider, body);
}

/** Asks a connection's token endpoint. Throws the problem if it cannot be reached, or does not know the client. */
export async function requestTokens(
  target: Target,
  auth: OAuth,
  parameters: Readonly<Record<string, string>> & { readonly grant_type: string },
): Promise<Tokens | Refusal> {
  // No call's signal applies: other calls may be waiting for these tokens, and a refresh token may work only once.
  const signal = AbortSignal.timeout(providerTimeoutMs);
  const rejectsClient = (result: Tokens | Refusal): boolean => 'error' in result && result.blames === 'client';
  const identity = await clientOf(target, signal);
  let result = await requestAs(identity, signal, target, auth, parameters);
  if (!rejectsClient(result)) return result;
  const rotated = await clientOf(target, signal, true);
  if (rotated.clientSecret !== identity.clientSecret)
    result = await requestAs(rotated, signal, target, auth, parameters);
  if (rejectsClient(result)) throw badSecret(target, 'was refused by its token endpoint');
  return result;
}
