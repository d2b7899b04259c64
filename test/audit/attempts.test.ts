import { defineModule, definePrompt, defineResource, problems, type App } from '../../src/index.js';
import { createServer } from '../../src/app.js';
import { testClient, type TestIdentity } from '../../src/dev/testing/index.js';
import { appOf } from '../support/apps.js';
import { modern, modernMeta } from '../support/mcp.js';
import { briefly, createTrail, expectOcsf, idsIn } from './trail.js';
import { silent } from '../support/telemetry.js';

const secret = 'hunter2-planted';
const input = {
  type: 'object',
  properties: { order: { type: 'string' }, cents: { type: 'integer', default: 5 }, card: { type: 'string' } },
} as const;
const shared = { input, audit: ['/order', '/cents'], run: () => ({ secret }) } as const;
const definitions = {
  read: { annotations: { readOnlyHint: true } },
  write: { idempotent: true },
  refuse: { run: () => problems.conflict(`The card ${secret} is in use.`) },
  crash: { run: () => Promise.reject(new Error(secret)) },
  guarded: { access: { roles: ['admin'] } },
  scoped: { access: { scopes: ['pay'] } },
  blocked: { middleware: [() => problems.businessRule(`Not with ${secret}.`)] },
  limited: { rateLimit: { calls: 1, perSeconds: 3600 } },
};
const app = appOf(
  Object.fromEntries(
    Object.entries(definitions).map(([key, own]) => [key, { ...shared, rest: `POST /${key}` as const, ...own }]),
  ),
  { audit: true, rpc: true, tenant: 'org' },
);
const client = testClient(app);
afterAll(() => client.close());

let people = 0;

/** A new person, with a secret in their token. `send` gives the records of one request. */
function person(identity: TestIdentity = {}, of = client) {
  const sub = `person-${++people}`;
  const caller = of.as({ sub, clientId: 'agent', tenant: 'acme', scopes: [], claims: { note: secret }, ...identity });
  async function send(url: string, body: unknown, headers: Record<string, string> = {}) {
    const before = of.audit.length;
    const sent = typeof body === 'string' ? body : JSON.stringify(body);
    await caller.request({
      method: 'POST',
      url,
      body: sent,
      headers: { authorization: `Bearer ${secret}`, ...headers },
    });
    const records = of.audit.slice(before);
    records.forEach(expectOcsf);
    expect(JSON.stringify(records)).not.toContain(secret);
    return records;
  }
  return { sub, send };
}

type Send = ReturnType<typeof person>['send'];
type Headers = Record<string, string>;
const message = (method: string, params?: object, id: number | null = 1) => ({
  jsonrpc: '2.0',
  id: id ?? undefined,
  method,
  params,
});

const surfaces = {
  'MCP 2025': (send: Send, key: string, given: object, headers?: Headers) =>
    send('/mcp', message('tools/call', { name: `t_${key}`, arguments: given }), headers),
  'MCP 2026': (send: Send, key: string, given: object, headers?: Headers) =>
    send('/mcp', message('tools/call', { name: `t_${key}`, arguments: given, _meta: modernMeta }), {
      ...{ 'mcp-protocol-version': modern, 'mcp-method': 'tools/call', 'mcp-name': `t_${key}` },
      ...headers,
    }),
  RPC: (send: Send, key: string, given: object, headers?: Headers) => send('/rpc', message(`t.${key}`, given), headers),
  REST: (send: Send, key: string, given: object, headers?: Headers) => send(`/${key}`, given, headers),
};

const sent = { order: 'A-1', card: secret };

describe.each(Object.entries(surfaces))('on %s', (name, call) => {
  test('a read has one record, of who did what for whom, with which client and from where', async () => {
    const { sub, send } = person();
    const [record, ...others] = await call(send, 'read', sent, { 'x-correlation-id': 'ticket-7' });
    expect(others).toEqual([]);
    expect(record).toMatchObject({
      ...{ activity_id: 2, status_id: 1, status_code: 'done' },
      actor: { user: { uid: sub }, app_uid: 'agent', idp: { uid: 'https://issuer.test' } },
      metadata: { tenant_uid: 'acme', correlation_uid: 'ticket-7', product: { name: 'test', version: '1.2.3' } },
      api: { operation: 't.read' },
      src_endpoint: { ip: '127.0.0.1' },
      unmapped: { surface: name.split(' ')[0]!.toLowerCase() },
    });
    expect(record!.unmapped.input).toEqual({ '/order': 'A-1', '/cents': 5 });
  });

  test('a write has two records with one id, and its repeat has one of its own', async () => {
    const { send } = person();
    const first = await call(send, 'write', sent, { 'idempotency-key': secret });
    const again = await call(send, 'write', sent, { 'idempotency-key': secret });
    expect(briefly([...first, ...again])).toEqual(['t.write started', 't.write done', 't.write repeated']);
    expect([...first, ...again].map(({ activity_id }) => activity_id)).toEqual([1, 1, 1]);
    expect(idsIn(first)).toHaveLength(1);
    expect(idsIn([...first, ...again])).toHaveLength(2);
    expect(first[0]!.metadata.uid).not.toBe(first[1]!.metadata.uid);
  });

  test.each([
    ['refuse', ['started', 'failed'], 'conflict'],
    ['crash', ['started', 'failed'], 'internal-error'],
    ['guarded', ['denied'], 'forbidden'],
    ['scoped', ['denied'], 'forbidden'],
    ['blocked', ['started', 'denied'], 'business-rule'],
  ])('a call of %s is recorded as %j', async (key, verdicts, slug) => {
    const records = await call(person().send, key, sent);
    expect(briefly(records)).toEqual(verdicts.map((verdict) => `t.${key} ${verdict}`));
    expect(records.at(-1)).toMatchObject({
      status_id: 2,
      status_detail: slug,
      unmapped: { input: { '/order': 'A-1' } },
    });
  });

  test('invalid input is recorded, with its named parts cut short', async () => {
    const records = await call(person().send, 'write', { order: 'x'.repeat(5000), cents: [1, 2], card: [secret, 1] });
    expect(briefly(records)).toEqual(['t.write invalid']);
    expect(records[0]!.unmapped.input).toEqual({ '/order': `${'x'.repeat(1024)}…`, '/cents': [1, 2] });
  });

  test('a call over its rate limit is recorded', async () => {
    const { send } = person();
    await call(send, 'limited', sent);
    expect(briefly(await call(send, 'limited', sent))).toEqual(['t.limited rate-limited']);
  });

  test('a token without a tenant is recorded as denied, with its subject', async () => {
    const { sub, send } = person({ tenant: undefined });
    expect(await call(send, 'read', sent)).toMatchObject([{ status_code: 'denied', actor: { user: { uid: sub } } }]);
  });

  // The gateway answers an unknown REST path itself.
  if (name === 'REST') return;
  test('an unknown name is recorded', async () => {
    const records = await call(person().send, 'missing', sent);
    expect(records).toMatchObject([{ status_code: 'unknown' }]);
    expect(JSON.stringify(records)).toMatch(/"t[._]missing"/);
  });
});

test.each([
  ['/mcp', `{"card":"${secret}`, ['POST /mcp invalid']],
  ['/rpc', `{"card":"${secret}`, ['POST /rpc invalid']],
  ['/write', `{"card":"${secret}`, ['t.write invalid']],
  ['/mcp', message('no/such'), ['no/such unknown']],
  ['/mcp', message(''), ['unknown unknown']],
  ['/mcp', message('tools/call', {}), ['tools/call invalid']],
  ['/mcp', message('tools/list'), ['tools/list done']],
  ['/mcp', message('prompts/get', { name: 'missing' }), ['prompts/get unknown']],
  ['/mcp', message('resources/read', { uri: `test://${secret}` }), ['resources/read unknown']],
  [
    '/mcp',
    message('completion/complete', { ref: { type: 'ref/resource', uri: `test://${secret}` } }),
    ['completion/complete unknown'],
  ],
  ['/mcp', message('notifications/cancelled', { requestId: 7 }, null), ['notifications/cancelled unknown']],
  ['/mcp', { jsonrpc: '2.0', id: 'x', result: { secret } }, ['answer unknown']],
  ['/mcp/elsewhere', message('ping'), ['POST unknown']],
  ['/rpc', message('t.write', sent, null), ['t.write started', 't.write done']],
  ['/rpc', message('t.missing', sent, null), ['t.missing unknown']],
  [
    '/rpc',
    [message('t.read', sent), 7, message('t.write', sent), message('t.guarded', sent), message('t.missing')],
    ['t.read done', 'POST /rpc invalid', 't.write started', 't.write done', 't.guarded denied', 't.missing unknown'],
  ],
])('%s with %j is recorded as %j', async (url, body, expected) => {
  expect(briefly(await person().send(url, body))).toEqual(expected);
});

test("a resource's and a prompt's records hold only the named variables and arguments", async () => {
  const common = { description: 'For a test.', access: 'authenticated', audit: ['/order'], run: () => secret } as const;
  const resources = { order: defineResource({ ...common, uri: 'test://{order}/{card}' }) };
  const modules = [defineModule({ name: 't', resources, prompts: { ask: definePrompt({ ...common, input }) } })];
  const { send } = person({}, testClient({ ...app, modules }));
  const records = [
    ...(await send('/mcp', message('resources/read', { uri: `test://A-1/${secret}` }))),
    ...(await send('/mcp', message('prompts/get', { name: 't_ask', arguments: sent }))),
  ];
  expect(briefly(records)).toEqual(['resource:t.order done', 'prompt:t.ask done']);
  expect(records.map(({ unmapped }) => unmapped.input)).toEqual([{ '/order': 'A-1' }, { '/order': 'A-1' }]);
});

test('a handler that changes its input does not change its records', async () => {
  const run = (given: any) => void (given.order.id = secret);
  const schema = { type: 'object', properties: { order: { type: 'object' } } };
  const own = testClient(appOf({ write: { input: schema, audit: ['/order'], run } }, { audit: true }));
  await own.as().call('t.write', { order: { id: 'A-1' } });
  const parts = own.audit.filter(({ api }) => api.operation === 't.write').map(({ unmapped }) => unmapped.input);
  expect(parts).toEqual([{ '/order': { id: 'A-1' } }, { '/order': { id: 'A-1' } }]);
});

test('a request that is turned away before its caller is known is recorded, and a public one is not', async () => {
  const trail = createTrail();
  const server = createServer(
    { ...app, audit: { sink: trail.sink } },
    { origin: 'https://a.test' },
    { telemetry: silent },
  );
  const post = { method: 'POST', url: '/mcp', sourceIp: '192.0.2.7' };
  await server.handle({ method: 'GET', url: '/health' });
  await server.handle(post);
  await server.handle({ ...post, headers: { origin: 'https://elsewhere.test' } });
  await server.handle({ ...post, url: `/${secret}` });
  const records = trail.take();
  expect(briefly(records)).toEqual(['POST /mcp denied', 'POST denied', 'POST unknown']);
  expect(records[0]).toMatchObject({
    actor: { user: { name: 'anonymous' } },
    src_endpoint: { ip: '192.0.2.7' },
    status_detail: 'The request has no verified access token.',
  });
  expect(JSON.stringify(records)).not.toContain(secret);
});

test('an app without audit has no records', async () => {
  const plain = testClient(appOf({ write: shared }));
  expect(await plain.as().call('t.write', {})).toEqual({ secret });
  expect(plain.audit).toEqual([]);
});

test.each([
  [{ audit: 'yes' }, undefined, /audit is "yes"/],
  [{ audit: { sink: () => undefined, level: 1 } }, undefined, /unknown key "level"/],
  [{}, '/order', /t\.write: audit is .*Give a list/],
  [{}, ['order'], /"order". Give a JSON Pointer/],
  [{}, [''], /"". Give a JSON Pointer/],
  [{}, ['/ordre'], /audit names \/ordre, but the input has no property "ordre"/],
])('the settings %j and the parts %j are refused', (settings, audit, error) => {
  expect(() => appOf({ write: { input, audit: audit as any } }, settings as Partial<App>)).toThrow(error);
});
