import { randomUUID } from 'node:crypto';
import { defineOperation, isProblem } from 'gatehouse-mcp';
import { mayWrite, newClientSchema } from './client.js';
import { nameErrors, nameKey } from './names.js';
import { clientsIn } from './store.js';

/** The clients of one step, which are written side by side. */
const batchSize = 25;

/** The same in every replay: the import's id, ending in the client's position. */
const idAt = (importId: string, position: number) => importId.slice(0, -4) + position.toString(16).padStart(4, '0');

function firstOfEachName<T extends { displayName: string }>(clients: readonly T[]): T[] {
  const seen = new Set<string>();
  return clients.filter(({ displayName }) => !seen.has(nameKey(displayName)) && seen.add(nameKey(displayName)));
}

/** Work that can outlast the request, and that goes on where it left off after a crash. */
export const importClients = defineOperation({
  title: 'Import clients',
  description: 'Creates up to 10,000 clients. One whose name is in use, or is earlier in the list, is skipped.',
  access: mayWrite,
  annotations: { destructiveHint: false, openWorldHint: false },
  rest: 'POST /clients/import',
  task: 'optional',
  idempotent: true,
  input: {
    type: 'object',
    properties: {
      clients: { type: 'array', items: newClientSchema, maxItems: 10_000, description: 'The clients to create.' },
    },
    required: ['clients'],
    additionalProperties: false,
  },
  output: {
    type: 'object',
    properties: { created: { type: 'integer' }, skipped: { type: 'integer' } },
    required: ['created', 'skipped'],
  },
  check: ({ clients }) =>
    clients.flatMap(({ displayName }, index) => nameErrors(displayName, `/clients/${index}/displayName`)),
  async run({ clients }, context) {
    const store = clientsIn(context.storage);
    const distinct = firstOfEachName(clients);
    // A step that is cut off runs again. It then adds the same ids, finds its own clients, and counts them as created.
    const importId = await context.step('id', () => randomUUID());
    let created = 0;
    for (let start = 0; start < distinct.length; start += batchSize) {
      const batch = distinct.slice(start, start + batchSize);
      created += await context.step(`add-${start}`, async () => {
        const added = await Promise.all(batch.map((client, index) => store.add(idAt(importId, start + index), client)));
        return added.filter((client) => !isProblem(client)).length;
      });
      context.progress(start + batch.length, distinct.length, `Created ${created} clients.`);
    }
    return { created, skipped: clients.length - created };
  },
});
