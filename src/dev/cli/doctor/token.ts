import { decodeJwt, type JWTPayload } from 'jose';
import { isIdToken } from '../../../auth/claims.js';
import { quote } from '../../../json/values.js';
import { stepNamed, type Finding } from './report.js';
import type { ResourceMetadata } from './metadata.js';
import { stringsOf } from './probe.js';

/** The doctor cannot see the authorizer's settings, so a difference is a fault only if the token was refused. */
interface Evidence extends ResourceMetadata {
  readonly claims: JWTPayload;
  readonly status: number;
}

function issuerOf({ claims: { iss }, issuer, resource, status }: Evidence): Finding {
  const step = stepNamed('token issuer');
  if (iss === issuer) return step.pass(issuer);
  if (issuer === new URL(resource).origin) return step.skip(`${quote(iss)}; the service describes its issuer itself.`);
  const cause = `The token is from ${quote(iss)}, but clients are sent to "${issuer}".`;
  return (status === 401 ? step.fail : step.warn)(cause, "Get the token from that issuer, or correct the service's.");
}

function audienceOf({ claims, resource, status }: Evidence): Finding {
  const step = stepNamed('token audience');
  const named = claims.aud ?? claims.client_id;
  if ([named].flat().includes(resource)) return step.pass(resource);
  const what =
    claims.aud === undefined ? `no audience, and the client id ${quote(named)}` : `the audience ${quote(named)}`;
  if (status !== 401) return step.pass(`It has ${what}, which the service did not object to.`);
  const fix = `Ask the issuer for resource=${resource}, or name this audience or machine client in the stack.`;
  return step.fail(`The token has ${what}, not "${resource}".`, fix);
}

function expiryOf({ claims: { exp, nbf, iat }, status }: Evidence): Finding {
  const step = stepNamed('token expiry');
  const now = Date.now() / 1000;
  if (typeof exp !== 'number') {
    return status === 200
      ? step.fact('A token without exp is accepted.')
      : step.fail('The token has no exp, and was refused.', 'Have the issuer give tokens a lifetime.');
  }
  if (exp <= now) return step.fail(`The token expired ${Math.ceil((now - exp) / 60)} min ago.`, 'Get a new one.');
  return status === 401 && Math.max(nbf ?? 0, iat ?? 0) > now
    ? step.fail('The token is not valid yet.', "Check the issuer's clock.")
    : step.pass(`Valid for another ${Math.floor((exp - now) / 60)} min.`);
}

function scopesOf({ claims, scopes: [base], status }: Evidence): Finding {
  const step = stepNamed('token scopes');
  const held = stringsOf([claims.scope, claims.scp].flat()).flatMap((text) => text.split(' ').filter(Boolean));
  if (isIdToken(claims)) {
    return step.fail('This is an ID token.', 'Send the access token.');
  }
  if (status === 200 || base === undefined || held.includes(base)) return step.pass(held.join(' ') || 'None.');
  if (held.length > 0) return step.fail(`The token has ${quote(held.join(' '))}, not "${base}".`, `Ask for ${base}.`);
  const fix = `Ask for ${base}. If the issuer gives machines no scopes, add the client to machineClients and set routeScopes: false.`;
  return step.fail('The token has no scope claim.', fix);
}

/** Compares the token's claims with the metadata. `status` is what the service answered to that token. */
export function checkToken(token: string, metadata: ResourceMetadata, status: number): Finding[] {
  let claims: JWTPayload;
  try {
    claims = decodeJwt(token);
  } catch {
    const fix = 'Have the issuer make JWT access tokens for this API; most do once the request names an audience.';
    return [stepNamed('token').fail('The token is not a JWT, so the authorizer cannot read it.', fix)];
  }
  return [issuerOf, audienceOf, expiryOf, scopesOf].map((check) => check({ ...metadata, claims, status }));
}
