import type { Storage, Stored } from 'gatehouse-mcp';
import type { Client } from './client.js';

/** What is stored under an id: a client, or null for a while after a deletion or an abandoned creation. */
export type Slot = Stored<Client | null>;

/** Far longer than any call or worker can run, so that no writer still believes the id to be unused. */
const emptySlotSeconds = 86_400;

/** The clients by id. They alone say what exists; names.ts only guards their names. */
export function recordsIn(storage: Storage) {
  const slots = storage.collection<Client | null>('records');
  return {
    read: (id: string) => slots.get(id),

    /** Writes only if the slot is still as it was read. Every write of a record goes through here. */
    replace: async (id: string, read: Slot | undefined, client: Client | null): Promise<boolean> => {
      const ttlSeconds = client ? undefined : emptySlotSeconds;
      const written = read
        ? await slots.put(id, client, { revision: read.revision, ttlSeconds })
        : await slots.create(id, client, { ttlSeconds });
      return written !== undefined;
    },

    /** Up to `limit` clients in id order. */
    list: async (limit: number, after?: string): Promise<Client[]> => {
      const clients: Client[] = [];
      for (;;) {
        const page = await slots.list({ after, limit });
        clients.push(...page.flatMap(({ value }) => value ?? []));
        if (page.length < limit || clients.length >= limit) return clients.slice(0, limit);
        after = page.at(-1)?.key;
      }
    },
  };
}
