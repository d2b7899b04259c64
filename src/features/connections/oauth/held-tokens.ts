// The kinds `client` and `exchange`. Their tokens can be had again at any time, so each instance holds its own in memory.
import type { ClientAuth, ExchangeAuth, OAuth } from '../../../core/definitions/connection.js';
import { digest } from '../../../json/identifiers.js';
import type { CallerInvocation, Runtime } from '../../../pipeline/runtime.js';
import { cached } from '../../../core/cache.js';
import { bearer, type CredentialSource } from '../credential.js';
import { connectionProblems } from '../problems.js';
import { notSetUp, type Target } from '../target.js';
import { scopeParameter } from './provider.js';
import { requestTokens, type Tokens } from './token-request.js';

const mostHeld = 500;

const cacheOf = cached<Runtime, Map<string, Promise<Tokens>>>(() => new Map());

/** Holds the tokens that `request` gives. Calls that need them at the same time share one request. */
function held({ runtime }: Target, auth: OAuth, key: string, request: () => Promise<Tokens>): CredentialSource {
  const cache = cacheOf(runtime);
  return async (rejected) => {
    const earlier = cache.get(key);
    // A failed request may be that of an earlier invocation, which Lambda froze, so this call makes its own.
    const tokens = earlier && (await earlier.catch(() => undefined));
    if (tokens && tokens.accessToken !== rejected?.value && Date.now() < (tokens.renewAt ?? Infinity))
      return bearer(tokens, auth);
    const latest = cache.get(key);
    const next = latest && latest !== earlier ? latest : request();
    cache.delete(key);
    cache.set(key, next);
    const [oldest] = cache.keys();
    if (cache.size > mostHeld && oldest !== undefined) cache.delete(oldest);
    return bearer(await next, auth);
  };
}

/** The credential of the kind `client`. */
export function clientSource(target: Target, auth: ClientAuth): CredentialSource {
  return held(target, auth, target.connection.name, async () => {
    const result = await requestTokens(target, auth, { grant_type: 'client_credentials', ...scopeParameter(auth) });
    if ('error' in result)
      throw notSetUp(target, `The token endpoint of ${target.title} gave the error ${result.error}.`);
    return result;
  });
}

function exchangeParameters({ grant }: ExchangeAuth, token: string): { grant_type: string } & Record<string, string> {
  const urn = 'urn:ietf:params:oauth';
  return grant === 'on-behalf-of'
    ? { grant_type: `${urn}:grant-type:jwt-bearer`, assertion: token, requested_token_use: 'on_behalf_of' }
    : {
        grant_type: `${urn}:grant-type:token-exchange`,
        subject_token: token,
        subject_token_type: `${urn}:token-type:access_token`,
      };
}

/** The credential of the kind `exchange`. What it holds is found by a digest of the caller's token, never the token. */
export function exchangeSource(target: Target, auth: ExchangeAuth, invocation: CallerInvocation): CredentialSource {
  const { connection, title } = target;
  const token = invocation.liveToken?.();
  if (token === undefined)
    throw notSetUp(
      target,
      `The connection "${connection.name}" needs the request's Authorization header, and got none.`,
    );
  return held(target, auth, digest([connection.name, token]), async () => {
    const result = await requestTokens(target, auth, { ...exchangeParameters(auth, token), ...scopeParameter(auth) });
    if (!('error' in result)) return result;
    if (result.blames === 'settings')
      throw notSetUp(target, `The token endpoint of ${title} gave the error ${result.error}.`);
    const advice =
      result.error === 'interaction_required' ? ' It wants a stronger sign-in, such as a second factor.' : '';
    throw connectionProblems.refused(`The caller's token was not exchanged for ${title} (${result.error}).${advice}`);
  });
}
