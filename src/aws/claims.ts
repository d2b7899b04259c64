import { isObject, objectOf, own, type JsonObject } from '../core/json.js';

// A plain call uses no pattern with /i: the first one loads Unicode's case tables, which a cold start can feel.
const credentials = /^(?:(\w{6}) +)?[\w-]+={0,2}\.([\w-]+)={0,2}\.[\w-]*={0,2}$/;

function payloadOf(authorization: string): JsonObject | undefined {
  const [, scheme = 'bearer', payload = ''] = credentials.exec(authorization.trim()) ?? [];
  if (scheme.toLowerCase() !== 'bearer') return undefined;
  try {
    return objectOf(JSON.parse(Buffer.from(payload, 'base64url').toString()));
  } catch {
    return undefined;
  }
}

/** Whether the gateway would have written this claim as that text. A number may come in exponent form. */
function agrees(claim: unknown, verified: unknown): boolean {
  const isWritten = typeof claim === 'number' && typeof verified === 'string';
  return isWritten ? claim === Number(verified) : (claim ?? undefined) === verified;
}

/** Reads `[a b]` and `map[key:[a b]]`. A space inside a name cannot be told from one between names. */
function unflatten(value: unknown): unknown {
  if (typeof value !== 'string' || !value.endsWith(']')) return value;
  if (value.startsWith('[')) return value.slice(1, -1).split(' ').filter(Boolean);
  if (!value.startsWith('map[')) return value;
  const members = value.slice(4, -1).matchAll(/(?:^| )([^\s:[\]]+):(map\[[^\]]*\]+|\[[^\]]*\]|[^\s[\]]*)/g);
  return Object.fromEntries(
    [...members].map(([, name = '', member = '']) => [name, member.startsWith('map[') ? member : unflatten(member)]),
  );
}

/**
 * The caller's claims, or undefined if there are none to trust. The gateway flattens every claim to a string, so that
 * the group `not admin` would read as two. Their structure is therefore taken from the token that it verified.
 */
export function claimsOf(verified: unknown, authorization: string | undefined): JsonObject | undefined {
  if (!isObject(verified)) return undefined;
  // A direct invocation, which IAM has authorized.
  if (authorization === undefined)
    return Object.fromEntries(Object.entries(verified).map(([name, value]) => [name, unflatten(value)]));
  const payload = payloadOf(authorization);
  if (!payload || !['iss', 'sub', 'exp'].every((name) => agrees(payload[name], verified[name]))) return undefined;
  const claims = { ...verified };
  for (const name of Object.keys(claims)) {
    const structured = own(payload, name);
    if (structured !== undefined && typeof structured !== 'string') claims[name] = structured;
  }
  return claims;
}
