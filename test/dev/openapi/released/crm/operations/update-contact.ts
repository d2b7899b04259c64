// Yours to edit. gatehouse import replaces this file only while it is unedited (2f769d08bbd7).
import { apiOutput, callApi, defineOperation } from 'gatehouse-mcp';
import { connection } from '../connection.js';

export const updateContact = defineOperation({
  description: 'PATCH /contacts/{id}',
  access: { roles: ['sales'] },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  connections: { crm: connection },
  input: {
    type: 'object',
    properties: {
      id: { type: 'string' },
      name: { type: 'string' },
      note: { anyOf: [{ type: 'string' }, { type: 'null' }] },
    },
    required: ['id'],
    additionalProperties: false,
  },
  output: apiOutput({ type: 'object', properties: { name: { type: 'string' }, note: { type: 'string' } } }),
  run: (input, { connections }) =>
    callApi(connections.crm, input, {
      method: 'PATCH',
      path: '/contacts/{id}',
      parameters: { id: 'path', name: 'body', note: 'body' },
      sendsEmptyBody: true,
    }),
});
