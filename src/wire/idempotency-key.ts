import { digest } from '../json/identifiers.js';

/** The longest key that an idempotent operation takes. */
export const longestKey = 255;

/** The key of one message in a batch. If only the added position makes it too long, the header's digest is used. */
function keyAt(header: string, position: number): string {
  const key = `${header}#${position}`;
  return key.length > longestKey && header.length <= longestKey ? `${digest(header)}#${position}` : key;
}

/**
 * The idempotency keys that a request carries: the header's, which the IETF draft puts in quotation marks, and any
 * others given. Each message of a batch gets a key of its own from the one header.
 */
export function idempotencyKeysOf(
  headers: ReadonlyMap<string, string>,
  position?: number,
  ...others: unknown[]
): unknown[] {
  const header = headers.get('idempotency-key')?.replace(/^"(.*)"$/s, '$1');
  const fromHeader = header && position !== undefined ? keyAt(header, position) : header;
  return [...new Set([fromHeader, ...others])].filter((key) => key !== undefined && key !== null && key !== '');
}
