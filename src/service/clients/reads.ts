import { defineOperation } from 'gatehouse-mcp';
import { byId, clientSchema, mayRead, noSuchClient, shown } from './client.js';
import { clientsIn } from './store.js';

const readOnly = { readOnlyHint: true, openWorldHint: false } as const;
const items = { type: 'array', items: clientSchema } as const;

/** A cursor is the id of the last client on a page. Callers are not promised that. */
const cursorPattern = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** What a search takes. */
export const searchSchema = {
  type: 'object',
  properties: {
    prefix: { type: 'string', minLength: 1, maxLength: 200, description: 'How the name starts, in any letter case.' },
    limit: { type: 'integer', minimum: 1, maximum: 50, default: 20, description: 'The most clients to return.' },
  },
  required: ['prefix'],
  additionalProperties: false,
} as const;

/** One operation on all three surfaces. */
export const get = defineOperation({
  title: 'Get a client',
  description: 'Gives the client with this id.',
  access: mayRead,
  annotations: readOnly,
  rest: 'GET /clients/{id}',
  input: byId,
  output: clientSchema,
  async run({ id }, { storage }) {
    const client = await clientsIn(storage).get(id);
    return client ? shown(client) : noSuchClient();
  },
});

/** For programs only: a model is better served by a search than by every page. */
export const list = defineOperation({
  title: 'List clients',
  description: 'Gives every client, a page at a time.',
  access: mayRead,
  surfaces: ['rpc'],
  rest: 'GET /clients',
  input: {
    type: 'object',
    properties: {
      limit: { type: 'integer', minimum: 1, maximum: 200, default: 50, description: 'The most clients on a page.' },
      cursor: { type: 'string', description: 'The nextCursor of the page before.' },
    },
    additionalProperties: false,
  },
  output: {
    type: 'object',
    properties: { items, nextCursor: { type: 'string', description: 'Left out on the last page.' } },
    required: ['items'],
  },
  check: ({ cursor }) =>
    !cursor || cursorPattern.test(cursor)
      ? []
      : [{ pointer: '/cursor', detail: 'Send the nextCursor of the page before, or no cursor for the first page.' }],
  async run({ limit, cursor }, { storage }) {
    // One more than a page shows whether another page follows.
    const clients = await clientsIn(storage).list(limit + 1, cursor || undefined);
    const page = clients.slice(0, limit);
    return { items: page.map(shown), nextCursor: clients.length > limit ? page.at(-1)?.id : undefined };
  },
});

/** For models only, with a limit that stops one that is stuck in a loop. */
export const search = defineOperation({
  title: 'Search clients',
  description: 'Finds the clients whose name starts with a prefix, in name order.',
  access: mayRead,
  annotations: readOnly,
  surfaces: ['mcp'],
  rateLimit: { calls: 60, perSeconds: 60 },
  input: searchSchema,
  output: {
    type: 'object',
    properties: { items, more: { type: 'boolean', description: 'Whether more match. If so, try a longer prefix.' } },
    required: ['items', 'more'],
  },
  async run({ prefix, limit }, { storage }) {
    const clients = await clientsIn(storage).search(prefix, limit + 1);
    return { items: clients.slice(0, limit).map(shown), more: clients.length > limit };
  },
});
