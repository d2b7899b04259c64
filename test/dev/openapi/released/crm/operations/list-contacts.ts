// Yours to edit. gatehouse import replaces this file only while it is unedited (cf7c2aeef791).
import { apiOutput, callApi, defineOperation } from 'gatehouse-mcp';
import { connection } from '../connection.js';

export const listContacts = defineOperation({
  description: 'GET /contacts',
  access: { roles: ['sales'] },
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: true },
  connections: { crm: connection },
  input: {
    type: 'object',
    properties: {
      page: { type: 'integer' },
      tags: { type: 'array', items: { type: 'string' } },
      'X-Tenant-Id': { type: 'string' },
    },
    additionalProperties: false,
  },
  output: apiOutput({
    type: 'array',
    items: { type: 'object', properties: { name: { type: 'string' }, note: { type: 'string' } } },
  }),
  run: (input, { connections }) =>
    callApi(connections.crm, input, {
      method: 'GET',
      path: '/contacts',
      parameters: {
        page: { in: 'query', numeric: true },
        tags: { in: 'query', explode: false },
        'X-Tenant-Id': 'header',
      },
    }),
});
