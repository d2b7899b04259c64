import { randomUUID } from 'node:crypto';
import { defineOperation, isProblem } from 'gatehouse-mcp';
import { clientSchema, fields, mayWrite, newClientSchema, shown } from './client.js';
import { nameErrors } from './names.js';
import { clientsIn } from './store.js';

/** A write that is safe to retry: a repeat with the same idempotency key gets the first result. */
export const create = defineOperation({
  title: 'Create a client',
  description: 'Creates a client. Its name must not be in use.',
  access: mayWrite,
  annotations: { destructiveHint: false, openWorldHint: false },
  rest: { route: 'POST /clients', status: 201 },
  idempotent: true,
  input: newClientSchema,
  output: clientSchema,
  check: ({ displayName }) => nameErrors(displayName),
  async run(input, { storage }) {
    const client = await clientsIn(storage).add(randomUUID(), input);
    return isProblem(client) ? client : shown(client);
  },
});

/** A write that can refuse to undo another caller's change. */
export const update = defineOperation({
  title: 'Update a client',
  description: "Changes a client's name or email address. A field that is left out stays as it is.",
  access: mayWrite,
  annotations: { openWorldHint: false },
  rest: 'PATCH /clients/{id}',
  input: {
    type: 'object',
    properties: {
      ...fields,
      email: { ...fields.email, type: ['string', 'null'], description: 'The new address, or null to remove it.' },
      version: { ...fields.version, description: 'The version that you read. If it is stale, nothing changes.' },
    },
    required: ['id'],
    additionalProperties: false,
  },
  output: clientSchema,
  check: ({ displayName }) => nameErrors(displayName),
  async run({ id, version, email, ...others }, { storage }) {
    const changes = email === undefined ? others : { ...others, email: email ?? undefined };
    const client = await clientsIn(storage).change(id, changes, version);
    return isProblem(client) ? client : shown(client);
  },
});
