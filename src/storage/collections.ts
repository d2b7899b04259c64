import type { Item, Table } from '../core/ports.js';
import { problems } from '../core/problems.js';
import type { Recorded } from '../core/recorded.js';
import type { Collection, Storage, Stored } from '../core/storage.js';
import { toTypedJson, type TypedJson } from '../json/typed-json.js';
import { objectOf, quote } from '../json/values.js';
import { revisionAfter } from './revisions.js';

/** DynamoDB's limit on a sort key. */
const keyBytes = 1024;
/** DynamoDB's 400 KiB for an item, less room for the keys and the other attributes. */
const valueBytes = 400_000;
/** DynamoDB takes a TTL in the far future, but an expiry must stay an exact number. */
const longestTtlSeconds = 1e10;
/** No item has this revision. */
const noRevision = 'none';

/** An author's mistake, which only the log tells, or a limit. A caller's input can break one of those, so they are told. */
type Fault = string | { readonly limit: string };

const textOf = (fault: Fault): string => (typeof fault === 'string' ? fault : fault.limit);

function keyFault(key: unknown): Fault | undefined {
  if (typeof key !== 'string') return `the key is of type ${typeof key}. Give a string`;
  if (!key.isWellFormed()) return { limit: 'the key has half of a surrogate pair. Give well-formed text' };
  const bytes = Buffer.byteLength(key);
  return bytes > 0 && bytes <= keyBytes
    ? undefined
    : { limit: `the key is ${bytes} bytes long. Give 1 to ${keyBytes}` };
}

function valueFault(value: unknown): Fault | undefined {
  const text = JSON.stringify(value) as string | undefined;
  if (text === undefined) return 'the value is not JSON. To store nothing, delete the key';
  const bytes = Buffer.byteLength(text);
  return bytes > valueBytes
    ? { limit: `the value is ${bytes} bytes of JSON, and ${valueBytes} is the most` }
    : undefined;
}

function ttlFault(seconds: number | undefined): string | undefined {
  return seconds === undefined || (seconds > 0 && seconds <= longestTtlSeconds)
    ? undefined
    : `ttlSeconds is ${seconds}. Give a number above 0, or leave it out to keep the value`;
}

/** The revision that a write expects. One that is present and undefined, as of a read that found nothing, expects no item. */
function expectationIn(options: { readonly revision?: string | null }): string | null | undefined {
  if (!('revision' in options)) return undefined;
  const { revision = null } = options;
  // A revision may come from a caller. A malformed one must match no item, and is not sent to DynamoDB as it is.
  return revision !== null && keyFault(revision) ? noRevision : revision;
}

/** Marks stored data as `{ '~types', value }`. Plain JSON is stored as it is, unless it has a member of this name. */
const typesKey = '~types';

function dataOf(given: unknown): unknown {
  const { value, types } = toTypedJson(given);
  return types || typesKey in objectOf(value) ? { [typesKey]: types ?? [], value } : value;
}

async function stored<T>({ sort, data, revision }: Item): Promise<Stored<Recorded<T>>> {
  const { [typesKey]: types, value: json } = objectOf(data);
  const typed = { value: json, types } as TypedJson;
  const value = types ? (await import('../json/from-typed-json.js')).fromTypedJson(typed) : data;
  return { key: sort, value: value as Recorded<T>, revision };
}

function createCollection<T>(
  table: () => Promise<Table>,
  module: string,
  name: string,
  tenant?: string,
): Collection<T> {
  // The tenant is percent-encoded, so that no # in its name can make one tenant's key into another's.
  const partition = `${tenant === undefined ? '' : `tenant#${encodeURIComponent(tenant)}#`}module#${module}#${name}`;
  function refuse(fault: Fault): Error {
    const message = `The collection "${name}" of the module ${module}: ${textOf(fault)}.`;
    return typeof fault === 'string' ? new Error(message) : problems.businessRule(message);
  }

  async function write(
    sort: string,
    value: T,
    ttlSeconds: number | undefined,
    expected: string | null | undefined,
  ): Promise<Stored<Recorded<T>> | undefined> {
    const data = dataOf(value);
    const fault = keyFault(sort) ?? valueFault(data) ?? ttlFault(ttlSeconds);
    if (fault) throw refuse(fault);
    const expiresAt = ttlSeconds === undefined ? undefined : Date.now() + Math.ceil(ttlSeconds * 1000);
    const item = { partition, sort, data, revision: revisionAfter(expected), expiresAt };
    return (await (await table()).put(item, expected)) ? stored<T>(item) : undefined;
  }

  return {
    create: (key, value, { ttlSeconds } = {}) => write(key, value, ttlSeconds, null),
    put: (key, value, options = {}) => write(key, value, options.ttlSeconds, expectationIn(options)),
    // Keys to look up often come from callers. One that could not have been stored is simply not there.
    async get(sort) {
      const item = keyFault(sort) ? undefined : await (await table()).get({ partition, sort });
      return item && stored<T>(item);
    },
    async delete(sort, options = {}) {
      const expected = expectationIn(options);
      return keyFault(sort)
        ? true
        : (await table()).delete({ partition, sort }, expected === null ? noRevision : expected);
    },
    async list({ prefix, after, limit } = {}) {
      if (limit !== undefined && (!Number.isSafeInteger(limit) || limit < 1))
        throw refuse(`limit is ${limit}. Give a whole number above 0`);
      const fault = after ? keyFault(after) : undefined;
      if (fault) throw refuse({ limit: `in "after", ${textOf(fault)}` });
      if (prefix && keyFault(prefix)) return [];
      return Promise.all((await (await table()).query(partition, { prefix, after, limit })).map(stored<T>));
    },
  };
}

/** A module's part of the table, or one tenant's share of it. Nothing is loaded or called until a collection is read or written. */
export function createStorage(table: () => Promise<Table>, module: string, tenant?: string): Storage {
  return {
    collection<T>(name: string): Collection<T> {
      const fault = keyFault(name);
      if (fault) throw new Error(`The module ${module} cannot name a collection ${quote(name)}: ${textOf(fault)}.`);
      return createCollection(table, module, name, tenant);
    },
  };
}
