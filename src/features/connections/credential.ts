import type { OAuth } from '../../core/definitions/connection.js';

/** What proves who is calling, and where in a request it goes. */
export interface Credential {
  /** The key or token itself. Two credentials with the same value are the same. */
  readonly value: string;
  readonly header?: readonly [name: string, value: string];
  /** The query parameter that carries the value. */
  readonly query?: string;
  /** Other texts that would give it away. */
  readonly alsoHidden?: readonly string[];
  /** Replaces the base URL's origin. */
  readonly origin?: string;
  /** The keys that are sent with it. */
  readonly others?: readonly Credential[];
}

/** A credential and the keys that are sent with it. */
export const partsOf = (credential: Credential | undefined): Credential[] =>
  credential ? [credential, ...(credential.others ?? [])] : [];

/** Gets a connection's credential. Given one that the API has rejected, it gets a new one if there is one to get. */
export type CredentialSource = (rejected?: Credential) => Promise<Credential>;

/** An access token as a credential: a bearer token (RFC 6750), unless the connection names a header of its own. */
export function bearer(
  { accessToken, origin }: { accessToken: string; origin?: string },
  { header = 'authorization', prefix = header.toLowerCase() === 'authorization' ? 'Bearer ' : '' }: OAuth,
): Credential {
  return { value: accessToken, header: [header, `${prefix}${accessToken}`], origin };
}

/** Whether a text can be sent in a header. `Headers` would put any other text in its error message. */
export function isPrintable(text: string): boolean {
  return /^[\x20-\x7e]+$/.test(text);
}
