import type { Item, Table } from '../core/ports.js';
import type { Collection, Storage, Stored } from '../core/storage.js';
import { quote } from '../json/values.js';
import { revisionAfter } from './revisions.js';

/** DynamoDB's limit on a sort key. */
const keyBytes = 1024;
/** DynamoDB's 400 KiB for an item, less room for the keys and the other attributes. */
const valueBytes = 400_000;
/** DynamoDB takes a TTL in the far future, but an expiry must stay an exact number. */
const longestTtlSeconds = 1e10;

function keyFault(key: unknown): string | undefined {
  if (typeof key !== 'string') return `the key is of type ${typeof key}. Give a string`;
  if (!key.isWellFormed()) return 'the key has half of a surrogate pair. Give well-formed text';
  const bytes = Buffer.byteLength(key);
  return bytes > 0 && bytes <= keyBytes ? undefined : `the key is ${bytes} bytes long. Give 1 to ${keyBytes}`;
}

function valueFault(value: unknown): string | undefined {
  const text = JSON.stringify(value) as string | undefined;
  if (text === undefined) return 'the value is not JSON. To store nothing, delete the key';
  const bytes = Buffer.byteLength(text);
  return bytes > valueBytes ? `the value is ${bytes} bytes of JSON. Split it into ${valueBytes} at most` : undefined;
}

function ttlFault(seconds: number | undefined): string | undefined {
  return seconds === undefined || (seconds > 0 && seconds <= longestTtlSeconds)
    ? undefined
    : `ttlSeconds is ${seconds}. Give a number above 0, or leave it out to keep the value`;
}

// A revision may come from a caller. A malformed one must match no item, and is not sent to DynamoDB as it is.
const expectation = (revision: string | undefined): string | undefined =>
  revision !== undefined && keyFault(revision) ? 'none' : revision;

function createCollection<T>(
  table: () => Promise<Table>,
  module: string,
  name: string,
  tenant?: string,
): Collection<T> {
  // The tenant is percent-encoded, so that no # in its name can make one tenant's key into another's.
  const partition = `${tenant === undefined ? '' : `tenant#${encodeURIComponent(tenant)}#`}module#${module}#${name}`;
  const stored = ({ sort, data, revision }: Item): Stored<T> => ({ key: sort, value: data as T, revision });
  const refuse = (fault: string): Error => new Error(`The collection "${name}" of the module ${module}: ${fault}.`);

  async function write(
    sort: string,
    data: T,
    ttlSeconds: number | undefined,
    expected: string | null | undefined,
  ): Promise<Stored<T> | undefined> {
    const fault = keyFault(sort) ?? valueFault(data) ?? ttlFault(ttlSeconds);
    if (fault) throw refuse(fault);
    const expiresAt = ttlSeconds === undefined ? undefined : Date.now() + Math.ceil(ttlSeconds * 1000);
    const item = { partition, sort, data, revision: revisionAfter(expected), expiresAt };
    return (await (await table()).put(item, expected)) ? stored(item) : undefined;
  }

  return {
    create: (key, value, { ttlSeconds } = {}) => write(key, value, ttlSeconds, null),
    put: (key, value, { revision, ttlSeconds } = {}) => write(key, value, ttlSeconds, expectation(revision)),
    // Keys to look up often come from callers. One that could not have been stored is simply not there.
    async get(sort) {
      const item = keyFault(sort) ? undefined : await (await table()).get({ partition, sort });
      return item && stored(item);
    },
    async delete(sort, { revision } = {}) {
      return keyFault(sort) ? true : (await table()).delete({ partition, sort }, expectation(revision));
    },
    async list({ prefix, after, limit = 50 } = {}) {
      if (!Number.isSafeInteger(limit) || limit < 1) throw refuse(`limit is ${limit}. Give a whole number above 0`);
      const fault = after ? keyFault(after) : undefined;
      if (fault) throw refuse(`in "after", ${fault}`);
      if (prefix && keyFault(prefix)) return [];
      return (await (await table()).query(partition, { prefix, after, limit })).map(stored);
    },
  };
}

/** A module's part of the table, or one tenant's share of it. Nothing is loaded or called until a collection is read or written. */
export function createStorage(table: () => Promise<Table>, module: string, tenant?: string): Storage {
  return {
    collection<T>(name: string): Collection<T> {
      const fault = keyFault(name);
      if (fault) throw new Error(`The module ${module} cannot name a collection ${quote(name)}: ${fault}.`);
      return createCollection(table, module, name, tenant);
    },
  };
}
