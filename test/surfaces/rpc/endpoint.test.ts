import { testClient } from 'gatehouse-mcp/testing';
import { app, recorded, send } from '../app.js';
import { message } from '../../support/mcp.js';

const client = testClient(app);
const post = (body: unknown, caller = client.as()) => send(caller, 'POST /rpc', body);
const notification = (method: string, params?: unknown) => ({ jsonrpc: '2.0', method, params });
beforeEach(() => void recorded.splice(0));
afterAll(() => client.close());

test.each([7, 0, '', 'a', null])('the id %j comes back with the bare data', async (id) => {
  expect((await post(message('probe.read', { count: 1 }, id))).json).toEqual({
    jsonrpc: '2.0',
    id,
    result: { count: 1 },
  });
});

test('a result with no data is null, or its content', async () => {
  expect((await post(message('probe.record'))).json.result).toBeNull();
  expect((await post(message('probe.picture'))).json.result).toEqual({ content: [{ type: 'text', text: 'hi' }] });
});

test.each([undefined, null, [], {}])('the params %j are no parameters', async (params) => {
  expect((await post(message('probe.read', params))).json.result).toEqual({});
});

test.each([
  ['{"jsonrpc"', 400, -32700],
  ['', 400, -32700],
  [[], 400, -32600],
  [{ id: 1, method: 'probe.read' }, 400, -32600],
  [{ jsonrpc: '2.0', method: 1 }, 400, -32600],
  [{ jsonrpc: '2.0', id: 1, result: 1 }, 400, -32600],
  [message('probe.read', 'text'), 400, -32600],
  [message('probe_read'), 200, -32601],
  [message('constructor'), 200, -32601],
  [message('rpc.tasks.get', { taskId: 'a' }), 200, -32601],
  [message('probe.read', ['a']), 200, -32602],
  [message('probe.read', { count: '1' }), 200, -32602],
])('%j gets %i and %i', async (body, status, code) => {
  expect(await post(body)).toMatchObject({ status, json: { error: { code } } });
});

test('a body over the limit gets 413', async () => {
  const { status, json } = await post(message('probe.read', { name: 'x'.repeat(10_000) }));
  expect([status, json.error.message]).toEqual([413, expect.stringContaining('limits.requestBytes')]);
});

test('a notification runs before the answer, and gets no response even if it fails', async () => {
  for (const body of [notification('probe.record', { count: 1 }), notification('probe.end'), notification('none')])
    expect(await post(body)).toMatchObject({ status: 202, body: '' });
  expect(recorded).toEqual([{ count: 1 }]);
});

test('a notification that lacks a scope still gets the challenge', async () => {
  expect(await post(notification('probe.guarded'), client.as({ roles: ['keeper'], scopes: [] }))).toMatchObject({
    status: 403,
    body: '',
    headers: { 'www-authenticate': expect.stringContaining('probe:write') },
  });
});

test('a batch runs in order, and each message stands alone', async () => {
  const { status, json } = await post([
    notification('probe.record', { count: 1 }),
    1,
    message('probe.end', { as: 'exception' }, 'a'),
    message('none', {}, 'b'),
    message('probe.record', { count: 2 }, 'c'),
  ]);
  expect(status).toBe(200);
  expect(json.map(({ id, error }: any) => [id, error?.code])).toEqual([
    [null, -32600],
    ['a', -32603],
    ['b', -32601],
    ['c', undefined],
  ]);
  expect(recorded).toEqual([{ count: 1 }, { count: 2 }]);
});

test('a batch at the limit runs, and one over it does not', async () => {
  const batch = (length: number) => post(Array.from({ length }, () => notification('probe.record')));
  expect((await batch(21)).json.error).toEqual({ code: -32600, message: expect.stringContaining('limits.batch') });
  expect(recorded).toEqual([]);
  expect(await batch(20)).toMatchObject({ status: 202, body: '' });
  expect(recorded).toHaveLength(20);
});

test('rpc.discover hides what roles rule out, and shows what only lacks a scope', async () => {
  const names = async (roles: string[]) =>
    (await post(message('rpc.discover'), client.as({ roles, scopes: [] }))).json.result.methods.map(
      ({ name }: any) => name,
    );
  expect(await names([])).not.toContain('probe.guarded');
  expect(await names(['keeper'])).toContain('probe.guarded');
});
