import { defineApp, defineModule, defineOperation, type Connection, type ConnectionRequest } from 'gatehouse-mcp';

const input = {
  type: 'object',
  properties: { path: { type: 'string' }, request: { type: 'object' } },
  additionalProperties: false,
} as const;

const output = {
  type: 'object',
  properties: { status: { type: 'integer' }, text: { type: 'string' }, headers: { type: 'object' } },
  required: ['status', 'text', 'headers'],
} as const;

/** An operation that sends what it is told to through a connection, and gives all that came back. */
export const relay = (api: Connection, options: { task?: 'optional'; idempotent?: true; rest?: 'POST /send' } = {}) =>
  defineOperation({
    description: 'Sends a request.',
    access: 'authenticated',
    connections: { api },
    input,
    output,
    ...options,
    async run({ path = '/me', request }, { connections }) {
      const response = await connections.api.fetch(path, request as ConnectionRequest);
      return { status: response.status, text: await response.text(), headers: Object.fromEntries(response.headers) };
    },
  });

export const relayApp = (api: Connection) =>
  defineApp({
    name: 'relay',
    version: '1.0.0',
    rpc: true,
    modules: [defineModule({ name: 'api', operations: { send: relay(api, { rest: 'POST /send' }) } })],
  });

/** What a call that fails with this problem is rejected with. */
export const problem = (code: string, detail = '') => ({ problem: { code, detail: expect.stringContaining(detail) } });
