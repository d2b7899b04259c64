// Yours to edit. gatehouse import replaces this file only while it is unedited (8a6360cc9a37).
import { callApi, defineOperation } from 'gatehouse-mcp';
import { connection } from '../connection.js';

export const setPhoto = defineOperation({
  description: 'POST /contacts/{id}/photo',
  access: { roles: ['sales'] },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  connections: { crm: connection },
  input: {
    type: 'object',
    properties: {
      id: { type: 'string' },
      caption: { type: 'string' },
      photo: {
        type: 'object',
        properties: {
          base64: { type: 'string', format: 'byte', description: 'The bytes, in base64.' },
          filename: { type: 'string' },
          mediaType: { type: 'string' },
        },
        required: ['base64'],
        additionalProperties: false,
      },
    },
    required: ['id'],
    additionalProperties: false,
  },
  run: (input, { connections }) =>
    callApi(connections.crm, input, {
      method: 'POST',
      path: '/contacts/{id}/photo',
      parameters: { id: 'path', caption: 'body', photo: { in: 'body', style: 'file' } },
      contentType: 'multipart/form-data',
      accept: '*/*',
    }),
});
