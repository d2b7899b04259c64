import { setTimeout as delay } from 'node:timers/promises';
import { problems, type Limits } from '../../../src/index.js';
import { until } from '../../support/scratch.js';
import { accept } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';
import { aws, createRig, latch } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';
import { confirm, kinds, play as playAs, thenAsk } from './play.js';

const { asks } = kinds.call;

describe.each(['call', 'task'] as const)('in a %s', (mode) => {
  const play = (handler: Parameters<typeof playAs>[1], limits?: Partial<Limits>, seconds?: number) =>
    playAs(mode, handler, { app: { limits: { graceSeconds: 0.2, ...limits } }, seconds });

  test('parallel branches that share the names of steps keep their own results', async () => {
    const romeDone = latch();
    const forecast = async ({ step }: any, city: string) => {
      const place = await step('locate', async () => (city === 'Oslo' && (await romeDone), city));
      return step('forecast', () => (romeDone.open(), `Sun in ${place}`));
    };
    const { data } = await play(
      thenAsk((context) => Promise.all(['Oslo', 'Rome'].map((city) => forecast(context, city)))),
    );
    expect(data).toEqual(['Sun in Oslo', 'Sun in Rome']);
  });

  test('a race has the same winner in every round', async () => {
    const decided = latch();
    const race = ({ step }: any) =>
      Promise.race([step('mirror', () => decided.then(() => 'mirror')), step('cache', () => 'cache')]).finally(
        decided.open,
      );
    expect(await play(thenAsk(race))).toMatchObject({ data: 'cache', rounds: 2 });
  });

  test.each([true, false])(
    'waits outside a step cannot swap shared names (a step before them: %s)',
    async (located) => {
      const forecasts = ({ step }: any, round: number) => {
        const [allLocated, firstBegun, bothBegun] = [latch(), latch(), latch()];
        const leader = round === 1 ? 'Oslo' : 'Rome';
        return Promise.all(
          ['Oslo', 'Rome'].map(async (city) => {
            if (located) await step('locate', () => city);
            if (city === 'Rome') allLocated.open();
            await (city === leader ? allLocated : firstBegun);
            await delay(1);
            const forecast = step('forecast', () => bothBegun.then(() => city));
            (city === leader ? firstBegun : bothBegun).open();
            return forecast;
          }),
        );
      };
      const { error } = await play(thenAsk(forecasts));
      expect(error).toMatchObject({
        code: 'REPLAY_MISMATCH',
        detail: expect.stringContaining('share the step "forecast"'),
      });
    },
  );

  test('a loop may wait outside its steps', async () => {
    const one = async ({ step }: any, index: number) => (await delay(1), step('item', () => index));
    const loop = async (context: any) => [await one(context, 1), await one(context, 2), await one(context, 3)];
    expect((await play(thenAsk(loop))).data).toEqual([1, 2, 3]);
  });

  test('a loop may wait outside its steps only when it is cold', async () => {
    const load = async ({ step }: any, round: number) => (round === 1 && (await delay(1)), step('load', () => 1));
    const loop = async (context: any, round: number) => {
      const items = [];
      for (const index of [1, 2]) {
        await load(context, round);
        await delay(1);
        items.push(await context.step('item', () => index));
      }
      return items;
    };
    expect((await play(thenAsk(loop))).data).toEqual([1, 2]);
  });

  test('a loop may wait outside its steps, and give each a time limit', async () => {
    const one = async ({ step, sleep }: any, index: number) => {
      await delay(1);
      return Promise.race([step('item', () => index), sleep(20)]);
    };
    const loop = async (context: any) => [await one(context, 1), await one(context, 2)];
    expect((await play(thenAsk(loop))).data).toEqual([1, 2]);
  });

  test('a step with a name of its own may be reached earlier, when a wait outside a step is over sooner', async () => {
    const pool = ({ step }: any, round: number) => {
      const first = step('first', () => 1);
      const opener = async () => (await delay(1), step('opened', () => 0));
      const second = async () => (await (round === 1 ? first : undefined), step('second', () => 2));
      return Promise.all([first, opener(), second()]);
    };
    expect((await play(thenAsk(pool))).data).toEqual([1, 0, 2]);
  });

  test('a step is recorded though a queue of callbacks starts it from one that has ended', async () => {
    let charges = 0;
    const queued = async ({ step }: any) => {
      const ended = latch();
      let second!: Promise<unknown>;
      await step('first', () => void (second = ended.then(() => step('charge', () => ++charges))));
      ended.open();
      return second;
    };
    const handler = async (context: any, round: number) => {
      if (round === 1) await queued(context);
      else await context.step('first', () => undefined).then(() => context.step('charge', () => ++charges));
      return confirm(context).then(() => charges);
    };
    expect((await play(handler)).data).toBe(1);
  });

  test('a step in a release runs in each round', async () => {
    let released = 0;
    const { rounds } = await play(thenAsk(({ onFinish, step }) => onFinish(() => step('free', () => released++))));
    expect([released, rounds]).toEqual([2, 2]);
  });

  test('a branch that is slow to replay is waited for', async () => {
    const { data } = await play((context, round) =>
      Promise.all([
        (async () => (round > 1 && (await delay(2200)), context.step('slow', () => round)))(),
        confirm(context).then(() => context.step('new', () => round)),
      ]),
    );
    expect(data).toEqual([1, 2]);
  });

  test.each<[string, (context: any) => Promise<unknown>, string]>([
    ['leaves out a step', confirm, 'left out what came before the question "sure"'],
    ['returns early', async () => 'done', 'left out the step "charge"'],
    ['renames a step', ({ step }) => step('pay', () => 1), 'the step "pay" in the place of the step "charge"'],
  ])('a replay that %s fails at once, and says where', async (_change, changed, detail) => {
    const first = thenAsk(({ step }) => step('charge', () => 1));
    const { error } = await play((context, round) => (round === 1 ? first(context, round) : changed(context)));
    expect(error).toMatchObject({ code: 'REPLAY_MISMATCH', detail: expect.stringContaining(detail) });
  });

  test('a replay that never reaches a parallel step ends with its time, and names the step', async () => {
    const handler = (context: any, round: number) =>
      Promise.all([round === 1 && context.step('charge', () => 1), confirm(context)]);
    const { error, rounds } = await play(handler, { requestSeconds: 4 }, 4);
    expect([error.code, rounds]).toEqual(['DEADLINE_EXCEEDED', 2]);
    expect(error.detail).toContain('the step "charge"');
  });

  test('a date is a date, and an error has its name and code, in every round', async () => {
    const seen: unknown[] = [];
    await play(
      thenAsk(async ({ step }) => {
        const due = await step('due', () => new Date(5));
        const { list } = await step('nested', () => ({ list: [{ at: new Date(6) }, new Date(NaN), '2026-01-01'] }));
        const fail = () => Promise.reject(Object.assign(new RangeError('Slow.'), { code: 'ETIMEDOUT' }));
        const { name, code } = await step('call', fail).catch((error: unknown) => error);
        seen.push([due.getTime(), list[0].at.getTime(), list[1].getTime(), list[2], name, code]);
      }),
    );
    expect(seen).toEqual(Array(2).fill([5, 6, NaN, '2026-01-01', 'RangeError', 'ETIMEDOUT']));
  });

  test('the other steps of a run that fails are aborted', async () => {
    let signal!: AbortSignal;
    await play((context) => {
      ({ signal } = context);
      const refuse = () => Promise.reject(new Error('No.'));
      return Promise.all([
        context.step('long', latch),
        context.step('bad', refuse).catch(() => Promise.reject(problems.conflict('No.'))),
      ]);
    });
    expect(signal.aborted).toBe(true);
  });

  test.each([
    [150, undefined],
    [251, 'RUN_LIMIT_EXCEEDED'],
  ])('%i long questions at once end with %s', async (length, code) => {
    const ask = (context: any, index: number) => context.ask.form('sure', { message: `${index}`.padEnd(3000, '?') });
    const all = (context: any) => Promise.all(Array.from({ length }, (_none, index) => ask(context, index)));
    const { data, error } = await play(all);
    expect([data?.length, error?.code]).toEqual([code ? undefined : length, code]);
  });
});

test('a circular result fails its step, which is not tried again', async () => {
  const circle: any = { tries: 0 };
  circle.self = circle;
  const run = (_input: unknown, { step }: any) => step('load', () => (circle.tries++, circle), { attempts: 3 });
  const client = await createRig(appOf({ it: { asks, run } })).connect();
  expect([envelopeOf(await client.call('it')).error.detail, circle.tries]).toEqual([
    expect.stringContaining('circular'),
    1,
  ]);
});

test('a long replay lets the heartbeat run', async () => {
  const puts = () => aws.table.requests.filter(({ action }) => action === 'PutItem').length;
  const renewals: number[] = [];
  async function run(_input: unknown, context: any) {
    const before = puts();
    for (let index = 0; index < 200; index++) {
      let replayed = true;
      await context.step('one', () => void (replayed = false));
      if (replayed) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
    renewals.push(puts() - before);
    return confirm(context);
  }
  const { connect, drain } = createRig(appOf({ it: { task: 'required', asks, run } }, { limits: { leaseSeconds: 1 } }));
  const client = await connect();
  const id = await client.start('it');
  await drain();
  await client.ask('update', id, { inputResponses: { sure: accept({}) } });
  await drain();
  await until(() => renewals.length > 1);
  expect([(await client.get(id)).status, renewals[1]! > 0]).toEqual(['completed', true]);
});
