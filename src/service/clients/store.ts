import { isProblem, type Problem, type Storage } from 'gatehouse-mcp';
import { nameTaken, noSuchClient, staleVersion, type Client } from './client.js';
import { isNamed, namesIn } from './names.js';
import { recordsIn, type Slot } from './records.js';

type Changes = Partial<Omit<Client, 'id' | 'version'>>;

/** The clients in a module's storage. Each write starts again if another got in first, until the call's time is up. */
export function clientsIn(storage: Storage) {
  const records = recordsIn(storage);
  const names = namesIn(storage);

  /** Writes a client over the slot that was read. False if the slot has changed since. */
  async function save(read: Slot | undefined, client: Client): Promise<boolean | Problem> {
    const { id, displayName } = client;
    if (isNamed(read?.value, displayName)) return records.replace(id, read, client);
    if (!(await names.claim(displayName, id))) return nameTaken(`Another client is named "${displayName}".`);
    const saved = await records.replace(id, read, client);
    const unused = saved ? read?.value?.displayName : displayName;
    if (unused !== undefined) await names.release(unused);
    return saved;
  }

  /** Adds a client. Adding the same id again gives the client that is there, so a repeat is safe. */
  async function add(id: string, details: Pick<Client, 'displayName' | 'email'>): Promise<Client | Problem> {
    const client = { id, ...details, version: 1 };
    let slot: Slot | undefined;
    for (;;) {
      const saved = await save(slot, client);
      if (saved === true) return client;
      slot = await records.read(id);
      if (slot?.value) return slot.value;
      if (isProblem(saved)) return saved;
    }
  }

  /** Changes a client; with `version`, only if that is still its version. */
  async function change(id: string, changes: Changes, version?: number): Promise<Client | Problem> {
    for (;;) {
      const slot = await records.read(id);
      if (!slot?.value) return noSuchClient();
      if (version !== undefined && version !== slot.value.version) {
        return staleVersion(`The client is at version ${slot.value.version}, not ${version}.`);
      }
      if (Object.keys(changes).length === 0) return slot.value;
      const client = { ...slot.value, ...changes, version: slot.value.version + 1 };
      const saved = await save(slot, client);
      if (saved) return isProblem(saved) ? saved : client;
    }
  }

  /** Removes a client, if it is there, and frees its name. */
  async function remove(id: string): Promise<void> {
    for (;;) {
      const slot = await records.read(id);
      if (!slot?.value) return;
      if (await records.replace(id, slot, null)) return names.release(slot.value.displayName);
    }
  }

  const get = async (id: string) => (await records.read(id))?.value ?? undefined;
  return { add, get, change, remove, list: records.list, search: names.search };
}
