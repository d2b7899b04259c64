import { appOf } from '../../support/apps.js';
import { connect, legacy, modern, modernMeta } from '../../support/mcp.js';

const input = {
  type: 'object',
  properties: {
    region: { type: 'string', 'x-mcp-header': 'Region' },
    size: { type: 'integer', 'x-mcp-header': 'Size' },
  },
};
const app = appOf(
  { ping: { run: () => ({ status: 'ok' }) }, route: { input } },
  { title: 'Test', instructions: 'Be brief.' },
);
const supported = [modern, ...legacy.toReversed()];
const hello = (protocolVersion: unknown) => ({
  protocolVersion,
  capabilities: {},
  clientInfo: { name: 'c', version: '1' },
});

describe.each(legacy)('%s', (version) => {
  const { send, call } = connect(app, version);

  test('initialize agrees to it, and advertises nothing that needs a held request', async () => {
    const { result } = await send('initialize', hello(version), { 'mcp-protocol-version': undefined });
    expect(result).toEqual({
      protocolVersion: version,
      capabilities: { tools: {} },
      serverInfo: { name: 'test', version: '1.2.3', ...(version !== '2025-03-26' && { title: 'Test' }) },
      instructions: 'Be brief.',
    });
  });

  test('ping has an empty result', async () => expect((await send('ping')).result).toEqual({}));

  test('a result has nothing of 2026', async () => {
    expect(Object.keys((await send('tools/list')).result)).toEqual(['tools']);
    expect((await call('t_ping')).result).not.toHaveProperty('resultType');
  });

  test('a session id stands in for the version header, on another instance', async () => {
    const session = (await send('initialize', hello(version))).headers['mcp-session-id'];
    const other = connect(app);
    const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 't_ping' } };
    await other.post(message, { 'mcp-protocol-version': undefined, 'mcp-session-id': session });
    expect(other.logs).toMatchObject([{ protocol_version: version, outcome: 'ok' }]);
  });

  test("another server's session id does no harm", async () => {
    expect((await call('t_ping', {}, { 'mcp-session-id': 'from-elsewhere' })).envelope.success).toBe(true);
  });
});

describe('before 2026', () => {
  const { send } = connect(app, '2025-11-25');

  test.each(['2024-11-05', '2099-01-01', modern, 7, undefined])(
    'initialize answers %j with 2025-11-25',
    async (offer) => {
      expect((await send('initialize', hello(offer))).result.protocolVersion).toBe('2025-11-25');
    },
  );

  test('an unknown version header is a 400 that lists the known ones', async () => {
    const response = await send('ping', {}, { 'mcp-protocol-version': '2024-01-01' });
    expect(response).toMatchObject({
      status: 400,
      error: { code: -32022, data: { supported, requested: '2024-01-01' } },
    });
  });

  test('a version header that is sent twice counts once', async () => {
    expect((await send('ping', {}, { 'mcp-protocol-version': '2025-11-25, 2025-11-25' })).result).toEqual({});
  });
});

describe(modern, () => {
  const { send, call } = connect(app);
  const metaWith = (name: string, value: unknown) => ({
    _meta: { ...modernMeta, [`io.modelcontextprotocol/${name}`]: value },
  });

  test('server/discover gives the versions, capabilities and identity', async () => {
    expect((await send('server/discover')).result).toEqual({
      resultType: 'complete',
      supportedVersions: supported,
      capabilities: { tools: {}, logging: {} },
      instructions: 'Be brief.',
      ttlMs: 300_000,
      cacheScope: 'private',
      _meta: { 'io.modelcontextprotocol/serverInfo': { name: 'test', version: '1.2.3', title: 'Test' } },
    });
  });

  test('a call is complete, names the server, and starts no session', async () => {
    const { result, headers } = await call('t_ping');
    expect(result).toMatchObject({
      resultType: 'complete',
      _meta: { 'io.modelcontextprotocol/serverInfo': { name: 'test' } },
    });
    expect(headers).not.toHaveProperty('mcp-session-id');
  });

  test.each(['ping', 'initialize', 'logging/setLevel'])('%s is gone', async (method) => {
    expect(await send(method)).toMatchObject({ status: 404, error: { code: -32601 } });
  });

  test.each([
    { 'mcp-protocol-version': undefined },
    { 'mcp-protocol-version': '2025-11-25' },
    { 'mcp-method': undefined },
    { 'mcp-method': 'tools/list' },
    { 'mcp-method': 'TOOLS/CALL' },
    { 'mcp-name': undefined },
    { 'mcp-name': 't_route' },
    { 'mcp-name': '=?base64?!!?=' },
  ])('the header fault %p is -32020', async (headers) => {
    expect(await call('t_ping', {}, headers)).toMatchObject({ status: 400, json: { id: 1, error: { code: -32020 } } });
  });

  test.each([
    [{ region: 'eu', size: 3 }, { 'mcp-param-region': 'eu', 'mcp-param-size': '3' }, 200],
    [{ region: ' é' }, { 'mcp-param-region': `=?base64?${Buffer.from(' é').toString('base64')}?=` }, 200],
    [{}, {}, 200],
    [{ region: 'eu' }, {}, 400],
    [{ region: 'eu' }, { 'mcp-param-region': 'us' }, 400],
    [{}, { 'mcp-param-region': 'us' }, 400],
    [{ size: 0 }, { 'mcp-param-size': '' }, 400],
  ])('the arguments %j with the headers %j get %d', async (given, headers, status) => {
    const response = await call('t_route', given, headers);
    expect([response.status, response.error?.code]).toEqual([status, status === 400 ? -32020 : undefined]);
  });

  test('an unknown version is -32022', async () => {
    const response = await send('tools/list', metaWith('protocolVersion', '2099-01-01'), {
      'mcp-protocol-version': '2099-01-01',
    });
    expect(response).toMatchObject({
      status: 400,
      error: { code: -32022, data: { supported, requested: '2099-01-01' } },
    });
  });

  test.each([
    ['protocolVersion', undefined],
    ['protocolVersion', 2026],
    ['clientCapabilities', undefined],
    ['clientCapabilities', []],
    ['logLevel', 'loud'],
  ])('_meta whose %s is %j is a 400 that names it', async (name, value) => {
    const response = await send('tools/list', metaWith(name, value));
    expect(response).toMatchObject({ status: 400, error: { code: -32602, message: expect.stringContaining(name) } });
  });
});
