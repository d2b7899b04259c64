import { appOf } from '../../support/apps.js';
import { connect, eras, legacy, modern, modernMeta } from '../../support/mcp.js';

let ran = 0;
const app = appOf({ count: { run: () => ({ ran: ++ran }) }, guarded: { access: { scopes: ['more'] } } });
const count = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 't_count' } };
const initialized = { jsonrpc: '2.0', method: 'notifications/initialized' };

describe.each(eras)('on %s', (version) => {
  const { post, send, call, http } = connect(app, version);

  test.each(['', ' ', '{', '{"a":secret}', '{"jsonrpc":"2.0"} x', "{'id':1}", 'NaN'])(
    '%j is not JSON',
    async (body) => {
      const response = await post(body);
      expect(response).toMatchObject({ status: 400, json: { jsonrpc: '2.0', id: null, error: { code: -32700 } } });
      expect(response.body).not.toContain('secret');
    },
  );

  test('bytes that are not UTF-8 are not JSON', async () => {
    const { error } = await post(Buffer.from([0x22, 0xff, 0x22]), { 'content-type': 'application/octet-stream' });
    expect(error).toEqual({ code: -32700, message: expect.stringContaining('UTF-8') });
  });

  test.each([
    '"ping"',
    '7',
    'null',
    'true',
    '{}',
    '[]',
    '{"id":1,"method":"ping"}',
    '{"jsonrpc":"1.0","id":1,"method":"ping"}',
    '{"jsonrpc":"2.0","id":1}',
    '{"jsonrpc":"2.0","id":1,"method":7}',
    '{"jsonrpc":"2.0","id":{},"method":"ping"}',
    '{"jsonrpc":"2.0","id":null,"method":"ping"}',
    '{"jsonrpc":"2.0","id":1e999,"method":"ping"}',
    '{"jsonrpc":"2.0","id":12345678901234567891,"method":"ping"}',
    '{"jsonrpc":"2.0","id":1,"method":"ping","params":"x"}',
  ])('%s is not a JSON-RPC message', async (body) => {
    expect(await post(body)).toMatchObject({ status: 400, error: { code: -32600 } });
  });

  test.each(['notifications/initialized', 'notifications/cancelled', 'notifications/unheard-of'])(
    '%s gets 202 and no body',
    async (method) => expect(await post({ jsonrpc: '2.0', method })).toMatchObject({ status: 202, body: '' }),
  );

  test('a call without an id is a notification, and does not run', async () => {
    const before = ran;
    expect(await post({ ...count, id: undefined })).toMatchObject({ status: 202, body: '' });
    expect(ran).toBe(before);
  });

  test.each([0, -1.5, '', 'a"b', '7'])('the id %j comes back as it was', async (id) => {
    const params = version === modern ? { _meta: modernMeta } : {};
    const { json } = await post({ jsonrpc: '2.0', id, method: 'tools/list', params }, { 'mcp-method': 'tools/list' });
    expect(json).toMatchObject({ id, result: { tools: expect.any(Array) } });
  });

  test.each(['tools/dance', 'constructor', '__proto__', 'tasks/get'])('the method %s is unknown', async (method) => {
    expect(await send(method)).toMatchObject({ status: version === modern ? 404 : 200, error: { code: -32601 } });
  });

  test.each(['t_absent', 't.count', 'constructor', '__proto__'])('the tool %s is unknown', async (name) => {
    expect(await call(name)).toMatchObject({
      status: 200,
      error: { code: -32602, message: expect.stringContaining(name) },
    });
  });

  test.each([{}, { name: 7 }, { name: null }])('a call with the params %j names no tool', async (params) => {
    expect(await send('tools/call', params)).toMatchObject({ status: 200, error: { code: -32602 } });
  });

  test.each(['GET', 'DELETE', 'HEAD'])('%s gets 405 with Allow', async (method) => {
    const headers = { accept: 'text/event-stream', 'mcp-protocol-version': version };
    expect(await http(method, '/mcp', undefined, headers)).toMatchObject({ status: 405, headers: { allow: 'POST' } });
  });

  test('a GET with an event id, where nothing can be resumed, gets 405', async () => {
    expect((await http('GET', '/mcp', undefined, { 'last-event-id': 'x' })).status).toBe(405);
  });
});

describe('a batch', () => {
  const { post } = connect(app, '2025-03-26', { scopes: [] });

  test('is answered in order on 2025-03-26, with each fault in its place', async () => {
    const { status, json } = await post([count, initialized, 7, { ...count, id: 2, method: 'x' }, { ...count, id: 3 }]);
    expect(status).toBe(200);
    expect(json.map(({ id, error }: any) => [id, error?.code])).toEqual([
      [1, undefined],
      [null, -32600],
      [2, -32601],
      [3, undefined],
    ]);
    const ranAt = (index: number) => JSON.parse(json[index].result.content[0].text).data.ran;
    expect(ranAt(3)).toBe(ranAt(0) + 1);
  });

  test('of notifications gets 202', async () => {
    expect(await post([initialized, initialized])).toMatchObject({ status: 202, body: '' });
  });

  test('keeps its other results when one call lacks a scope, and carries the challenge', async () => {
    const { status, json, headers } = await post([count, { ...count, id: 2, params: { name: 't_guarded' } }]);
    expect([status, json[0].result.isError, json[1].error.data.code]).toEqual([200, false, 'FORBIDDEN']);
    expect(headers['www-authenticate']).toContain('scope="mcp:tools more"');
  });

  test('of 20 runs, and one of 21 does not begin', async () => {
    expect((await post(Array(20).fill(count))).json).toHaveLength(20);
    const before = ran;
    const { status, error } = await post(Array(21).fill(count));
    expect([status, error, ran]).toEqual([
      400,
      { code: -32600, message: expect.stringContaining('limits.batch') },
      before,
    ]);
  });

  test.each([...legacy.slice(1), modern])('is refused on %s', async (version) => {
    expect(await connect(app, version).post([count])).toMatchObject({ status: 400, error: { code: -32600 } });
  });

  test('cannot carry a 2026 request under an older header', async () => {
    const inner = { ...count, params: { ...count.params, _meta: modernMeta } };
    expect(await post([inner])).toMatchObject({ status: 400, error: { code: -32600 } });
  });
});
