import type { KeyPlace, Keys, SecretAuth } from '../../core/definitions/connection.js';
import { objectOf, own, tryParse } from '../../json/values.js';
import { isPrintable, type Credential, type CredentialSource } from './credential.js';
import { badSecret, secretOf } from './secret.js';
import type { Target } from './target.js';

/** Some APIs take their key as the user of HTTP Basic, with no password or one of these. */
const placeholderPassword = /^(.{0,7}|x-oauth-basic|api_token)$/;

function placed(target: Target, place: KeyPlace, value: string): Credential {
  if ('query' in place) return { value, query: place.query };
  if ('header' in place) {
    if (!isPrintable(value)) throw badSecret(target, 'has a line break or another character that no header can hold');
    // A secret may hold its own prefix, as in `Token abc`, and the API then quotes only the key.
    return { value, header: [place.header, `${place.prefix ?? ''}${value}`], alsoHidden: value.split(' ').slice(1) };
  }
  const colon = value.indexOf(':');
  if (colon < 0) throw badSecret(target, 'has no colon between the user and the password');
  const encoded = Buffer.from(value).toString('base64');
  const [user, password] = [value.slice(0, colon), value.slice(colon + 1)];
  const key = placeholderPassword.test(password) ? user : password;
  return { value, header: ['authorization', `Basic ${encoded}`], alsoHidden: [encoded, key] };
}

function keysIn(target: Target, keys: Keys, secret: string): Credential[] {
  return Object.entries(keys).map(([name, place]) => {
    const value = own(objectOf(tryParse(secret)), name);
    if (typeof value !== 'string' || value === '') throw badSecret(target, `is not JSON with text under "${name}"`);
    return placed(target, place, value);
  });
}

/** The credential of the kind `secret`. */
export function keySource(target: Target, auth: SecretAuth, signal: AbortSignal): CredentialSource {
  return async (rejected) => {
    const value = await secretOf(target, signal, rejected !== undefined);
    return 'keys' in auth ? { value, others: keysIn(target, auth.keys, value) } : placed(target, auth, value);
  };
}

/** A token's credential with the keys that the API needs beside it. */
export function withKeys(target: Target, keys: Keys, signal: AbortSignal, tokens: CredentialSource): CredentialSource {
  return async (rejected) => {
    const others = keysIn(target, keys, await secretOf(target, signal, rejected !== undefined));
    return { ...(await tokens(rejected)), others };
  };
}
