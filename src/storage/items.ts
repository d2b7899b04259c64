import type { Item, Key, Table } from '../core/ports.js';
import { randomId } from '../json/identifiers.js';

/** An item whose data is of a known type. */
export interface ItemOf<T> extends Item {
  readonly data: T;
}

/** Data that says when its item expires, in epoch milliseconds. */
type Expiring<T> = T & { readonly expiresAt: number };

/** The items of one partition that hold a `T`, by their sort keys. */
export interface Items<T> {
  get(sort: string): Promise<T | undefined>;
  /** As `get`, with the item's revision and expiry. */
  getItem(sort: string): Promise<ItemOf<T> | undefined>;
  /** Writes over whatever is there. With `expected`, it is as conditional as `Table.put`. */
  put(sort: string, data: T, expiresAt?: number, expected?: string | null): Promise<boolean>;
  /** Changes an item, and starts again if another writer came first. If `change` gives undefined, nothing is written. */
  update(
    sort: string,
    change: (stored: T | undefined) => Expiring<T> | undefined | Promise<Expiring<T> | undefined>,
  ): Promise<T | undefined>;
  delete(sort: string, expected?: string): Promise<boolean>;
  list(range?: Parameters<Table['query']>[1]): Promise<T[]>;
}

const mostRaces = 50;

/** An item to write, under a new revision. For a writer that needs that revision later, as the holder of a lease does. */
export function newItem<T>({ partition, sort }: Key, data: T, expiresAt?: number): ItemOf<T> {
  return { partition, sort, data, revision: randomId(), expiresAt };
}

/** Opens a partition. docs/contributing/stored-format.md lists them all. */
export function items<T>(table: Table, partition: string): Items<T> {
  const getItem: Items<T>['getItem'] = (sort) => table.get({ partition, sort }) as Promise<ItemOf<T> | undefined>;
  const put: Items<T>['put'] = (sort, data, expiresAt, expected) =>
    table.put(newItem({ partition, sort }, data, expiresAt), expected);
  return {
    get: async (sort) => (await getItem(sort))?.data,
    getItem,
    put,
    async update(sort, change) {
      for (let races = 0; races < mostRaces; races++) {
        const item = await getItem(sort);
        const data = await change(item?.data);
        if (!data || (await put(sort, data, data.expiresAt, item?.revision ?? null))) return data;
      }
      throw new Error(`An item could not be saved: it changed ${mostRaces} times meanwhile.`);
    },
    delete: (sort, expected) => table.delete({ partition, sort }, expected),
    list: async (range = {}) => (await table.query(partition, range)).map(({ data }) => data as T),
  };
}
