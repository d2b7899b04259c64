// Unique names without a transaction. A writer reads the record, claims the name, and then replaces the record that it
// read. A claim counts only while its record has that name, so one that a crash left behind can be taken away. To do so
// safely, the record is rewritten first: if its writer was only slow, its own write now fails and it starts again.

import { setTimeout as sleep } from 'node:timers/promises';
import type { FieldError, Storage } from 'gatehouse-mcp';
import type { Client } from './client.js';
import { recordsIn } from './records.js';

/** How long to wait for another writer to finish before taking its claim away. Only speed depends on these. */
const pausesMs = [20, 50, 100, 250, 500, 1000];

/** Names that differ only in letter case, spacing or how an accent is encoded have the same key. */
export const nameKey = (name: string) => name.normalize().trim().replace(/\s+/g, ' ').toUpperCase();

/** A prefix keeps its closing space, which ends a word. */
const prefixKey = (prefix: string) => nameKey(`${prefix}.`).slice(0, -1);

/** Whether there is a client, and it has this name. */
export const isNamed = (client: Client | null | undefined, name: string) =>
  client ? nameKey(client.displayName) === nameKey(name) : false;

/** What is wrong with a name that passed its schema. */
export function nameErrors(name: string | undefined, pointer = '/displayName'): FieldError[] {
  if (name === undefined) return [];
  if (name.trim() === '') return [{ pointer, detail: 'Send a name that is not only spaces.' }];
  if (!name.isWellFormed()) return [{ pointer, detail: 'Send well-formed Unicode: this has half a surrogate pair.' }];
  return Buffer.byteLength(nameKey(name)) > 1024 ? [{ pointer, detail: 'Send a shorter name.' }] : [];
}

/** The claims on names. In key order, they are also the index for searching. */
export function namesIn(storage: Storage) {
  const claims = storage.collection<{ id: string; name: string }>('names');
  const records = recordsIn(storage);

  /** Frees a name, unless the client that claimed it has it. */
  async function release(name: string): Promise<void> {
    const claim = await claims.get(nameKey(name));
    if (!claim) return;
    const slot = await records.read(claim.value.id);
    if (isNamed(slot?.value, name)) return;
    const fenced = await records.replace(claim.value.id, slot, slot?.value ?? null);
    if (fenced) await claims.delete(claim.key, { revision: claim.revision });
  }

  /** Claims a name for a client. False if another client has it. */
  async function claim(name: string, id: string): Promise<boolean> {
    const key = nameKey(name);
    for (let attempt = 0; ; attempt++) {
      if (await claims.create(key, { id, name })) return true;
      const held = await claims.get(key);
      if (!held) continue;
      if (held.value.id === id) {
        // Written again, so that a release that is under way does not remove it.
        if (await claims.put(key, held.value, { revision: held.revision })) return true;
        continue;
      }
      if (isNamed((await records.read(held.value.id))?.value, name)) return false;
      const pause = pausesMs[attempt % (pausesMs.length + 1)];
      await (pause === undefined ? release(name) : sleep(pause));
    }
  }

  /** Up to `limit` clients whose names start with `prefix`, in name order. */
  async function search(prefix: string, limit: number): Promise<Client[]> {
    const found: Client[] = [];
    for (let after: string | undefined; ;) {
      const page = await claims.list({ prefix: prefixKey(prefix), after, limit });
      const holders = page.map(async ({ value: { id, name } }) => {
        const client = (await records.read(id))?.value;
        return client && isNamed(client, name) ? [client] : [];
      });
      found.push(...(await Promise.all(holders)).flat());
      if (page.length < limit || found.length >= limit) return found.slice(0, limit);
      after = page.at(-1)?.key;
    }
  }

  return { claim, release, search };
}
