import type { Key, Table } from '../../core/ports.js';
import { randomId } from '../../json/identifiers.js';

/** Data that says when its item expires, in epoch milliseconds. */
interface Expiring {
  readonly expiresAt: number;
}

const mostRaces = 50;

/** Changes an item, and starts again if another writer came first. If `change` gives undefined, nothing is written. */
export async function update<T extends Expiring>(
  table: Table,
  key: Key,
  change: (stored: T | undefined) => T | undefined | Promise<T | undefined>,
): Promise<T | undefined> {
  for (let races = 0; races < mostRaces; races++) {
    const item = await table.get(key);
    const data = await change(item?.data as T | undefined);
    if (!data) return undefined;
    const next = { ...key, data, revision: randomId(), expiresAt: data.expiresAt };
    if (await table.put(next, item?.revision ?? null)) return data;
  }
  throw new Error(`A subscription could not be saved: it changed ${mostRaces} times meanwhile.`);
}
