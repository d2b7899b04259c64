import { createLocalJWKSet, errors, jwtVerify, type JSONWebKeySet, type JWTPayload } from 'jose';
import { scopesOf } from './claims.js';
import type { Authorizer } from './gateway.js';
import { refusal } from './message.js';

/** The settings of a JWT authorizer and of its routes. */
export interface AuthorizerOptions {
  readonly issuer: string;
  readonly jwks: JSONWebKeySet;
  readonly audiences: readonly string[];
  /** The scopes of the routes. A token needs any one of them. */
  readonly routeScopes: readonly string[];
}

function describe(error: unknown): string {
  if (error instanceof errors.JWTExpired) return 'the token has expired';
  if (error instanceof errors.JWTClaimValidationFailed) return `the token does not have a valid ${error.claim} claim`;
  if (error instanceof errors.JWKSNoMatchingKey) return 'unable to find a key that matches the kid';
  if (error instanceof errors.JWSSignatureVerificationFailed) return 'the signature is invalid';
  if (error instanceof errors.JOSEAlgNotAllowed) return 'the signing method is invalid';
  return 'the token is malformed';
}

/** Verifies tokens as an HTTP API's JWT authorizer does, and refuses them in its words. */
export function createAuthorizer({ issuer, jwks, audiences, routeScopes }: AuthorizerOptions): Authorizer {
  const keys = createLocalJWKSet(jwks);
  const challenge = (error: string, description: string): Record<string, string> => ({
    'www-authenticate': `Bearer scope="${routeScopes.join(' ')}" error="${error}" error_description="${description}"`,
  });

  async function verify(token: string): Promise<JWTPayload | string> {
    const { payload, protectedHeader } = await jwtVerify(token, keys, {
      issuer,
      algorithms: ['RS256', 'RS384', 'RS512'],
      requiredClaims: ['exp'],
    });
    if (protectedHeader.kid === undefined) return 'the token has no kid';
    if ((payload.iat ?? 0) > Date.now() / 1000) return 'the token was used before it was issued';
    const offered: unknown[] = [payload.aud ?? payload.client_id].flat();
    return audiences.some((audience) => offered.includes(audience))
      ? payload
      : 'the token does not have a valid audience';
  }

  return async (authorization) => {
    if (!authorization) return refusal(401, { 'www-authenticate': 'Bearer' });
    const claims = await verify(authorization.replace(/^Bearer +/i, '')).catch(describe);
    if (typeof claims === 'string') return refusal(401, challenge('invalid_token', claims));
    if (routeScopes.length === 0) return { claims, scopes: null };
    const scopes = scopesOf(claims);
    return routeScopes.some((scope) => scopes.includes(scope))
      ? { claims, scopes }
      : refusal(403, challenge('insufficient_scope', 'expected scopes'));
  };
}
