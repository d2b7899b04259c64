import { isArray, isObject, type JsonObject } from '../../../json/values.js';

/** A caller whom the authorizer let through. */
export interface Admission {
  readonly claims: JsonObject;
  /** Null unless the route has scopes. */
  readonly scopes: readonly string[] | null;
  /** Replaces the request's `Authorization` header. */
  readonly authorization?: string;
}

// The gateway prints each value as Go's %v does: nothing is quoted, and a map's keys are sorted.
function flatten(value: unknown): string {
  if (isArray(value)) return `[${value.map(flatten).join(' ')}]`;
  if (!isObject(value)) return typeof value === 'string' ? value : value === null ? '<nil>' : JSON.stringify(value);
  const members = Object.keys(value).sort();
  return `map[${members.map((name) => `${name}:${flatten(value[name])}`).join(' ')}]`;
}

/** Claims as a JWT authorizer hands them to the function: every value a string, and no nulls. */
export function flattenClaims(claims: Readonly<JsonObject>): Record<string, string> {
  const present = Object.entries(claims).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(present.map(([name, value]) => [name, flatten(value)]));
}

/** The scopes in `scope` or `scp`, each of which may be a string or a list. */
export function scopesOf({ scope, scp }: Readonly<JsonObject>): string[] {
  return [scope, scp].flat().flatMap((value) => (typeof value === 'string' ? value.split(' ').filter(Boolean) : []));
}

/** Admits these claims with no token to verify. The function reads lists from a bearer token, so it gets an unsigned one. */
export function admit(given: Readonly<JsonObject>): Admission {
  const now = Math.floor(Date.now() / 1000);
  const payload = JSON.stringify({ iat: now, exp: now + 3600, ...given });
  const claims = JSON.parse(payload) as JsonObject;
  const parts = ['{"alg":"none"}', payload, 'unsigned'].map((part) => Buffer.from(part).toString('base64url'));
  return { claims, scopes: scopesOf(claims), authorization: `Bearer ${parts.join('.')}` };
}
