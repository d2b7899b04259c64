// What a person's browser sets off at the provider: the code flow, and revocation.
import * as oauth from 'oauth4webapi';
import { codeFlowUrl } from '../../../auth/authorization-url.js';
import { paths } from '../../../catalog/catalog.js';
import { endpointOf, providerOf, providerTimeoutMs, scopeParameter } from '../oauth/provider.js';
import type { Refusal } from '../oauth/refusal.js';
import { requestTokens, type Tokens } from '../oauth/token-request.js';
import { clientOf } from '../secret.js';
import type { UserTarget } from './grants.js';

/** What stands in the place of a ticket on the way back from the provider. */
export const callbackTicket = 'callback';

/** Each connection has its own, so that one provider's code is never redeemed at another (RFC 9700, section 4.4.2). */
function redirectUriOf({ runtime, connection }: UserTarget): string {
  return `${runtime.deployment.origin}${paths.connections}/${connection.name}/${callbackTicket}`;
}

/** Where a person gives their consent. */
export async function authorizationUrlOf(
  target: UserTarget,
  { state, verifier }: { readonly state: string; readonly verifier: string },
  signal: AbortSignal,
): Promise<string> {
  const { auth } = target;
  const parameters = {
    ...auth.authorizationParameters,
    ...scopeParameter(auth, auth.scopeParameter),
    client_id: (await clientOf(target, signal)).clientId,
    redirect_uri: redirectUriOf(target),
    state,
  };
  return codeFlowUrl(endpointOf(target, auth.authorizationUrl), parameters, auth.pkce === false ? undefined : verifier);
}

/** Trades the code that a person came back with for their tokens. */
export async function redeemCode(target: UserTarget, code: string, verifier: string): Promise<Tokens | Refusal> {
  const { auth } = target;
  const parameters = {
    code,
    redirect_uri: redirectUriOf(target),
    ...(auth.pkce !== false && { code_verifier: verifier }),
  };
  const result = await requestTokens(target, auth, { grant_type: 'authorization_code', ...parameters });
  // With `expires_in: 0` and nothing to renew it with, a token is tried until the API rejects it. The person would
  // otherwise be asked again and again.
  const isSpent = !('error' in result) && !result.refreshToken && (result.renewAt ?? Infinity) <= Date.now();
  return isSpent ? { ...result, renewAt: undefined } : result;
}

/** Has the provider revoke a grant. False if the connection has no `revocationUrl`, or the provider did not confirm. */
export async function revoke(target: UserTarget, { refreshToken, accessToken }: Tokens): Promise<boolean> {
  if (target.auth.revocationUrl === undefined) return false;
  const signal = AbortSignal.timeout(providerTimeoutMs);
  try {
    const { server, client, authenticate, options } = providerOf(
      target,
      target.auth,
      await clientOf(target, signal),
      signal,
    );
    const response = await oauth.revocationRequest(server, client, authenticate, refreshToken ?? accessToken, options);
    await response.body?.cancel();
    return response.ok;
  } catch {
    return false;
  }
}
