// The one form of a step's result, a thrown error and a value in `storage`: ordinary JSON, with a list of the places that
// stand for something else. Plain JSON has an empty list, so it is stored as it is.
import { clip, isArray, type JsonObject } from './values.js';

type Path = readonly string[];

/** A value as JSON, with the path and the type of each part that JSON cannot hold. Inner parts come before outer ones. */
export interface TypedJson {
  readonly value?: unknown;
  readonly types?: readonly (readonly [Path, string])[];
}

/** An error can hold a whole response. A member that is larger than this, as JSON, is left out. */
const mostErrorMemberLength = 8000;

/** The built-in type of a value, such as `Date`. Unlike `instanceof`, this also holds for a value of another realm. */
const builtInTypeOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

const isError = (value: unknown): boolean => ['Error', 'DOMException'].includes(builtInTypeOf(value));

const credentialHeader = /auth|cookie|key|token|secret|session|signature/i;

/**
 * An HTTP client's error holds the request that failed, and a journal is stored in clear. Of such a request only the
 * method is kept, as its URL, headers and body can each hold a credential. `name` is the object's key in its holder.
 */
function withoutCredentials(object: JsonObject, name = ''): JsonObject {
  if (/headers$/i.test(name))
    return Object.fromEntries(Object.entries(object).filter(([header]) => !credentialHeader.test(header)));
  const isRequest = 'headers' in object && 'method' in object && !('message' in object);
  return isRequest ? { method: object.method } : object;
}

const isPlain = (value: object): boolean => !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value);

/** The getters that an object has from its classes. A type cannot tell them from data, and calling one may have an effect. */
function gettersOf(value: object): string[] {
  if (isPlain(value)) return [];
  const prototype = Object.getPrototypeOf(value) as object;
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype)).filter(([, member]) => 'get' in member);
  return [...own.map(([key]) => key), ...gettersOf(prototype)];
}

/** Writes a value as typed JSON. An instance of any other class becomes its `toJSON()`, or its own members. Throws if it is circular. */
export function toTypedJson(root: unknown, { asError = false } = {}): TypedJson {
  const types: [Path, string][] = [];
  const ancestors = new Set<unknown>();

  /** The members of an object within an error, less those that are too large. */
  function smallMembers(object: JsonObject, path: Path, mayBeLarge: readonly string[] = []): JsonObject {
    const kept = Object.entries(withoutCredentials(object, path.at(-1))).flatMap(
      ([key, member]): [string, unknown][] => {
        const count = types.length;
        const written = write(member, [...path, key], true);
        if (written === undefined) return [];
        if (mayBeLarge.includes(key) || JSON.stringify(written).length <= mostErrorMemberLength)
          return [[key, written]];
        types.length = count;
        return [];
      },
    );
    return Object.fromEntries(kept);
  }

  /** An error's plain members, without the sockets, requests and cycles that errors often point to. */
  function errorMembers(error: JsonObject, path: Path): JsonObject {
    const { name = 'Error', message = '', code, status, cause, errors } = error;
    const named = { name: clip(String(name)), message: clip(String(message), 2000) };
    const members = { ...error, code, status, cause, errors, ...named, stack: undefined };
    return smallMembers(members, path, [...Object.keys(named), ...(isError(cause) ? ['cause'] : [])]);
  }

  /** An object's JSON, and its type unless JSON has that. */
  function writeObject(value: object, path: Path, inError: boolean): [unknown, string?] {
    const type = Buffer.isBuffer(value) ? 'Buffer' : builtInTypeOf(value);
    const items = (list: Iterable<unknown>): unknown[] =>
      Array.from(list, (item, index) => {
        const at = [...path, String(index)];
        const written = write(item, at, inError);
        if (written === undefined) types.push([at, 'undefined']);
        return written ?? null;
      });
    if (isArray(value)) return [items(value)];
    if (type === 'Date') return [(value as Date).toJSON(), type];
    if (type === 'Map' || type === 'Set') return [items(value as Set<unknown>), type];
    if (type === 'ArrayBuffer') return [Buffer.from(value as ArrayBuffer).toString('base64'), type];
    if (ArrayBuffer.isView(value))
      return [Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64'), type];
    if (isError(value) || (asError && value === root)) return [errorMembers(value as JsonObject, path), 'Error'];
    if (inError && !isPlain(value)) return [undefined];
    const json = 'toJSON' in value && typeof value.toJSON === 'function' ? (value as Date).toJSON() : value;
    if (json !== value) return [write(json, path, inError)];
    if (inError) return [smallMembers(value as JsonObject, path)];
    for (const key of gettersOf(value)) types.push([[...path, key], 'getter']);
    const members = Object.entries(value).map(([key, member]) => [key, write(member, [...path, key], false)]);
    return [Object.fromEntries(members.filter(([, member]) => member !== undefined))];
  }

  function write(value: unknown, path: Path, inError: boolean): unknown {
    if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) {
      types.push([path, typeof value]);
      return String(value);
    }
    if (typeof value === 'function' || typeof value === 'symbol') return undefined;
    if (typeof value !== 'object' || value === null) return value;
    if (ancestors.has(value)) {
      if (inError) return undefined;
      throw new Error('The value is circular.');
    }
    ancestors.add(value);
    const [json, type] = writeObject(value, path, inError);
    ancestors.delete(value);
    if (type) types.push([path, type]);
    return json;
  }

  return { value: write(root, [], false), types: types.length > 0 ? types : undefined };
}
