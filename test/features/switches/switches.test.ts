import { manifestOf } from '../../../src/manifest.js';
import { createServer, defineApp, defineModule, type App } from '../../../src/index.js';
import { testClient } from '../../../src/dev/testing/index.js';
import { operation } from '../../support/apps.js';
import { aws, createRig, skip } from '../../support/rig.js';
import { eras } from '../../support/mcp.js';

const done: string[] = [];
let duringFirstStep = (): Promise<unknown> => Promise.resolve();

const operations = {
  read: operation({ rest: 'GET /read', run: () => 'ok' }),
  other: operation({ rest: 'GET /other', access: { scopes: ['more'] }, run: () => 'ok' }),
  job: operation({
    task: 'required',
    rest: 'POST /job',
    async run(_input, context) {
      await context.step('first', async () => void (done.push('first'), await duringFirstStep()));
      await context.step('second', () => done.push('second'));
    },
  }),
};
const modules = [defineModule({ name: 't', operations })];
const appWith = (settings: Partial<App> = {}) =>
  defineApp({ name: 'a', version: '1', tenant: 'org', operators: { roles: ['operator'] }, modules, ...settings });
const app = appWith();

const operator = { sub: 'olga', roles: ['operator'], scope: 'mcp:tools switches:manage' };
const member = { org: 'acme', scope: 'mcp:tools more' };

/** One instance of the service. All of them share the table. */
function instance(served = app) {
  const rig = createRig(served);
  async function send(claims: object, method: string, url: string, body?: unknown) {
    const client = await rig.connect('2026-07-28', claims);
    const response = await client.request({
      method,
      url,
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { ...response, json: response.body && JSON.parse(response.body) };
  }
  return {
    ...rig,
    send,
    read: async (claims = {}, url = '/read') => (await send({ ...member, ...claims }, 'GET', url)).status,
    off: (path: string, body: unknown = { reason: 'Maintenance.' }) =>
      send(operator, 'PUT', `/_switches/${path}`, body),
    on: (path: string) => send(operator, 'DELETE', `/_switches/${path}`),
    list: async () => (await send(operator, 'GET', '/_switches')).json.items,
  };
}

afterEach(async () => {
  done.length = 0;
  duringFirstStep = () => Promise.resolve();
  aws.table.next();
  const service = instance();
  for (const { kind, name } of await service.list()) await service.on(`${kind}/${encodeURIComponent(name)}`);
});

test.each([
  ['operation/t.read', {}, '/other'],
  ['operation/t_read', {}, '/other'],
  ['client/a', { client_id: 'b' }, '/read'],
  ['subject/ada', { sub: 'bob' }, '/read'],
  ['tenant/acme', { org: 'other' }, '/read'],
])('%s refuses with its reason, spares the rest, and can be switched on again', async (path, spared, sparedUrl) => {
  const { send, read, off, on, list } = instance();
  expect((await off(path)).status).toBe(200);
  const { status, headers, json } = await send({ ...member, sub: 'ada' }, 'GET', '/read');
  expect([status, json.code, headers['www-authenticate']]).toEqual([403, 'SWITCHED_OFF', undefined]);
  expect(json.detail).toContain('Reason: Maintenance.');
  expect(await read({ sub: 'ada', ...spared }, sparedUrl)).toBe(200);
  expect(await list()).toMatchObject([{ kind: path.split('/')[0], reason: 'Maintenance.', by: 'olga' }]);
  expect((await on(path)).status).toBe(204);
  expect([await read({ sub: 'ada' }), await list()]).toEqual([200, []]);
});

test('another instance obeys within 10 s, and reads the table once in that time', async () => {
  const [here, there] = [instance(), instance()];
  const now = Date.now();
  Date.now = () => now;
  expect(await there.read()).toBe(200);
  await here.off('module/t');
  aws.table.requests.length = 0;
  Date.now = () => now + 9999;
  expect(await Promise.all([there.read(), there.read()])).toEqual([200, 200]);
  expect(aws.table.requests).toEqual([]);
  Date.now = () => now + 10_000;
  expect(await Promise.all([there.read(), there.read(), there.read()])).toEqual([403, 403, 403]);
  expect(aws.table.requests.map(({ action }) => action)).toEqual(['Query']);
});

test.each(eras)('on %s, a running task pauses before its next step, and goes on when the switch is on', async (era) => {
  const [front, worker] = [instance(), instance()];
  const client = await front.connect(era, member);
  const id = await client.start('job');
  duringFirstStep = () => front.off('operation/t.job').then(() => skip(10));
  for (let round = 0; round < 8; round++) {
    expect(await worker.deliver(aws.queued.splice(0))).toEqual([]);
    skip(10);
  }
  expect(done).toEqual(['first']);
  expect((await client.ask('get', id)).error.data.code).toBe('SWITCHED_OFF');
  await front.on('operation/t.job');
  await worker.drain();
  expect([(await client.get(id)).status, done]).toEqual(['completed', ['first', 'second']]);
});

test.each(eras)('on %s, a paused task that its owner cancels does not go on when the switch is on', async (era) => {
  const service = instance();
  const client = await service.connect(era, member);
  const id = await client.start('job');
  duringFirstStep = () => service.off('operation/t.job');
  await service.deliver(aws.queued.splice(0));
  expect((await client.ask('cancel', id)).error).toBeUndefined();
  await service.on('operation/t.job');
  await service.drain();
  expect([(await client.get(id)).status, done]).toEqual(['cancelled', ['first']]);
});

test('a cancel passes a switch and the policy, and gives no result of a task that has ended', async () => {
  let isAllowed = true;
  const { send, off, drain } = instance(appWith({ policy: () => () => isAllowed }));
  const ada = { ...member, sub: 'ada' };
  const start = async () => (await send(ada, 'POST', '/job', {})).json.taskId;
  const cancel = async (id: string) => (await send(ada, 'DELETE', `/_tasks/${id}`)).json.code;
  const ended = await start();
  await drain();
  const paused = await start();
  await off('module/t');
  expect(await cancel(ended)).toBe('SWITCHED_OFF');
  isAllowed = false;
  expect((await send(ada, 'DELETE', `/_tasks/${paused}`)).json.status).toBe('cancelled');
});

test('switches that cannot be read refuse a request and hold a task, until they can', async () => {
  const client = await instance().connect(undefined, member);
  const id = await client.start('job');
  const service = instance();
  const denied = { status: 400, body: { __type: 'AccessDeniedException' } };
  aws.table.fault = ({ action }) => (action === 'Query' ? denied : undefined);
  expect((await service.send(member, 'GET', '/read')).json.code).toBe('ACCESS_UNKNOWN');
  expect([await service.deliver(aws.queued.splice(0)), done]).toEqual([[], []]);
  aws.table.fault = () => undefined;
  expect(await service.read()).toBe(200);
  await service.drain();
  expect((await client.get(id)).status).toBe('completed');
});

test('no switch and no policy locks an operator out of the switches, which is all that they reach', async () => {
  const service = instance(appWith({ policy: () => Promise.reject(new Error('Down.')) }));
  for (const path of ['subject/olga', 'client/a', 'module/t']) expect((await service.off(path)).status).toBe(200);
  expect(await service.list()).toHaveLength(3);
  expect((await service.send(operator, 'GET', '/read')).json.detail).toContain('names no tenant');
});

describe.each(['GET /_switches', 'PUT /_switches/module/t', 'DELETE /_switches/tenant/held'])('%s', (route) => {
  test.each([
    ['the role', { roles: [] }, 'role operator'],
    ['the scope', { scope: 'mcp:tools' }, 'scope switches:manage'],
    ['the base scope', { scope: 'switches:manage' }, 'scope mcp:tools'],
  ])('refuses a caller without %s, and sends nobody to sign in for it', async (_name, claims, detail) => {
    const service = instance();
    await service.off('tenant/held');
    const [method, url] = route.split(' ') as [string, string];
    const { status, headers, json } = await service.send({ ...operator, ...claims }, method, url);
    expect([status, headers['www-authenticate'], json.detail]).toEqual([
      403,
      undefined,
      expect.stringContaining(detail),
    ]);
    expect(await service.list()).toMatchObject([{ name: 'held' }]);
  });
});

test('MCP sign-in never names the scope, even when it names them all', async () => {
  const server = createServer(app, { origin: 'https://a.test', allScopesAtSignIn: true });
  const metadata = await server.handle({ method: 'GET', url: '/.well-known/oauth-protected-resource' });
  expect(JSON.parse(metadata.body).scopes_supported).toEqual(['mcp:tools', 'more']);
  const stepUp = await instance().send({ ...operator, org: 'acme' }, 'GET', '/other');
  expect(stepUp.headers['www-authenticate']).toContain('scope="mcp:tools more"');
});

test.each<[string, unknown, number, string]>([
  ['user/ada', {}, 404, 'There are: operation, module, client, subject, tenant'],
  ['operation/t.raed', {}, 404, 'There are: t.read, t.other, t.job'],
  ['module/u', {}, 404, 'There are: t'],
  [`subject/${'x'.repeat(1001)}`, {}, 400, '1000 bytes at most'],
  ['subject/ada?name=bob', {}, 400, 'Give one name'],
  ['subject/-?name=ada&name=bob', {}, 400, 'Give one name'],
  ['subject/-?name=', {}, 400, 'Give one name'],
  ['module/t', '{reason: 1}', 400, 'not JSON'],
  ['module/t', { why: 'x' }, 400, 'only member is "reason"'],
  ['module/t', { reason: 1 }, 400, '/reason'],
  ['module/t', { reason: 'x'.repeat(501) }, 400, '500 characters'],
])('a switch that cannot be meant is refused (%#)', async (path, body, status, detail) => {
  const service = instance();
  const { json } = await service.off(path, body);
  expect([json.status, json.detail, await service.list()]).toEqual([status, expect.stringContaining(detail), []]);
});

test.each(['', '-?name='])(
  'a client whose id is a URL can be switched off at /_switches/client/%s…',
  async (before) => {
    const client = testClient(app);
    const clientId = 'https://agent.example/client.json?v=1%20';
    const url = `/_switches/client/${before}${encodeURIComponent(clientId)}`;
    expect((await client.as({ roles: ['operator'] }).request({ method: 'PUT', url })).status).toBe(403);
    const response = await client
      .as({ roles: ['operator'], scopes: ['switches:manage'] })
      .request({ method: 'PUT', url });
    expect(JSON.parse(response.body)).toMatchObject({ kind: 'client', name: clientId });
    await expect(client.as({ tenant: 'acme', clientId }).call('t.read' as never)).rejects.toMatchObject({
      problem: { code: 'SWITCHED_OFF' },
    });
    await client.close();
  },
);

test('only an app with operators needs a table for them, and no app can take their path', () => {
  const own = [defineModule({ name: 't', operations: { list: operation({ rest: 'GET /_switches' }) } })];
  expect(manifestOf(appWith({ modules: [], operators: undefined })).needs.table).toBe(false);
  expect(manifestOf(appWith({ modules: [] })).needs.table).toBe(true);
  expect(() => appWith({ modules: own, operators: undefined })).toThrow('all paths that start with /_');
});

test.each<[object, RegExp]>([
  [{ operators: { roles: [] } }, /operators.roles is \[\]/],
  [{ operators: ['operator'] }, /operators is .*Give an object/],
  [{ operators: { roles: ['a'], scopes: ['b'] } }, /operators has the unknown key "scopes"/],
  [{ baseScope: 'switches:manage' }, /only for \/_switches/],
  [{ modules: [{ name: 'm', operations: { a: operation({ access: { scopes: ['switches:manage'] } }) } }] }, /only for/],
  [{ policy: {} }, /policy is an object. Give a function/],
])('defineApp refuses a doubtful setting (%#)', (settings, message) => {
  expect(() => appWith(settings)).toThrow(message);
});
