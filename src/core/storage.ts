import type { Recorded } from './recorded.js';

/** A stored value. Its `revision` changes with every write. */
export interface Stored<T> {
  readonly key: string;
  readonly value: T;
  readonly revision: string;
}

/** Values by key, in key order, in the service's DynamoDB table. Every read is strongly consistent. */
export interface Collection<T> {
  get(key: string): Promise<Stored<Recorded<T>> | undefined>;
  /** Writes a value of up to about 400 KB if the key is free. Gives undefined if it is taken. */
  create(key: string, value: T, options?: { readonly ttlSeconds?: number }): Promise<Stored<Recorded<T>> | undefined>;
  /** Writes a value. With `revision`, only if that is still the stored one, or if it is undefined and the key is free. Else it gives undefined. */
  put(
    key: string,
    value: T,
    options?: { readonly revision?: string | undefined; readonly ttlSeconds?: number },
  ): Promise<Stored<Recorded<T>> | undefined>;
  /** Deletes a value. With `revision`, it gives false and leaves a value that has been written since. */
  delete(key: string, options?: { readonly revision?: string | undefined }): Promise<boolean>;
  /** The values whose keys start with `prefix` and sort after `after`: all of them, or the first `limit`. It never scans. */
  list(options?: {
    readonly prefix?: string;
    readonly after?: string;
    readonly limit?: number;
  }): Promise<readonly Stored<Recorded<T>>[]>;
}

/** The part of the table that belongs to one module. */
export interface Storage {
  collection<T>(name: string): Collection<T>;
}
