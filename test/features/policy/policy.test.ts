import { defineApp, defineModule, problems, type App, type Policy } from '../../../src/index.js';
import { operation } from '../../support/apps.js';
import { aws, createRig, skip } from '../../support/rig.js';
import { envelopeOf, eras } from '../../support/mcp.js';

const done: string[] = [];
beforeEach(() => void (done.length = 0));

const operations = {
  read: operation({ annotations: { readOnlyHint: true }, rest: 'GET /read', run: () => done.push('read') }),
  secret: operation({ access: { roles: ['auditor'] }, run: () => done.push('secret') }),
  scoped: operation({ access: { scopes: ['more'] }, rest: 'GET /scoped' }),
  job: operation({
    task: 'required',
    async run(_input, context) {
      await context.step('first', () => done.push('first'));
      await context.sleep(3600);
      await context.step('second', () => done.push('second'));
    },
  }),
};

const rigWith = (policy: Policy | undefined, settings: Partial<App> = {}) =>
  createRig(
    defineApp({
      name: 'a',
      version: '1',
      rpc: true,
      policy,
      modules: [defineModule({ name: 't', operations })],
      ...settings,
    }),
  );

const get = async (rig: ReturnType<typeof rigWith>, url: string, claims?: object) => {
  const { status, headers, body } = await (await rig.connect(undefined, claims)).request({ method: 'GET', url });
  return { status, headers, body: JSON.parse(body) };
};

test('a policy runs once for a request, and is asked about each definition by name, module and annotations', async () => {
  const [callers, targets]: unknown[][] = [[], []];
  const rig = rigWith(
    ({ tenant }) => (
      callers!.push(tenant),
      (target) => (targets!.push(target), target.annotations.readOnlyHint === true)
    ),
    { tenant: 'org' },
  );
  const client = await rig.connect('2026-07-28', { org: 'acme' });
  callers!.length = 0;
  expect((await client.send('tools/list')).result.tools.map(({ name }: any) => name)).toEqual([
    't_read',
    'await_call',
    'cancel_call',
  ]);
  expect(callers).toEqual(['acme']);
  expect(targets).toContainEqual({ name: 't.read', module: 't', annotations: { readOnlyHint: true } });
  expect(targets).toContainEqual({ name: 't.job', module: 't', annotations: {} });
});

test('a policy is not run for a token without a tenant', async () => {
  const rig = rigWith(() => (done.push('policy'), () => true), { tenant: 'org' });
  expect((await get(rig, '/read')).status).toBe(403);
  expect(done).toEqual([]);
});

test('a policy cannot let in a caller whom access refuses', async () => {
  const client = await rigWith(() => () => true).connect();
  expect(envelopeOf(await client.call('secret')).error.code).toBe('FORBIDDEN');
  expect(done).toEqual([]);
});

test("a policy's own problem reaches the caller, who is not sent to sign in for a scope first", async () => {
  const { status, headers, body } = await get(
    rigWith(() => () => problems.businessRule('Upgrade your plan.')),
    '/scoped',
  );
  expect([status, headers['www-authenticate'], body.detail]).toEqual([422, undefined, 'Upgrade your plan.']);
});

const down = new Error('The plans are down at db.internal.');
const throws = () => {
  throw down;
};

describe.each<[string, unknown, RegExp]>([
  ['throws', throws, /plans are down/],
  ['rejects', () => Promise.reject(down), /plans are down/],
  ['hangs', () => new Promise(() => undefined), /limits.policySeconds/],
  ['gives no function', () => true, /must give a function/],
  ['throws while it decides', () => throws, /plans are down/],
  ['decides with a promise', () => async () => true, /cannot be async/],
  ['decides with a promise that rejects', () => () => Promise.reject(down), /cannot be async/],
  ['decides nothing', () => () => undefined, /not true, false or a problem/],
])('a policy that %s', (_name, broken, logged) => {
  const limits = { policySeconds: 0.01 };

  test('refuses a call, and tells only the log why', async () => {
    const rig = rigWith(broken as Policy, { limits });
    const { status, body } = await get(rig, '/read');
    expect([status, body.code, done]).toEqual([500, 'ACCESS_UNKNOWN', []]);
    expect(JSON.stringify(body)).not.toContain('db.internal');
    expect(rig.logs.find(({ message }) => message === 'policy failed')?.error.message).toMatch(logged);
  });

  test.each(eras)('fails a list on %s, which a client would otherwise keep as empty', async (era) => {
    const { result, error } = await (await rigWith(broken as Policy, { limits }).connect(era)).send('tools/list');
    expect([result, error.code]).toEqual([undefined, -32603]);
  });

  test('holds a half-done task for longer than it has tries, and the task then goes on from its step', async () => {
    const rig = rigWith(() => () => true);
    const client = await rig.connect();
    const id = await client.start('job');
    await rig.deliver(aws.queued.splice(0));
    const outage = rigWith(broken as Policy, { limits });
    for (let round = 0; round < 7; round++) {
      skip(3600);
      expect(await outage.deliver(aws.queued.splice(0))).toEqual([]);
    }
    expect([(await client.get(id)).status, done]).toEqual(['working', ['first']]);
    await rig.drain();
    expect([(await client.get(id)).status, done]).toEqual(['completed', ['first', 'second']]);
  });
});

test('a policy that takes too long has its signal aborted', async () => {
  const signals: AbortSignal[] = [];
  const hangs: Policy = (_caller, { signal }) => (signals.push(signal), new Promise(() => undefined));
  await get(rigWith(hangs, { limits: { policySeconds: 0.01 } }), '/read');
  expect(signals.at(-1)?.aborted).toBe(true);
});

test.each(eras)('on %s, an outage does not make a task look as if it were gone', async (era) => {
  const id = await (await rigWith(undefined).connect(era, { sub: era })).start('job');
  const { error } = await (await rigWith(throws).connect(era, { sub: era })).ask('get', id);
  expect([error.code, error.data.code]).toEqual([-32603, 'ACCESS_UNKNOWN']);
});

test('a policy that comes to say no ends a task in its next round', async () => {
  const client = await rigWith(undefined).connect();
  const id = await client.start('job');
  await rigWith(undefined).deliver(aws.queued.splice(0));
  await rigWith(() => () => false).drain();
  expect([(await client.ending(id)).error.code, done]).toEqual(['FORBIDDEN', ['first']]);
});

test.each([
  ['finishes, if its claims name a tenant', { org: 'acme' }, ['first', 'second']],
  ['ends, if they name none', {}, ['first']],
])('a task from before the app had tenants %s', async (_name, claims, steps) => {
  const before = rigWith(undefined);
  const client = await before.connect(undefined, claims);
  const id = await client.start('job');
  await before.deliver(aws.queued.splice(0));
  await rigWith(undefined, { tenant: 'org' }).drain();
  expect([(await client.get(id)).status, done]).toEqual(['completed', steps]);
});
