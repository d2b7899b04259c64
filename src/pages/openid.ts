import { createHash, randomBytes } from 'node:crypto';
import { discover, verifyBearer, verifyJwt } from '../auth/verify.js';
import { paths } from '../catalog/catalog.js';
import type { Claims } from '../core/claims.js';
import { isSecureUrl } from '../core/urls.js';
import { clip, objectOf, quote } from '../json/values.js';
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

const random = (): string => randomBytes(32).toString('base64url');
const sha256 = (text: string): Buffer => createHash('sha256').update(text).digest();

async function endpoint(issuer: string, name: string, signal: AbortSignal): Promise<URL> {
  const url = (await discover(issuer, signal)).document[name];
  if (!isSecureUrl(url)) throw new Error(`The issuer's ${name} must be an HTTPS URL, not ${quote(url)}.`);
  return new URL(url);
}

/** Starts the code flow. `afresh` has the issuer ask who is there, even if it remembers someone. */
export async function beginCodeFlow(
  { origin, issuer, clientId, accessToken }: PageClient,
  { state, afresh }: { readonly state: string; readonly afresh: boolean },
  signal: AbortSignal,
): Promise<{ readonly location: string; readonly attempt: Attempt }> {
  const attempt: Attempt = { nonce: random(), verifier: random() };
  const url = await endpoint(issuer, 'authorization_endpoint', signal);
  const parameters = {
    response_type: 'code',
    client_id: clientId,
    redirect_uri: origin + paths.pageCallback,
    scope: accessToken ? `openid ${accessToken.scope}` : 'openid',
    ...(accessToken && { resource: accessToken.resource }),
    state,
    nonce: attempt.nonce,
    code_challenge: sha256(attempt.verifier).toString('base64url'),
    code_challenge_method: 'S256',
    ...(afresh && { prompt: 'login' }),
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return { location: url.href, attempt };
}

/** Verifies the access token as the gateway would. Its subject is the one that counts: an ID token's can differ by client. */
async function withAccessToken(
  { issuer, clientId, accessToken }: PageClient,
  session: Session,
  token: unknown,
  signal: AbortSignal,
): Promise<SignedIn | Refused> {
  if (!accessToken) return { session };
  const { audiences, scope } = accessToken;
  const claims = await verifyBearer({ issuer, verify: { audiences } }, String(token), signal);
  if (typeof claims?.sub !== 'string' || claims.sub === '') {
    const wanted = `a JWT access token with a subject and the audience ${audiences.join(' or ')}`;
    return { refusal: `The issuer did not give ${wanted}. Let the client "${clientId}" ask for the scope ${scope}.` };
  }
  return { claims, session: { ...session, subject: claims.sub, tokenExpiresAt: Number(claims.exp) * 1000 } };
}

/** Redeems the code and verifies the tokens. Throws if the issuer is unreachable. */
export async function finishCodeFlow(
  client: PageClient,
  { attempt, query }: { readonly attempt: Attempt; readonly query: URLSearchParams },
  signal: AbortSignal,
): Promise<SignedIn | Refused> {
  const { origin, issuer, clientId, tenantOf, accessToken } = client;
  const code = query.get('code');
  if (code === null) return { refusal: `The issuer sent no code, and the error ${quote(query.get('error'))}.` };
  if ((query.get('iss') ?? issuer) !== issuer) return { refusal: 'The redirect names another issuer.' };
  const response = await fetch(await endpoint(issuer, 'token_endpoint', signal), {
    method: 'POST',
    redirect: 'error',
    signal,
    body: new URLSearchParams({
      grant_type: 'authorization_code',
      code,
      client_id: clientId,
      redirect_uri: origin + paths.pageCallback,
      code_verifier: attempt.verifier,
      ...(accessToken && { resource: accessToken.resource }),
    }),
  });
  const { id_token: token, access_token: access, error } = objectOf(await response.json().catch(() => undefined));
  if (typeof token !== 'string') {
    const answer = `HTTP ${response.status}, error ${quote(error)}`;
    return { refusal: `The issuer gave no ID token (${answer}). "${clientId}" must be a public client with openid.` };
  }
  // OpenID Connect Core, section 3.1.3.7.
  const claims = await verifyJwt(issuer, token, signal);
  if (!claims?.sub) return { refusal: "The ID token's signature, issuer, subject or time is wrong." };
  const ours = [claims.aud].flat().includes(clientId) && (claims.azp ?? clientId) === clientId;
  if (!ours || claims.nonce !== attempt.nonce) return { refusal: 'The ID token is for another client or sign-in.' };
  const names = [claims.email, claims.preferred_username, claims['cognito:username'], claims.name];
  const name = names.find((each): each is string => typeof each === 'string' && each !== '') ?? claims.sub;
  const session = { issuer, subject: claims.sub, tenant: tenantOf?.(claims), name: clip(name), signedInAt: Date.now() };
  return withAccessToken(client, session, access, signal);
}
