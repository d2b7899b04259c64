import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../../support/scratch.js';
import { accept } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';
import { aws, createRig, latch, skip } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';

const form = { type: 'object', properties: {} };
const asks = { ann: { form }, bob: { form } };
const ask = (context: any, name: string, message = '?') => context.ask.form(name, { message }).then(() => name);

async function begin(run: (context: any) => unknown, limits: object = {}, more: object = {}) {
  const definition = { task: 'required', asks, run: (_input: unknown, context: any) => run(context), ...more } as const;
  const rig = createRig(appOf({ it: definition }, { limits: { graceSeconds: 0.001, ...limits } }));
  const client = await rig.connect();
  const id = await client.start('it');
  const answer = (key: string) => client.ask('update', id, { inputResponses: { [key]: accept({}) } });
  const open = async () => Object.keys((await client.get(id)).inputRequests ?? {});
  const next = () => rig.deliver(aws.queued.splice(0));
  const result = async () => (await rig.drain(), (await client.ending(id)).data);
  return { ...rig, client, id, answer, open, next, result };
}

const twoQuestions = (context: any) => Promise.race([ask(context, 'ann'), ask(context, 'bob')]);

test('the first answer wins a race of two questions in a task', async () => {
  const { drain, answer, result } = await begin(twoQuestions);
  await drain();
  await answer('bob');
  expect(await result()).toBe('bob');
});

test('the first answer wins a race of two questions in a call', async () => {
  const client = await createRig(appOf({ it: { asks, run: (_input, context) => twoQuestions(context) } })).connect();
  const { requestState } = (await client.call('it')).result;
  const reply = await client.call('it', {}, { requestState, inputResponses: { bob: accept({}) } });
  expect(envelopeOf(reply).data).toBe('bob');
});

test('parallel branches that are answered one by one use no more rounds than the longest', async () => {
  const branch = async (context: any, index: number) => [
    await ask(context, 'ann'),
    await ask(context, 'bob', `${index}`),
  ];
  const all = (context: any) => Promise.all([0, 1, 2].map((index) => branch(context, index)));
  const { drain, answer, result } = await begin(all, { runRounds: 2 });
  for (const key of ['ann', 'bob', 'ann#2', 'bob#2', 'ann#3', 'bob#3']) await drain().then(() => answer(key));
  expect(await result()).toHaveLength(3);
});

test('a sleep that lost a race does not hold up a winner that waits outside a step', async () => {
  const { next, client, id } = await begin(
    async ({ step, sleep }) => {
      await Promise.race([step('quick', () => 1), sleep(3600)]);
      await delay(20);
      return step('then', () => 'done');
    },
    { graceSeconds: 60 },
  );
  await next();
  expect((await client.ending(id)).data).toBe('done');
});

test('nor does a question that was never answered', async () => {
  const { result } = await begin(
    async (context) => {
      await Promise.race([ask(context, 'ann'), context.sleep(60)]);
      await delay(20);
      return context.step('then', () => 'done');
    },
    { graceSeconds: 60 },
  );
  expect(await result()).toBe('done');
});

test('a question is shown while a step is at work, and an answer in time beats the sleep', async () => {
  const [long, begun] = [latch(), latch()];
  const puts = () => aws.table.requests.filter(({ action }) => action === 'PutItem').length;
  const { next, open, answer, result } = await begin(
    (context) =>
      Promise.all([
        Promise.race([ask(context, 'ann'), context.sleep(2).then(() => 'too late')]),
        context.step('long', () => (begun.open(), long)),
      ]),
    { leaseSeconds: 60 },
  );
  const round = next();
  await begun;
  // The clock stands still until the answer is in, so that it is in time on any machine.
  const [now, stoppedAt] = [Date.now, Date.now()];
  Date.now = () => stoppedAt;
  await until(async () => (await open()).includes('ann'));
  await answer('ann');
  const before = puts();
  Date.now = now;
  await until(() => puts() > before);
  long.open();
  await round;
  expect(await result()).toEqual(['ann', null]);
});

test('a step that is at work when the handler returns is aborted', async () => {
  let signal!: AbortSignal;
  const { result } = await begin((context) => {
    ({ signal } = context);
    return Promise.race([context.step('slow', latch), context.step('quick', () => 'quick')]);
  });
  expect([await result(), signal.aborted]).toEqual(['quick', true]);
});

test('a step that prepare leaves at work runs once', async () => {
  let runs = 0;
  const prepare = (_input: unknown, { step }: any) =>
    Promise.race([step('slow', () => (runs++, delay(100))), step('quick', () => 1)]);
  const { result } = await begin(({ step }) => step('work', () => 'done'), {}, { prepare });
  expect([await result(), runs]).toEqual(['done', 1]);
});

test('a client that loses reply after reply can go on with its handle', async () => {
  async function run(_input: unknown, context: any) {
    await ask(context, 'ann');
    const reminded = context.sleep(5).then(() => ask(context, 'ann', 'Still there?'));
    return Promise.race([ask(context, 'bob'), reminded]);
  }
  const first = (_input: unknown, context: any) => Promise.all([ask(context, 'bob', 'Beside'), run(_input, context)]);
  const client = await createRig(appOf({ it: { asks, run: first } }, { limits: { graceSeconds: 0.001 } })).connect();
  const { requestState } = (await client.call('it')).result;
  const repeat = async () =>
    (await client.call('it', {}, { requestState, inputResponses: { ann: accept({}) } })).result;
  const replies = [await repeat(), (skip(10), await repeat()), await repeat()];
  expect(replies.map((reply) => reply?.resultType)).toEqual(Array(3).fill('input_required'));
});
