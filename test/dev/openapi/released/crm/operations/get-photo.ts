// Yours to edit. gatehouse import replaces this file only while it is unedited (f988526deda6).
import { callApi, defineOperation } from 'gatehouse-mcp';
import { connection } from '../connection.js';

export const getPhoto = defineOperation({
  description: 'GET /contacts/{id}/photo',
  access: { roles: ['sales'] },
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: true },
  connections: { crm: connection },
  input: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'], additionalProperties: false },
  run: (input, { connections }) =>
    callApi(connections.crm, input, {
      method: 'GET',
      path: '/contacts/{id}/photo',
      parameters: { id: 'path' },
      accept: 'image/png',
    }),
});
