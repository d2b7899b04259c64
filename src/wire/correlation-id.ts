const digits = (): string =>
  Math.floor(Math.random() * 2 ** 40)
    .toString(16)
    .padStart(10, '0');

// A caller may choose this id, so nothing rests on its being unguessable, and a cold start is spared node:crypto.
function uuid(): string {
  return (digits() + digits() + digits()).replace(/(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-a$4-');
}

/** The request's `x-correlation-id` if it is short and printable, else a new one. */
export function correlationIdOf(headers: ReadonlyMap<string, string>): string {
  const given = headers.get('x-correlation-id') ?? '';
  return /^[\x20-\x7e]{1,128}$/.test(given) ? given : uuid();
}
