import fc from 'fast-check';
import { testClient } from 'gatehouse-mcp/testing';
import { legacy, modern } from '../support/mcp.js';
import { damage, headerText, json, splice, spliced, text } from './arbitraries.js';
import { patience, runs } from './effort.js';
import { app } from './parsing-app.js';
import { asAnswered, expectJsonRpc, messagesOf } from './well-formed.js';

const client = testClient(app);
afterAll(() => client.close());

const post = (url: string, body: string | Uint8Array, headers = {}) =>
  client
    .as()
    .request({ method: 'POST', url, body, headers: { accept: 'application/json, text/event-stream', ...headers } });

const input = { name: 'a', count: 1, tags: ['b'], place: { city: 'c' } };
const taskId = '0'.repeat(44);
const capabilities = { elicitation: { form: {} }, sampling: {}, extensions: { 'io.modelcontextprotocol/tasks': {} } };
const person = { action: 'accept', content: { name: 'Ada' } };

const requests = fc.constantFrom<[string, Record<string, any>]>(
  ['initialize', { protocolVersion: '2025-11-25', capabilities, clientInfo: { name: 'a', version: '1' } }],
  ['server/discover', {}],
  ['subscriptions/listen', { notifications: { toolsListChanged: true } }],
  ['logging/setLevel', { level: 'info' }],
  ['tools/list', { cursor: '' }],
  ['tools/call', { name: 'stress_echo', arguments: input }],
  ['tools/call', { name: 'stress_once', arguments: { ...input, idempotencyKey: 'k' } }],
  ['tools/call', { name: 'stress_ask', arguments: {}, requestState: null, inputResponses: { person } }],
  ['tools/call', { name: 'stress_task', arguments: {}, task: { ttl: 1000 } }],
  ['resources/read', { uri: 'stress://pairs/a:b' }],
  ['prompts/get', { name: 'stress_greet', arguments: { name: 'a', count: '1' } }],
  [
    'completion/complete',
    {
      ref: { type: 'ref/prompt', name: 'stress_greet' },
      argument: { name: 'name', value: '' },
      context: { arguments: { count: '1' } },
    },
  ],
  ['tasks/get', { taskId }],
  ['tasks/result', { taskId }],
  ['tasks/cancel', { taskId }],
  ['tasks/update', { taskId, inputResponses: { person } }],
  ['tasks/list', { cursor: taskId }],
);

const mcp = fc
  .tuple(requests, fc.constantFrom(modern, modern, '2025-11-25', ...legacy))
  .map(([[method, params], version]) => {
    const stated = {
      'io.modelcontextprotocol/protocolVersion': version,
      'io.modelcontextprotocol/clientCapabilities': capabilities,
      'io.modelcontextprotocol/logLevel': 'info',
    };
    const _meta = { progressToken: 1, ...(version === modern && stated) };
    const headers: Record<string, string> = {
      'mcp-protocol-version': version,
      'mcp-method': method,
      'mcp-name': params.name ?? params.uri ?? taskId,
      'mcp-session-id': `${'0'.repeat(32)}.${version}.11111`,
    };
    return { url: '/mcp', headers, message: { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } } as object };
  });

const others = fc
  .constantFrom<[string, object]>(
    ['/rpc', { method: 'stress.echo', params: input }],
    ['/rpc', { method: 'rpc.tasks.get', params: { taskId } }],
    ['/mcp', { id: `${taskId}:person`, result: person }],
    ['/mcp', { error: { code: -1, message: 'No.' } }],
  )
  .map(([url, members]) => ({ url, headers: {}, message: { jsonrpc: '2.0', id: 1, ...members } }));

const good = fc.oneof({ arbitrary: mcp, weight: 4 }, { arbitrary: others, weight: 1 });
const path = fc.constantFrom('/mcp', '/rpc');

it(
  'answers a message with damaged members',
  () =>
    fc.assert(
      fc.asyncProperty(good, damage, async ({ url, headers, message }, harm) => {
        expectJsonRpc(await post(url, JSON.stringify(harm(message)), headers));
      }),
      runs(600),
    ),
  patience,
);

it(
  'answers a message with a damaged header',
  () => {
    const name = fc.constantFrom(
      'accept',
      'content-type',
      'origin',
      'idempotency-key',
      'x-correlation-id',
      'mcp-protocol-version',
      'mcp-method',
      'mcp-name',
      'mcp-session-id',
    );
    return fc.assert(
      fc.asyncProperty(mcp, name, splice, async ({ url, headers, message }, header, edit) => {
        const sent = { ...headers, [header]: spliced(headers[header] ?? '', edit) };
        expectJsonRpc(await post(url, JSON.stringify(message), sent));
      }),
      runs(150),
    );
  },
  patience,
);

it(
  'gives a parse error for just those bodies that are not JSON',
  () => {
    const cut = fc.tuple(good, splice).map(([{ message }, edit]) => spliced(JSON.stringify(message), edit));
    const body = fc.oneof(
      fc.uint8Array(),
      fc
        .oneof(
          cut,
          headerText,
          json.map((value) => JSON.stringify(value)),
        )
        .map((one) => Buffer.from(one)),
    );
    const isJson = (bytes: Uint8Array) =>
      Promise.resolve()
        .then(() => JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes).trimStart()))
        .then(
          () => true,
          () => false,
        );
    return fc.assert(
      fc.asyncProperty(path, body, async (url, bytes) => {
        const response = await post(url, bytes);
        expectJsonRpc(response);
        expect(messagesOf(response)[0]?.error?.code !== -32700).toBe(await isJson(bytes));
      }),
      runs(300),
    );
  },
  patience,
);

it(
  'answers each request of a batch once, in order and under its own id',
  () => {
    const id = fc.option(fc.oneof(text, fc.maxSafeInteger()), { nil: undefined });
    const message = fc.record({
      jsonrpc: fc.constant('2.0'),
      id,
      method: fc.oneof(fc.constantFrom('ping', 'stress.echo'), text),
    });
    return fc.assert(
      fc.asyncProperty(path, fc.array(message, { minLength: 1, maxLength: 20 }), async (url, batch) => {
        const response = await post(url, JSON.stringify(batch));
        expectJsonRpc(response);
        expect(messagesOf(response).map((one) => one.id)).toEqual(asAnswered(batch.flatMap((one) => one.id ?? [])));
      }),
      runs(100),
    );
  },
  patience,
);
