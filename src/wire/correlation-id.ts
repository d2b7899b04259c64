// Four at a time, as V8 is slow to write a large number in hexadecimal.
const digits = (): string => ((Math.random() * 0x10000) | 0x10000).toString(16).slice(1);

// A caller may choose this id, so nothing rests on its being unguessable, and a cold start is spared node:crypto.
function uuid(): string {
  return `${digits()}${digits()}-${digits()}-4${digits().slice(1)}-a${digits().slice(1)}-${digits()}${digits()}${digits()}`;
}

/** The request's `x-correlation-id` if it is short and printable, else a new one. */
export function correlationIdOf(headers: ReadonlyMap<string, string>): string {
  const given = headers.get('x-correlation-id');
  return given && /^[\x20-\x7e]{1,128}$/.test(given) ? given : uuid();
}
