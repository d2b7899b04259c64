import { randomUUID } from 'node:crypto';
import type { Item, Key, Table } from '../../src/core/ports.js';

/** A table for tests that make too many requests for the real adapter and dynalite. It has no quotas. */
export function memoryTable(): Table {
  const items = new Map<string, string>();
  const nameOf = ({ partition, sort }: Key) => JSON.stringify([partition, sort]);
  const live = (text: string | undefined): Item | undefined => {
    const item = text === undefined ? undefined : JSON.parse(text);
    return item?.expiresAt <= Date.now() ? undefined : item;
  };
  const lacking = () => Promise.reject(new Error('The table in memory cannot do this.'));
  return {
    get: async (key) => live(items.get(nameOf(key))),
    async put(item, expected) {
      const stored = live(items.get(nameOf(item)))?.revision ?? null;
      if (expected !== undefined && expected !== stored && item.revision !== stored) return false;
      items.set(nameOf(item), JSON.stringify(item));
      return true;
    },
    async query(partition, { prefix = '', after = '', limit }) {
      const start = nameOf({ partition, sort: prefix }).slice(0, -'"]'.length);
      return [...items]
        .filter(([name]) => name.startsWith(start))
        .flatMap(([, text]) => live(text) ?? [])
        .filter((one) => one.sort > after)
        .sort((a, b) => (a.sort < b.sort ? -1 : 1))
        .slice(0, limit);
    },
    async delete(key, expected) {
      if (expected !== undefined && expected !== (live(items.get(nameOf(key)))?.revision ?? expected)) return false;
      items.delete(nameOf(key));
      return true;
    },
    async flag(key) {
      const item = live(items.get(nameOf(key)));
      if (item) items.set(nameOf(key), JSON.stringify({ ...item, flagged: true, sealed: undefined, revision: randomUUID() }));
      return live(items.get(nameOf(key)));
    },
    take: lacking,
  };
}
