import * as oauth from 'oauth4webapi';
import { codeFlowUrl } from '../auth/authorization-url.js';
import { discover, verifyBearer, verifyJwt } from '../auth/verify.js';
import { paths } from '../catalog/catalog.js';
import type { Claims } from '../core/callers/claims.js';
import { isSecureUrl } from '../core/urls.js';
import { clip, quote } from '../json/values.js';
import type { Attempt, Session } from './cookie.js';

/** The page as a public OAuth client. */
export interface PageClient {
  readonly origin: string;
  readonly issuer: string;
  readonly clientId: string;
  /** The tenant that a token's claims name, if the app has tenants. */
  readonly tenantOf?: (claims: Claims) => string | undefined;
  /** Set if the pages need their visitor's access token for this service. */
  readonly accessToken?: {
    readonly resource: string;
    /** The base scope, under the issuer's name for it. */
    readonly scope: string;
    readonly audiences: readonly string[];
  };
}

/** A finished sign-in. `claims` are those of the access token, if one was asked for. */
export interface SignedIn {
  readonly session: Session;
  readonly claims?: Claims;
}

/** Why a sign-in was not accepted, for the log. */
interface Refused {
  readonly refusal: string;
}

/** The issuer's discovery document. Throws unless the endpoints of the code flow are secure. */
async function serverOf(issuer: string, signal: AbortSignal): Promise<oauth.AuthorizationServer> {
  const { document } = await discover(issuer, signal);
  const insecure = ['authorization_endpoint', 'token_endpoint'].find((name) => !isSecureUrl(document[name]));
  if (insecure) throw new Error(`The issuer's ${insecure} must be an HTTPS URL, not ${quote(document[insecure])}.`);
  return document as oauth.AuthorizationServer;
}

/** Starts the code flow. `afresh` has the issuer ask who is there, even if it remembers someone. */
export async function beginCodeFlow(
  { origin, issuer, clientId, accessToken }: PageClient,
  { state, afresh }: { readonly state: string; readonly afresh: boolean },
  signal: AbortSignal,
): Promise<{ readonly location: string; readonly attempt: Attempt }> {
  const attempt: Attempt = { nonce: oauth.generateRandomNonce(), verifier: oauth.generateRandomCodeVerifier() };
  const { authorization_endpoint: endpoint = '' } = await serverOf(issuer, signal);
  const parameters = {
    client_id: clientId,
    redirect_uri: origin + paths.pageCallback,
    scope: accessToken ? `openid ${accessToken.scope}` : 'openid',
    ...(accessToken && { resource: accessToken.resource }),
    state,
    nonce: attempt.nonce,
    ...(afresh && { prompt: 'login' }),
  };
  return { location: await codeFlowUrl(endpoint, parameters, attempt.verifier), attempt };
}

/** Verifies the access token as the gateway would. Its subject is the one that counts: an ID token's can differ by client. */
async function withAccessToken(
  { issuer, clientId, accessToken }: PageClient,
  session: Session,
  token: string,
  signal: AbortSignal,
): Promise<SignedIn | Refused> {
  if (!accessToken) return { session };
  const { audiences, scope } = accessToken;
  const claims = await verifyBearer({ issuer, verify: { audiences } }, token, signal);
  if (typeof claims?.sub !== 'string' || claims.sub === '') {
    const wanted = `a JWT access token with a subject and the audience ${audiences.join(' or ')}`;
    return { refusal: `The issuer did not give ${wanted}. Let the client "${clientId}" ask for the scope ${scope}.` };
  }
  return { claims, session: { ...session, subject: claims.sub, tokenExpiresAt: Number(claims.exp) * 1000 } };
}

/** The way back from the issuer, and the attempt that its `state` has led to. */
interface Callback {
  readonly attempt: Attempt;
  readonly query: URLSearchParams;
}

/** Redeems the code. The library checks the redirect, and all of the ID token but its signature. */
async function redeem(
  { origin, issuer, clientId, accessToken }: PageClient,
  { attempt, query }: Callback,
  signal: AbortSignal,
): Promise<oauth.TokenEndpointResponse> {
  const [server, client] = [await serverOf(issuer, signal), { client_id: clientId }];
  const code = oauth.validateAuthResponse(server, client, query, query.get('state') ?? undefined);
  const redirectUri = origin + paths.pageCallback;
  const response = await oauth.authorizationCodeGrantRequest(
    server,
    client,
    oauth.None(),
    code,
    redirectUri,
    attempt.verifier,
    {
      signal,
      additionalParameters: accessToken && { resource: accessToken.resource },
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- `serverOf` has refused HTTP except on loopback.
      [oauth.allowInsecureRequests]: true,
    },
  );
  return oauth.processAuthorizationCodeResponse(server, client, response, { expectedNonce: attempt.nonce });
}

/** What the library refuses, it throws with one of its own codes. Anything else is an outage, and is thrown on. */
function refusalOf(thrown: unknown, clientId: string): Refused {
  const { code, message, error } = thrown as Error & { code?: unknown; error?: string };
  if (!String(code).startsWith('OAUTH_')) throw thrown;
  const cause = error === undefined ? message : `${message}, ${quote(error)}`;
  return { refusal: `The issuer's answer was refused: ${cause}. "${clientId}" must be a public client with openid.` };
}

/** Finishes a sign-in, and verifies its tokens. Throws if the issuer is unreachable. */
export async function finishCodeFlow(
  client: PageClient,
  callback: Callback,
  signal: AbortSignal,
): Promise<SignedIn | Refused> {
  const { issuer, clientId, tenantOf } = client;
  let tokens: oauth.TokenEndpointResponse;
  try {
    tokens = await redeem(client, callback, signal);
  } catch (error) {
    return refusalOf(error, clientId);
  }
  const claims = await verifyJwt(issuer, tokens.id_token ?? '', signal);
  if (!claims?.sub) return { refusal: "The ID token's signature, issuer, subject or time is wrong." };
  if ((claims.azp ?? clientId) !== clientId) return { refusal: 'The ID token is for another client.' };
  const names = [claims.email, claims.preferred_username, claims['cognito:username'], claims.name];
  const name = names.find((each): each is string => typeof each === 'string' && each !== '') ?? claims.sub;
  const session = { issuer, subject: claims.sub, tenant: tenantOf?.(claims), name: clip(name), signedInAt: Date.now() };
  return withAccessToken(client, session, tokens.access_token, signal);
}
