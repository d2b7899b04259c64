import { problems } from '../../../src/index.js';
import { accept } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';
import { memoryTable } from '../../support/memory-table.js';
import { aws, createRig, skip, type Message } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';

const asks = { sure: { form: { type: 'object', properties: {} } } };
const confirm = (context: any) => context.ask.form('sure', { message: 'Sure?' });

async function begin(handler: (context: any) => unknown, era?: '2025-11-25') {
  const app = appOf({ it: { task: 'required', asks, run: (_input, context) => handler(context) } });
  const rig = createRig(app);
  const client = await rig.connect(era);
  const id = await client.start('it', {}, { _meta: { progressToken: 'p' } });
  return { ...rig, app, client, id, next: () => rig.deliver(aws.queued.splice(0, 1)) };
}

/** The seconds that `work` takes on the clock that the rig moves. */
async function secondsOf(work: () => Promise<unknown>) {
  const started = Date.now();
  await work();
  return (Date.now() - started) / 1000;
}

test('a sleeping task holds no worker, and another instance wakes it, through a chain of messages', async () => {
  const { app, client, id, next } = await begin((context) => context.sleep(3000).then(() => 'awake'));
  expect(await next()).toEqual([]);
  expect([(await client.get(id)).status, aws.queued.length]).toEqual(['working', 1]);
  expect(await secondsOf(() => createRig(app).drain())).toBeGreaterThan(2900);
  expect((await client.ending(id)).data).toBe('awake');
  expect(aws.sqs.requests.filter(({ action }) => action === 'SendMessage')).toHaveLength(5);
});

test('a message that comes early or twice neither wakes the task nor multiplies', async () => {
  let woke = 0;
  const { client, id, next, deliver, drain } = await begin((context) => context.sleep(600).then(() => ++woke));
  await next();
  const [early] = aws.queued.splice(0);
  for (const message of [early!, early!]) await deliver([message]);
  await deliver(aws.queued.splice(0, 1));
  await deliver(aws.queued.splice(0, 1));
  expect([woke, aws.queued.length]).toEqual([0, 1]);
  await drain();
  expect((await client.ending(id)).data).toBe(1);
});

test('a sleeping task is not taken for one that no worker wants, and is queued again if its message is lost', async () => {
  const { client, id, next, drain } = await begin((context) => context.sleep(12 * 3600));
  await next();
  aws.queued.length = 0;
  skip(12 * 3600 - 100);
  expect([(await client.get(id)).status, aws.queued]).toEqual(['working', []]);
  skip(500);
  await client.get(id);
  await drain();
  expect((await client.get(id)).status).toBe('completed');
});

test('a sleeping task is cancelled at once, and never goes on', async () => {
  let woke = false;
  const { client, id, next, drain } = await begin((context) => context.sleep(3600).then(() => (woke = true)));
  await next();
  await client.ask('cancel', id);
  expect([(await client.get(id)).status, await drain(), woke]).toEqual(['cancelled', 1, false]);
});

test("a sleep past the task's retention is an error that names the setting", async () => {
  const { client, id, drain } = await begin((context) => context.sleep(2 * 86_400));
  await drain();
  expect((await client.ending(id)).error.detail).toContain('task.retentionSeconds');
});

test('the shorter of two sleeps wins their race, even if the worker comes after both', async () => {
  const nap = (context: any, seconds: number) => context.sleep(seconds).then(() => seconds);
  const { client, id, next, drain } = await begin((context) => Promise.race([nap(context, 20), nap(context, 10)]));
  await next();
  skip(100);
  await drain();
  expect((await client.ending(id)).data).toBe(10);
});

test.each([
  [50, 'accept'],
  [70, 'too late'],
])('a question raced with a minute of sleep, and answered after %i s, gives "%s"', async (seconds, outcome) => {
  const { client, id, next, drain } = await begin((context) =>
    Promise.race([confirm(context).then(({ action }: any) => action), context.sleep(60).then(() => 'too late')]),
  );
  await next();
  skip(seconds);
  await client.ask('update', id, { inputResponses: { sure: accept({}) } });
  await drain();
  expect((await client.ending(id)).data).toBe(outcome);
});

test('an answer that comes while another branch is at work is kept, and costs that branch nothing', async () => {
  let reminders = 0;
  const remind = async () => (await client.ask('update', id, { inputResponses: { sure: accept({}) } }), ++reminders);
  const { client, id, drain } = await begin((context) =>
    Promise.all([confirm(context), context.sleep(60).then(() => context.step('remind', remind))]),
  );
  await drain();
  expect((await client.ending(id)).data).toMatchObject([{ action: 'accept' }, 1]);
});

test('a log message before a sleep is sent once', async () => {
  const { client, id, next, drain } = await begin(async (context) => {
    context.notify('error', 'Going to sleep.');
    await context.sleep(60);
    await confirm(context);
  }, '2025-11-25');
  await client.send('logging/setLevel', { level: 'info' });
  await next();
  await drain();
  const { messages } = await client.ask('result', id);
  expect(messages.filter(({ method }) => method === 'notifications/message')).toHaveLength(1);
});

// Every round replays all that came before it, so a whole day takes minutes.
const minutes = Number(process.env.GATEHOUSE_MINUTES ?? 120);

test(
  `an outside job is polled each minute, ${minutes} times`,
  async () => {
    let polls = 0;
    async function run(_input: unknown, { step, sleep }: any) {
      while ((await step('poll', () => ++polls)) < minutes) await sleep(60);
      return polls;
    }
    const [table, queue] = [memoryTable(), [] as Message[]];
    const send = async (body: string) => void queue.push({ messageId: `${polls}`, body });
    const { connect, deliver } = createRig(
      appOf({ it: { task: { mode: 'required', retentionSeconds: 100_000 }, run } }),
      {
        table: async () => table,
        queue: async () => ({ send, hold: async () => undefined }),
      },
    );
    const client = await connect();
    const id = await client.start('it');
    let invocations = 0;
    for (; queue.length > 0; skip(60)) invocations += 1 + (await deliver(queue.splice(0))).length;
    expect([(await client.ending(id)).data, invocations]).toEqual([minutes, minutes]);
  },
  minutes * 1000,
);

describe('a step with attempts', () => {
  const failure = Object.assign(new Error('Down.'), { code: 'ECONNRESET' });

  test('is tried again after growing pauses, in which the task holds no worker', async () => {
    const times: number[] = [];
    const work = () => (times.push(Date.now()) < 7 ? Promise.reject(failure) : 'paid');
    const { client, id, drain } = await begin(({ step }) => step('charge', work, { attempts: 9 }));
    expect(await drain()).toBe(6);
    expect([(await client.ending(id)).data, times.length]).toEqual(['paid', 7]);
    for (const [index, time] of times.slice(1).entries())
      expect(time - times[index]!).toBeGreaterThanOrEqual(500 * 2 ** index);
  });

  test.each([
    ['throws its last error', failure, 3, 'ECONNRESET'],
    ['does not try a problem again', problems.conflict('Paid already.'), 1, 'conflict'],
  ])('%s', async (_what, thrown, expected, code) => {
    let tries = 0;
    const work = () => (tries++, Promise.reject(thrown));
    const { client, id, drain } = await begin(({ step }) =>
      step('charge', work, { attempts: 3 }).catch((error: any) => error.code ?? error.slug),
    );
    await drain();
    expect([(await client.ending(id)).data, tries]).toEqual([code, expected]);
  });
});

describe.each([
  ['a plain call', {}],
  ['a call that can ask', { asks }],
] as const)('in %s', (_kind, definition) => {
  async function call(handler: (context: any) => unknown) {
    const rig = createRig(appOf({ it: { ...definition, run: (_input, context) => handler(context) } }));
    const client = await rig.connect('2026-07-28', {}, {});
    return { ...envelopeOf(await client.call('it')), logs: rig.logs };
  }

  test('a short sleep waits, and touches no table', async () => {
    const { data } = await call(({ sleep }) => secondsOf(() => sleep(0.05)));
    expect([data >= 0.049, aws.table.requests]).toEqual([true, []]);
  });

  test('a sleep that does not fit the request says so', async () => {
    const { error } = await call(({ sleep }) => sleep(60));
    expect(error).toMatchObject({ code: 'RUN_LIMIT_EXCEEDED', detail: expect.stringMatching(/sleep of 60 s.*task/) });
  });

  test('a step is tried again, and its error stands once no pause fits', async () => {
    let tries = 0;
    const work = () => (++tries === 2 && skip(27), Promise.reject(new Error(`Try ${tries}.`)));
    const { data } = await call(({ step }) =>
      step('flaky', work, { attempts: 5 }).catch(({ message }: Error) => message),
    );
    expect(data).toBe('Try 2.');
  });

  test.each([
    ['context.sleep was given 60', ({ sleep }: any) => sleep('60')],
    ['attempts is 0', ({ step }: any) => step('never', () => 1, { attempts: 0 })],
  ])('the log says "%s"', async (message, handler) => {
    expect((await call(handler)).logs.at(-1).error.message).toContain(message);
  });
});
