import { z } from 'zod';
import { problems, type Middleware } from '../../src/index.js';
import { accept } from '../support/questions.js';
import { appOf } from '../support/apps.js';
import { aws, createRig, latch, skip } from '../support/rig.js';
import { envelopeOf } from '../support/mcp.js';

const key = { 'idempotency-key': 'order-7' };
const asks = { sure: { form: { type: 'object', properties: {} } } };
let shipments = 0;
const ship = (context: any) => context.step('ship', () => ++shipments);

beforeEach(() => (shipments = 0));

async function deploy(definition: object, limits?: object, capabilities?: object) {
  const rig = createRig(appOf({ it: { idempotent: true, ...definition } }, { limits }));
  const client = await rig.connect('2026-07-28', {}, capabilities);
  return { ...rig, client, call: (input?: object) => client.call('it', input, {}, key) };
}

const endings: Record<string, (context: any) => unknown> = {
  'a result that is too large': () => 'x'.repeat(50_000),
  'an exception': () => Promise.reject(new Error('Down.')),
  'a rate limit': () => problems.rateLimited('Wait.'),
  'a question that changes its words': (context) => context.ask.form('sure', { message: `${Math.random()}` }),
};

describe.each(Object.keys(endings))('a task that ships, then meets %s,', (ending) => {
  const run = (_input: unknown, context: any) => ship(context).then(() => endings[ending]!(context));
  const definition = { task: 'optional', asks, run };

  test('keeps its key', async () => {
    const { client, call, drain } = await deploy(definition, { responseBytes: 40_000 });
    const { taskId } = (await call()).result;
    await drain();
    await client.ask('update', taskId, { inputResponses: { sure: accept({}) } });
    await drain();
    expect((await call()).result.taskId).toBe(taskId);
    await drain();
    expect(shipments).toBe(1);
  });

  test('keeps its key when that happens in prepare', async () => {
    const prepare = (input: unknown, context: any) => run(input, context).then(() => problems.rateLimited('Wait.'));
    const { call } = await deploy({ ...definition, prepare }, { responseBytes: 40_000 }, {});
    for (const reply of [await call(), await call()]) expect(reply.error ?? reply.result.isError).toBeTruthy();
    expect(shipments).toBe(1);
  });
});

test('a task that is cut off in prepare after a step keeps its key', async () => {
  const prepare = (_input: unknown, context: any) => ship(context).then(() => new Promise(() => undefined));
  const { call } = await deploy({ task: 'optional', prepare }, { requestSeconds: 3 }, {});
  await call();
  skip(10);
  expect([envelopeOf(await call()).error.detail, shipments]).toEqual([expect.stringContaining('done some work'), 1]);
});

test.each([
  [true, 'RUN_LIMIT_EXCEEDED'],
  [false, undefined],
])('a call whose question lapses keeps its key if it has shipped (%s)', async (ships, code) => {
  const run = async (_input: unknown, context: any) => (
    ships && (await ship(context)),
    context.ask.form('sure', { message: '?' })
  );
  const { call } = await deploy({ asks, run });
  await call();
  skip(3601);
  const repeat = await call();
  expect([repeat.result.content && envelopeOf(repeat).error.code, shipments]).toEqual([code, Number(ships)]);
});

describe.each([
  ['a worker', 'run'],
  ['the request', 'prepare'],
])('in %s', (_where, part) => {
  test('a task that fails while its first step is at work keeps its key', async () => {
    async function run(_input: unknown, { step }: any) {
      const begun = latch();
      const crash = begun.then(() => Promise.reject(new Error('Down.')));
      await Promise.all([step('ship', () => (shipments++, begun.open(), latch())), crash]);
    }
    const { call, drain } = await deploy({ task: 'optional', [part]: run });
    for (let calls = 0; calls < 2; calls++) await call().then(() => drain());
    expect(shipments).toBe(1);
  });
});

test('a task that is cancelled in its first step keeps its key', async () => {
  const cancel = () => client.ask('cancel', taskId);
  const run = (_input: unknown, { step }: any) => step('ship', () => (shipments++, cancel()));
  const { client, call, drain } = await deploy({ task: 'required', run });
  const { taskId } = (await call()).result;
  await drain();
  await call().then(() => drain());
  expect(shipments).toBe(1);
});

test('a call that ships, and then cannot ask its client, keeps its key', async () => {
  const run = (_input: unknown, context: any) => ship(context).then(() => context.ask.form('sure', { message: '?' }));
  const { call } = await deploy({ asks, run }, {}, {});
  for (const reply of [await call(), await call()]) expect(reply.error ?? reply.result.isError).toBeTruthy();
  expect(shipments).toBe(1);
});

test('middleware can run a step after the handler', async () => {
  const after: Middleware = async (call, next) => {
    const outcome = await next();
    await ship(call.context);
    return outcome;
  };
  const { call } = await deploy({ asks, middleware: [after], run: () => 'done' });
  expect([envelopeOf(await call()).data, shipments]).toEqual(['done', 1]);
});

test('a task that fails before any step frees its key', async () => {
  const { call, drain } = await deploy({ task: 'required', run: () => Promise.reject(new Error('Down.')) });
  const { taskId } = (await call()).result;
  await drain();
  expect((await call()).result.taskId).not.toBe(taskId);
});

describe.each([
  ['a plain call', {}],
  ['a task', { task: 'required' }],
])('middleware, on a repeat of %s,', (_kind, definition) => {
  async function guarded(run: (input: unknown, context: any) => unknown = (_input, context) => ship(context)) {
    const door = { open: true };
    const guard: Middleware = (_call, next) => (door.open ? next() : problems.forbidden('Not this tenant.'));
    const wrap: Middleware = async (_call, next) => {
      const outcome = await next();
      if (outcome.kind === 'failed') return problems.conflict(`Wrapped: ${outcome.problem.message}`);
      return outcome.kind === 'ok' ? { ...outcome, data: { wrapped: outcome.data } } : outcome;
    };
    const { client, call, drain } = await deploy({ ...definition, middleware: [guard, wrap], run });
    async function settle() {
      const reply = await call();
      await drain();
      const { data, error } = reply.result.taskId ? await client.ending(reply.result.taskId) : envelopeOf(reply);
      return data ?? error.detail;
    }
    return { door, settle, call, drain };
  }

  test('can refuse it, and cannot wrap its result again', async () => {
    const { door, settle } = await guarded();
    const seen = [];
    for (door.open of [true, true, false, true]) seen.push(await settle());
    expect([seen, shipments]).toEqual([[{ wrapped: 1 }, { wrapped: 1 }, 'Not this tenant.', { wrapped: 1 }], 1]);
  });

  test('cannot wrap its problem again', async () => {
    const { settle } = await guarded(() => problems.notFound('Gone.'));
    expect([await settle(), await settle()]).toEqual(['Wrapped: Gone.', 'Wrapped: Gone.']);
  });

  test('has not left its refusal under the key', async () => {
    const { door, settle } = await guarded();
    const seen = [];
    for (door.open of [false, true]) seen.push(await settle());
    expect(seen).toEqual(['Not this tenant.', { wrapped: 1 }]);
  });

  test('has not left a refusal in the worker under the key', async () => {
    const { door, settle, call, drain } = await guarded();
    await call();
    door.open = false;
    await drain();
    door.open = true;
    expect(await settle()).toEqual({ wrapped: 1 });
  });
});

describe('input is known again by what was sent', () => {
  const properties = { email: { type: 'string' } };
  const input = { type: 'object', properties };
  const withDefault = { type: 'object', properties: { ...properties, express: { type: 'boolean', default: false } } };
  const email = { email: 'Ada@Example.test' };
  const connect = (definition: object) => createRig(appOf({ it: definition })).connect('2026-07-28', { sub: 'ada' });

  test('after a deploy that adds a default', async () => {
    const run = () => ++shipments;
    const [before, after] = await Promise.all(
      [input, withDefault].map((one) => connect({ input: one, idempotent: true, run })),
    );
    await before!.call('it', email, {}, key);
    expect(envelopeOf(await after!.call('it', email, {}, key)).data).toBe(1);
    expect(envelopeOf(await after!.call('it', { ...email, express: true }, {}, key)).error.code).toBe('BUSINESS_RULE');
  });

  const inCents = z.object({ amount: z.number().transform((euros) => euros * 100) });

  test.each([100, 0.01])('and not by what a transform makes of other input, such as %d under a key', async (amount) => {
    const client = await connect({ input: inCents, idempotent: true });
    const idempotencyKey = `amount ${amount}`;
    await client.call('it', { amount: 1, idempotencyKey });
    expect(envelopeOf(await client.call('it', { amount, idempotencyKey })).error.code).toBe('BUSINESS_RULE');
  });

  test('and not by what a transform makes of other input in a later round', async () => {
    const run = (_given: unknown, context: any) => context.ask.form('sure', { message: '?' });
    const client = await connect({ input: inCents, asks, run });
    const { requestState } = (await client.call('it', { amount: 1 })).result;
    const reply = await client.call('it', { amount: 100 }, { requestState, inputResponses: { sure: accept({}) } });
    expect(reply.error.message).toMatch(/not valid for this call/);
  });

  test('in a later round, when check has changed it and a deploy has added a default', async () => {
    const check = (given: any) => void (given.email = given.email.toLowerCase());
    const run = (given: any, context: any) => context.ask.form('sure', { message: '?' }).then(() => given.email);
    const [before, after] = await Promise.all(
      [input, withDefault].map((one) => connect({ input: one, asks, check, run })),
    );
    const { requestState } = (await before!.call('it', email)).result;
    const reply = await after!.call('it', email, { requestState, inputResponses: { sure: accept({}) } });
    expect([envelopeOf(reply).data, aws.queued]).toEqual(['ada@example.test', []]);
  });
});

test('a key lasts as long as its task, so that a late repeat starts no second one', async () => {
  const task = { mode: 'required', retentionSeconds: 3 * 86_400 } as const;
  const client = await createRig(appOf({ long: { task, idempotent: true } })).connect();
  const start = () => client.start('long', {}, {}, { 'idempotency-key': 'k' });
  const first = await start();
  skip(2 * 86_400);
  expect(await start()).toBe(first);
});

test('a repeat does not ship again after a deployment has made its task a plain call', async () => {
  const it = { idempotent: true, run: (_input: unknown, context: any) => ship(context) };
  const before = createRig(appOf({ it: { ...it, task: 'required' } }));
  await (await before.connect(undefined, { sub: 'grace' })).start('it', {}, {}, key);
  await before.drain();
  skip(60);
  const after = await createRig(appOf({ it })).connect(undefined, { sub: 'grace' });
  expect([envelopeOf(await after.call('it', {}, {}, key)).error?.code, shipments]).toEqual(['CONFLICT', 1]);
});
