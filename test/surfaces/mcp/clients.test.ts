import { appOf } from '../../support/apps.js';
import { connect, eras, legacy, modern } from '../../support/mcp.js';

const app = appOf({ ping: { run: () => ({ status: 'ok' }) } }, { allowedOrigins: ['https://app.test'] });
const ping = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 't_ping' } });

describe.each(eras)('a client of %s', (version) => {
  const { call } = connect(app, version);

  test.each([
    ...['application/json', '*/*', 'text/event-stream, */*', 'text/html', undefined].map((accept) => ({ accept })),
    ...['application/json; charset=utf-8', 'Application/JSON', 'application/x-www-form-urlencoded', undefined].map(
      (type) => ({ 'content-type': type }),
    ),
  ])('is served JSON with %p', async (headers) => {
    const response = await call('t_ping', {}, headers);
    expect(response).toMatchObject({ status: 200, headers: { 'content-type': 'application/json' } });
    expect(response.envelope.data).toEqual({ status: 'ok' });
  });

  test('can list on a new instance with nothing before it', async () => {
    expect((await connect(app, version).send('tools/list')).result.tools).toMatchObject([{ name: 't_ping' }]);
  });
});

test('a request that names no version is served as 2025-03-26', async () => {
  const { http, logs } = connect(app);
  expect((await http('POST', '/mcp', ping)).envelope.success).toBe(true);
  expect(logs).toMatchObject([{ protocol_version: '2025-03-26' }]);
});

test('a byte order mark before the JSON is ignored', async () => {
  expect((await connect(app, '2025-11-25').post(`\ufeff${ping}`)).envelope.success).toBe(true);
});

test('a closing slash or a query changes nothing, but a further segment is not found', async () => {
  const { http } = connect(app);
  for (const url of ['/mcp/', '/mcp?tenant=1', '/mcp/?x'])
    expect((await http('POST', url, ping)).envelope.success).toBe(true);
  expect((await http('GET', '/mcp/')).status).toBe(405);
  expect((await http('POST', '/mcp/sse', ping)).status).toBe(404);
  expect((await connect(app, modern, { claims: { scope: 'other' } }).http('POST', '/mcp/', ping)).status).toBe(403);
});

test('the path is a setting, which the resource metadata follows', async () => {
  const { http, call } = connect(appOf({ ping: {} }, { path: '/v1/agents' }));
  expect((await call('t_ping')).envelope.success).toBe(true);
  expect((await http('POST', '/mcp', ping)).status).toBe(404);
  for (const suffix of ['', '/v1/agents']) {
    expect((await http('GET', `/.well-known/oauth-protected-resource${suffix}`)).json).toMatchObject({
      resource: 'https://gatehouse.test/v1/agents',
      authorization_servers: ['https://issuer.test'],
      scopes_supported: ['mcp:tools'],
    });
  }
});

test.each(legacy)('%s gets empty lists from a server that has only tools', async (version) => {
  const { send } = connect(app, version);
  expect((await send('resources/list')).result).toEqual({ resources: [] });
  expect((await send('resources/templates/list')).result).toEqual({ resourceTemplates: [] });
  expect((await send('prompts/list')).result).toEqual({ prompts: [] });
});

test('subscriptions/listen agrees to nothing and ends at once', async () => {
  const { send } = connect(app);
  const wanted = { notifications: { toolsListChanged: true } };
  const { body } = await send('subscriptions/listen', wanted);
  const [first, last] = body.match(/(?<=^data:).+$/gm)!.map((data) => JSON.parse(data));
  expect([first.method, first.params.notifications]).toEqual(['notifications/subscriptions/acknowledged', {}]);
  expect(last).toMatchObject({ id: 1, result: { resultType: 'complete' } });
  expect((await send('subscriptions/listen', wanted, { accept: 'application/json' })).result.resultType).toBe(
    'complete',
  );
});

test("a browser's preflight allows the token and the Mcp-* headers, and the answer exposes the challenge", async () => {
  const { http, call } = connect(app);
  const origin = 'https://app.test';
  const asked = ['authorization', 'content-type', 'mcp-protocol-version', 'mcp-method', 'mcp-name', 'mcp-session-id'];
  const { status, headers } = await http('OPTIONS', '/mcp', undefined, {
    origin,
    'access-control-request-method': 'POST',
    'access-control-request-headers': asked.join(', '),
  });
  expect([status, headers['access-control-allow-origin']]).toEqual([204, origin]);
  expect(headers['access-control-allow-headers']?.split(',')).toEqual(expect.arrayContaining(asked));
  expect((await call('t_ping', {}, { origin })).headers['access-control-expose-headers']).toMatch(/www-authenticate/i);
});
