import { createLocalJWKSet, errors, jwtVerify, type JSONWebKeySet, type JWTPayload } from 'jose';
import type { Deployment } from '../core/deployment.js';
import type { Fault } from '../core/ports.js';
import { isSecureUrl } from '../core/urls.js';
import { objectOf, quote } from '../json/values.js';
import { isIdToken } from './claims.js';

/** An issuer's discovery document and signing keys. */
export interface Published {
  /** Its OpenID discovery document. */
  readonly document: Readonly<Record<string, unknown>>;
  readonly keys: ReturnType<typeof createLocalJWKSet>;
  readonly fetchedAt: number;
}

const keepMs = 10 * 60_000;
/** An unknown key id refetches the keys, but no more often than this, as anyone can send one. */
const refetchMs = 30_000;
const fetchTimeoutMs = 5000;

// Only finished fetches are shared: a pending one may belong to an invocation that Lambda has frozen.
const published = new Map<string, Published>();

async function fetchJson(url: unknown, what: string, signal: AbortSignal): Promise<Record<string, unknown>> {
  if (!isSecureUrl(url)) throw new Error(`The issuer's ${what} must be at an HTTPS URL, not ${quote(url)}.`);
  try {
    const limited = AbortSignal.any([signal, AbortSignal.timeout(fetchTimeoutMs)]);
    const response = await fetch(url, { signal: limited, redirect: 'error', headers: { accept: 'application/json' } });
    const body = await response.text();
    const { ok, status } = response;
    if (!ok)
      throw Object.assign(new Error(`HTTP ${status}`), { outage: status >= 500 || status === 429 } satisfies Fault);
    return objectOf(JSON.parse(body));
  } catch (cause) {
    throw new Error(`Cannot fetch the issuer's ${what} from ${url}: ${(cause as Error).message}`, { cause });
  }
}

/** The issuer's discovery document and keys, no older than `maxAgeMs`. Throws if they cannot be fetched. */
export async function discover(issuer: string, signal: AbortSignal, maxAgeMs = keepMs): Promise<Published> {
  const known = published.get(issuer);
  if (known && Date.now() - known.fetchedAt < maxAgeMs) return known;
  const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const document = await fetchJson(url, 'discovery document', signal);
  if (document.issuer !== issuer) {
    throw new Error(`${url} names the issuer ${quote(document.issuer)}, not "${issuer}". Configure exactly that.`);
  }
  const keySet = await fetchJson(document.jwks_uri, 'keys', signal);
  const fresh = { document, keys: createLocalJWKSet(keySet as unknown as JSONWebKeySet), fetchedAt: Date.now() };
  published.set(issuer, fresh);
  return fresh;
}

/** The claims of a current JWT that this issuer signed with RSA, else undefined. The audience is not checked. */
export async function verifyJwt(issuer: string, token: string, signal: AbortSignal): Promise<JWTPayload | undefined> {
  const algorithms = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512'];
  for (const maxAgeMs of [keepMs, refetchMs]) {
    const { keys } = await discover(issuer, signal, maxAgeMs);
    try {
      const { payload } = await jwtVerify(token, keys, { issuer, algorithms, requiredClaims: ['exp'] });
      // `iat` may be slightly in the future, as a token is used the moment it is made and the issuer's clock may be
      // ahead.
      return (payload.iat ?? 0) <= Date.now() / 1000 + 60 ? payload : undefined;
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) return undefined;
    }
  }
  return undefined;
}

/** Does the work of the gateway's authorizer. Undefined means a bad token; it throws if the keys cannot be fetched. */
export async function verifyBearer(
  { issuer, verify }: Partial<Pick<Deployment, 'issuer' | 'verify'>>,
  authorization: string | undefined,
  signal: AbortSignal,
): Promise<Record<string, unknown> | undefined> {
  if (!issuer || !verify) throw new Error('Verifying tokens in the function needs an issuer and an audience.');
  const token = /^(?:bearer +)?([\w-]+\.[\w-]+\.[\w-]+)$/i.exec(authorization ?? '')?.[1];
  const claims = token === undefined ? undefined : await verifyJwt(issuer, token, signal);
  if (!claims || isIdToken(claims)) return undefined;
  // As at the gateway, `client_id` stands in only for a token that has no `aud`.
  const named = [claims.aud ?? claims.client_id].flat();
  return verify.audiences.some((audience) => named.includes(audience)) ? claims : undefined;
}
