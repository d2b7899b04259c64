import type { TypedJson } from './typed-json.js';
import type { JsonObject } from './values.js';

const builtInErrors = [TypeError, RangeError, SyntaxError, ReferenceError, URIError];

function errorOf({ name, message, cause, ...members }: JsonObject): Error {
  const Class = builtInErrors.find((one) => one.name === name) ?? Error;
  const error = new Class(message as string, cause === undefined ? {} : { cause });
  Object.defineProperty(error, 'name', { value: name, writable: true, configurable: true });
  return Object.defineProperties(error, Object.getOwnPropertyDescriptors(members));
}

function lostGetter(name: string): never {
  throw new Error(`"${name}" is a getter of a class, which a step or storage does not keep. Give them plain data.`);
}

function revive(json: unknown, type: string): unknown {
  if (type === 'undefined') return undefined;
  if (type === 'bigint') return BigInt(json as string);
  if (type === 'number') return Number(json);
  // JSON writes an invalid date as null.
  if (type === 'Date') return new Date((json as string | null) ?? NaN);
  if (type === 'Map') return new Map(json as [unknown, unknown][]);
  if (type === 'Set') return new Set(json as unknown[]);
  if (type === 'Error') return errorOf(json as JsonObject);
  const bytes = Buffer.from(json as string, 'base64');
  if (type === 'Buffer') return bytes;
  const { buffer } = Uint8Array.from(bytes);
  return type === 'ArrayBuffer' ? buffer : new globalThis[type as 'Uint8Array'](buffer);
}

/** A new copy of the value that `toTypedJson` was given. */
export function fromTypedJson({ value, types = [] }: TypedJson): unknown {
  const root = JSON.parse(JSON.stringify({ value })) as JsonObject;
  for (const [path, type] of types) {
    const keys = ['value', ...path];
    const last = keys.pop() ?? '';
    const holder = keys.reduce((outer, key) => outer[key] as JsonObject, root);
    if (type !== 'getter') holder[last] = revive(holder[last], type);
    else if (!Object.hasOwn(holder, last)) Object.defineProperty(holder, last, { get: () => lostGetter(last) });
  }
  return root.value;
}
