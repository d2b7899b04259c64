import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { createDesk } from '../../features/approvals/desk.js';
import { startFaultProxy, type FaultProxy } from '../../support/fault-proxy.js';
import { aws, latch, skip } from '../../support/rig.js';
import { confirm, play, thenAsk } from './play.js';

const timer = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const warnings = (logs: Record<string, any>[]) =>
  logs.filter(({ level }) => level === 'warn').map(({ message }) => message);
const withGrace = (graceSeconds: number) => ({ app: { limits: { graceSeconds } } });

let server: FaultProxy;
beforeAll(async () => {
  server = await startFaultProxy();
  server.fault = () => delay(40, { status: 200, body: {} });
});
afterAll(() => server.close());
const request = () => fetch(server.url, { method: 'POST', body: '{}' });

test.each(['approval', 'timer'])(
  'after the %s wins Promise.race, 1.3 s outside a step delay nothing',
  async (winner) => {
    const paidAt: number[] = [];
    async function run(_input: unknown, { ask, sleep, step }: any) {
      await Promise.race([ask.approval('review', { message: 'Pay?' }), sleep(3600)]);
      await timer(1300);
      await step('pay', () => paidAt.push(Date.now()));
    }
    const desk = createDesk({ run }, { limits: { graceSeconds: 0.1 } });
    const lead = await desk.lead();
    await (await desk.clerk()).start('refund');
    await desk.deliver(aws.queued.splice(0));
    if (winner === 'approval') await lead.decide((await lead.list())[0].id);
    else skip(3600);
    const wonAt = Date.now();
    await desk.deliver(aws.queued.splice(0));
    expect(paidAt.map((at) => at - wonAt < 60_000)).toEqual([true]);
  },
);

describe.each(['call', 'task'] as const)('in a %s', (kind) => {
  test.each<[string, () => () => Promise<unknown>]>([
    ['a timer', () => () => timer(40)],
    ["one of Node's timers", () => () => delay(40)],
    ['a file', () => () => readFile('package.json')],
    ['a request', () => async () => (await request()).json()],
    ['a request that a function returns', () => async () => request()],
    [
      'a promise from before the call',
      () =>
        (
          (early) => () =>
            early
        )(timer(300)),
    ],
  ])('a branch beside a question takes its step in the same round, after waiting for %s', async (_what, prepare) => {
    const wait = prepare();
    const branch = async ({ step }: any, round: number) => (await wait(), step('remind', () => round));
    const { data, logs } = await play(kind, (context, round) =>
      Promise.all([confirm(context), branch(context, round)]),
    );
    expect([data[1], warnings(logs)]).toEqual([1, []]);
  });

  test.each<[string, (context: any, round: number) => Promise<unknown>]>([
    ['a step beside it', (context) => Promise.all([confirm(context), context.step('a', () => 1)])],
    [
      'a step, and then for the question',
      async (context) => {
        const asked = (async () => await confirm(context))();
        await context.step('a', () => 1);
        return Promise.all([asked]);
      },
    ],
    ['a request whose answer it reads', thenAsk(async () => (await request()).json())],
    ['a request whose answer it leaves unread', thenAsk(async () => (await request()).status)],
    ['storage', thenAsk(({ storage }) => storage.collection('a').get('b'))],
    ['a step that leaves work behind', thenAsk(({ step }) => step('open', () => void latch().then(() => {})))],
  ])('a round with a question ends without any grace, if its handler has waited for %s', async (_what, handler) => {
    const { error, logs } = await play(kind, handler, { ...withGrace(0.5), module: { storage: true } });
    expect([error, warnings(logs)]).toEqual([null, []]);
  });

  test('a round gives up, with a warning, on a wait that only its question can end', async () => {
    function handler(context: any) {
      const turn = latch();
      return Promise.all([turn.then(() => 'second'), confirm(context).then(turn.open)]);
    }
    const { data, logs } = await play(kind, handler, withGrace(0.05));
    expect([data[0], warnings(logs)]).toEqual(['second', ['round ended while its handler waited outside a step']]);
  });

  test.each<[string, (context: any, id: string) => unknown, string]>([
    ['a step', ({ step }, id) => step('balance', () => id), 'the step "balance".*Name them apart'],
    ['a sleep', ({ sleep }) => sleep(0), 'a sleep.*Put those waits in steps'],
  ])('branches that wait outside a step and then share %s fail in the first round', async (_what, share, detail) => {
    const branch = async (context: any, id: string, ms: number) => (await timer(ms), share(context, id));
    const both = (context: any) => Promise.all([branch(context, 'ann', 1), branch(context, 'bob', 150)]);
    const { error, rounds } = await play(kind, thenAsk(both));
    expect([error.code, rounds]).toEqual(['REPLAY_MISMATCH', 1]);
    expect(error.detail).toMatch(new RegExp(detail));
  });

  test('a lock does not hide that timing decides the order', async () => {
    function both({ step }: any) {
      let last: Promise<unknown> = Promise.resolve();
      async function branch(id: string, ms: number) {
        await timer(ms);
        const [before, mine] = [last, latch()];
        const turn = new Promise((resolve) => void before.then(resolve));
        last = mine;
        await turn;
        return step('balance', () => delay(100, id)).finally(mine.open);
      }
      return Promise.all([branch('ann', 1), branch('bob', 20)]);
    }
    expect(await play(kind, thenAsk(both))).toMatchObject({ error: { code: 'REPLAY_MISMATCH' }, rounds: 1 });
  });

  test("a branch that the first round never saw does not act on another's result", async () => {
    const paid: string[] = [];
    async function branch({ step }: any, id: string, wait: Promise<unknown>) {
      await wait;
      const balance = await step('balance', () => id);
      await step(`pay ${id}`, () => paid.push(`${id} from ${balance}`));
    }
    async function handler(context: any, round: number) {
      const [ann, bob] = round === 1 ? [timer(1), latch()] : [timer(100), timer(1)];
      await Promise.all([confirm(context), branch(context, 'ann', ann), branch(context, 'bob', bob)]);
    }
    expect([(await play(kind, handler, withGrace(0.5))).error.code, paid]).toEqual([
      'REPLAY_MISMATCH',
      ['ann from ann'],
    ]);
  });

  test('branches that wait only in a replay are not swapped either', async () => {
    const paid: string[] = [];
    async function branch(context: any, id: string, ms: number | false) {
      if (ms) await timer(ms);
      return [id, await context.step('balance', () => id)];
    }
    async function handler(context: any, round: number) {
      const both = await Promise.all([branch(context, 'ann', round > 1 && 60), branch(context, 'bob', round > 1 && 1)]);
      await confirm(context);
      await context.step('pay', () => paid.push(...both.flat()));
    }
    expect([(await play(kind, handler)).error.code, paid]).toEqual(['REPLAY_MISMATCH', []]);
  });

  test.each<[string, (context: any) => Promise<unknown>]>([
    [
      'named apart',
      ({ step }) => Promise.all([1, 2].map(async (id) => (await timer(40 / id), step(`balance ${id}`, () => id)))),
    ],
    [
      'that wait for the same thing',
      ({ step }) =>
        ((pool) => Promise.all([1, 2].map(async (id) => (await pool, step('balance', () => id)))))(timer(5)),
    ],
    [
      'that a loop starts one by one',
      async ({ step }) => {
        const started = [];
        for (const id of [1, 2]) started.push((await timer(1), { result: step('balance', () => delay(30, id)) }));
        return Promise.all(started.map(({ result }) => result));
      },
    ],
    [
      'in a loop that keeps a pace',
      async ({ step }) => {
        const one = async (id: number) => (await timer(1), step('balance', () => id));
        const paced = async (id: number) => (await Promise.all([one(id), timer(100)]))[0];
        return [await paced(1), await paced(2)];
      },
    ],
  ])('steps %s may follow waits outside a step', async (_how, handler) => {
    expect(await play(kind, thenAsk(handler))).toMatchObject({ error: null, data: [1, 2] });
  });
});

test('a release waits for a handler that a cancel finds at work outside a step', async () => {
  const [begun, query, released] = [latch(), latch(), latch()];
  const order: string[] = [];
  async function run(_input: unknown, { onFinish }: any) {
    onFinish(() => (order.push('released'), released.open()));
    begun.open();
    await query;
    order.push('queried');
  }
  const desk = createDesk({ run }, { limits: { leaseSeconds: 1 } });
  const clerk = await desk.clerk();
  const id = await clerk.start('refund');
  const round = desk.deliver(aws.queued.splice(0));
  await begun;
  await clerk.ask('cancel', id);
  await round;
  query.open();
  await released;
  expect(order).toEqual(['queried', 'released']);
});
