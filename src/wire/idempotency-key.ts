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
  const fromHeader = header && position !== undefined ? `${header}#${position}` : header;
  return [...new Set([fromHeader, ...others])].filter((key) => key !== undefined && key !== null && key !== '');
}
