import { defineApp, defineModule, type App } from '../../src/index.js';
import { testClient, type TestClient, type TestClientOptions, type TestIdentity } from '../../src/dev/testing/index.js';
import { operation } from '../support/apps.js';

const text = { type: 'object', properties: { text: { type: 'string' } } } as const;
const note = operation({
  input: text,
  async run({ text }, { storage }) {
    const notes = storage.collection<string>('notes');
    if (text !== undefined) await notes.put(text, text);
    return (await notes.list()).map(({ value }: any) => value);
  },
});
const limited = (per?: any) => operation({ rateLimit: { calls: 1, perSeconds: 3600, per }, run: () => 'ok' });
const whoami = operation({
  rest: 'GET /whoami',
  task: 'optional',
  run: (_input, { caller, logger }) => (logger.info('own line', { tenant: 'forged' }), caller.tenant ?? null),
});

const clients: TestClient[] = [];
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

function serve(settings: Partial<App> = {}, options?: TestClientOptions) {
  const operations = { whoami, note, person: limited(), client: limited('client'), tenant: limited('tenant') };
  const modules = [
    defineModule({ name: 'own', storage: 'tenant', operations }),
    defineModule({ name: 'shared', storage: 'shared', operations: { note } }),
    defineModule({ name: 'staff', operations: { only: operation({ access: { roles: ['clerk'] } }) } }),
  ];
  const app = defineApp({ name: 'test', version: '1', rpc: true, tenant: 'org_id', modules, ...settings });
  const client: TestClient<any> = testClient(app, options);
  clients.push(client);
  const call = (identity: TestIdentity, name: string, input?: object): Promise<unknown> =>
    (client.as(identity) as any).call(name, input);
  return { ...client, call };
}

const fromGroups: App['tenant'] = ({ groups }) =>
  (groups as string[] | undefined)?.find((group) => group.startsWith('tenant:'))?.slice('tenant:'.length);

test.each<[string, App['tenant'], TestIdentity, string]>([
  ['a claim', 'org_id', { claims: { org_id: 'acme' } }, 'acme'],
  ['a claim inside another', 'org.id', { claims: { org: { id: 'acme' } } }, 'acme'],
  ['a claim named by a URL', 'https://a.example/org', { claims: { 'https://a.example/org': 'acme' } }, 'acme'],
  ['a list of one', 'organization', { claims: { organization: ['acme'] } }, 'acme'],
  ['a whole number', 'org_id', { claims: { org_id: 42 } }, '42'],
  ['a function', fromGroups, { claims: { groups: ['clerk', 'tenant:acme'] } }, 'acme'],
  ["testClient's option, for a claim", 'org.id', { tenant: 'acme' }, 'acme'],
  ["testClient's option, for a function", fromGroups, { tenant: 'acme' }, 'acme'],
])('the tenant comes from %s', async (_name, tenant, identity, expected) => {
  expect(await serve({ tenant }).call(identity, 'own.whoami')).toBe(expected);
});

test.each([
  [undefined, 'it lacks the claim "org_id"'],
  ...['', ['a', 'b'], [], { id: 'a' }, true, 1.5, 'x'.repeat(257), '\ud800'].map((value) => [
    value,
    'its claim "org_id" must hold one name',
  ]),
] as [unknown, string][])(
  'a token whose claim is %j is refused, and not sent to sign in again',
  async (org_id, why) => {
    const caller = serve().as({ claims: { org_id } });
    const { status, headers, body } = await caller.request({ method: 'GET', url: '/whoami?org_id=acme' });
    expect([status, headers['www-authenticate']]).toEqual([403, undefined]);
    expect(JSON.parse(body).detail).toContain(why);
  },
);

test('a deployed service ignores the claim in which development tokens name a tenant', async () => {
  const { as } = serve({ tenant: fromGroups }, { deployment: { standInIssuer: false } });
  expect((await as({ tenant: 'acme' }).request({ method: 'GET', url: '/whoami' })).status).toBe(403);
});

test("a machine client's tenant goes to its own tokens, and not to a person who uses that client", async () => {
  const { call } = serve({}, { deployment: { machineClients: { batch: { tenant: 'acme' } } } });
  expect(await call({ sub: 'batch', clientId: 'batch', tenant: 'other' }, 'own.whoami')).toBe('acme');
  expect(await call({ sub: 'ada', clientId: 'batch', tenant: 'other' }, 'own.whoami')).toBe('other');
});

test("storage: 'tenant' keeps tenants apart, whatever their names, and storage: 'shared' does not", async () => {
  const { call } = serve();
  const tenants = ['a', 'A', 'a#module#own', 'a%23module%23own', 'é'.repeat(128)];
  for (const [index, tenant] of tenants.entries()) {
    expect(await call({ tenant }, 'own.note', { text: `${index}` })).toEqual([`${index}`]);
    expect(await call({ tenant }, 'shared.note', { text: `${index}` })).toHaveLength(index + 1);
  }
  expect(await call({ tenant: 'a', sub: 'colleague' }, 'own.note')).toEqual(['0']);
});

test.each([
  ['person', { subject: 'ok', client: 'RATE_LIMITED', tenant: 'ok' }],
  ['client', { subject: 'RATE_LIMITED', client: 'ok', tenant: 'ok' }],
  ['tenant', { subject: 'RATE_LIMITED', client: 'RATE_LIMITED', tenant: 'ok' }],
])('a rate limit per %s', async (per, expected) => {
  const { call } = serve();
  const attempt = (other: TestIdentity) =>
    call({ tenant: 'acme', ...other }, `own.${per}`).catch(({ problem }) => problem.code);
  expect(await attempt({})).toBe('ok');
  expect({
    subject: await attempt({ sub: 'other' }),
    client: await attempt({ clientId: 'other' }),
    tenant: await attempt({ tenant: 'other' }),
  }).toEqual(expected);
});

test("the tenant is on each log line, a worker's too, and in no metric", async () => {
  const { call, logs, metrics } = serve();
  await call({ tenant: 'acme' }, 'own.whoami');
  await call({ tenant: 'acme' }, 'staff.only').catch(() => undefined);
  expect(logs.map(({ surface }) => surface)).toContain('worker');
  expect(new Set(logs.map(({ tenant }) => tenant))).toEqual(new Set(['acme']));
  expect(metrics.length).toBeGreaterThan(0);
  expect(JSON.stringify(metrics)).not.toContain('acme');
});

test.each([{ _claim_names: { groups: 'src1' } }, { hasgroups: true }])(
  "Entra's overage marker %j is named as the cause of a refusal",
  async (claims) => {
    await expect(serve().call({ tenant: 'acme', claims }, 'staff.only')).rejects.toThrow(/overage marker/);
    const noTenant = await serve({ tenant: fromGroups }).as({ claims }).request({ method: 'GET', url: '/whoami' });
    expect(noTenant.body).toContain('overage marker');
    await expect(serve({ roleClaims: ['roles'] }).call({ tenant: 'acme', claims }, 'staff.only')).rejects.toThrow(
      /^(?!.*overage).*needs the role clerk/,
    );
  },
);

test.each<[object, object, RegExp]>([
  [{}, { storage: 'tenant' }, /storage: 'tenant', but the app has no tenants/],
  [{ tenant: 'org' }, { storage: 'tenants' }, /true, 'tenant' or 'shared'/],
  [{ tenant: 'org' }, { storage: true }, /Write storage: 'tenant' .* or storage: 'shared' to keep the data/],
  [{}, { operations: { a: limited('tenant') } }, /rateLimit.per is 'tenant', but the app has no tenants/],
  [{}, { operations: { a: limited('user') } }, /rateLimit.per is "user"/],
  [{ tenant: true }, {}, /tenant is true. Give a claim's name/],
])('defineApp refuses %j with the module %j', (settings, module, message) => {
  expect(() => defineApp({ name: 'a', version: '1', modules: [{ name: 'm', ...module }], ...settings })).toThrow(
    message,
  );
});

test('testClient refuses a tenant for an app that has none', () => {
  const client = testClient(defineApp({ name: 'a', version: '1', modules: [] }));
  expect(() => client.as({ tenant: 'acme' })).toThrow('Set tenant in defineApp');
});
