import { once } from 'node:events';
import { defineApp, defineModule, problems, type Tracer } from '../../src/index.js';
import { until } from '../support/scratch.js';
import { appOf, operation } from '../support/apps.js';
import { aws, createRig, skip } from '../support/rig.js';
import { envelopeOf, eras } from '../support/mcp.js';

describe('a release can use storage', () => {
  async function deploy(task?: 'required') {
    const state: { reserved?: true; late?: Promise<unknown> } = {};
    async function reserve(_input: unknown, { storage, onFinish, signal }: any) {
      const seats = storage.collection('seats');
      await seats.put('7', true);
      onFinish(() => seats.delete('7'));
      state.reserved = true;
      await once(signal, 'abort');
      return (state.late = seats.put('8', true).catch(() => 'refused'));
    }
    const list = (_input: unknown, { storage }: any) => storage.collection('seats').list();
    const operations = { reserve: operation({ task, run: reserve }), list: operation({ run: list }) };
    const modules = [defineModule({ name: 't', storage: true, operations })];
    const rig = createRig(
      defineApp({ name: 'test', version: '1', modules, limits: { requestSeconds: 3, leaseSeconds: 1 } }),
    );
    const client = await rig.connect();
    const isEmpty = async () => envelopeOf(await client.call('list')).data.length === 0;
    return { ...rig, client, state, isEmpty };
  }

  test('after the deadline, when the handler cannot', async () => {
    const { client, state, isEmpty } = await deploy();
    expect(envelopeOf(await client.call('reserve')).error.code).toBe('DEADLINE_EXCEEDED');
    expect([await until(isEmpty), await state.late]).toEqual([true, 'refused']);
  });

  test('after a cancel', async () => {
    const { client, state, drain, isEmpty } = await deploy('required');
    const id = await client.start('reserve');
    const working = drain();
    await until(() => state.reserved);
    await client.ask('cancel', id);
    await working;
    expect([await isEmpty(), await state.late]).toEqual([true, 'refused']);
  });
});

describe.each(eras)('on %s', (era) => {
  const sdkError = { isError: true, content: [{ type: 'text', text: 'No stock' }] };

  test.each([
    ['an error', new Error('No stock'), { code: 'INTERNAL_ERROR' }],
    ["the official SDK's error result", sdkError, { code: 'BUSINESS_RULE', detail: 'No stock' }],
  ])('a handler that returns %s has failed', async (_what, returned, error) => {
    const client = await createRig(appOf({ it: { run: () => returned } })).connect(era);
    const reply = await client.send('tools/call', { name: 't_it' });
    expect([reply.result.isError, envelopeOf(reply).error]).toMatchObject([true, error]);
  });

  test('a result whose schema declares isError is data', async () => {
    const output = { type: 'object', properties: { isError: { type: 'boolean' } } };
    const client = await createRig(appOf({ it: { output, run: () => sdkError } })).connect(era);
    expect(envelopeOf(await client.send('tools/call', { name: 't_it' })).data).toEqual(sdkError);
  });
});

test('a problem with no detail fails its own task, and not the list', async () => {
  const { connect, drain } = createRig(appOf({ it: { task: 'required', run: () => (problems.notFound as any)() } }));
  const client = await connect('2025-11-25');
  await client.start('it');
  await drain();
  expect((await client.send('tasks/list')).result.tasks).toMatchObject([
    { status: 'failed', statusMessage: 'Not found.' },
  ]);
});

const broken = (): never => {
  throw new Error('The tracer is broken.');
};

test.each<[string, Tracer['span']]>([
  ['as its span starts', broken],
  ['while it annotates', (_name, work) => work(broken)],
  ['as its span ends', (_name, work) => work(() => undefined).then(broken)],
])('a tracer that throws %s costs no result', async (_when, span) => {
  const reported: unknown[] = [];
  const { error } = console;
  console.error = (line) => reported.push(line);
  let runs = 0;
  const telemetry = { span, log: () => undefined, measure: () => undefined };
  const client = await createRig(appOf({ it: { run: () => ++runs } }), { telemetry }).connect();
  const reply = await client.call('it').finally(() => (console.error = error));
  expect([envelopeOf(reply).data, runs, reported]).toEqual([1, 1, [expect.stringContaining('The tracer is broken.')]]);
});

test('a task whose worker dies after each step is never delivered often enough to be a dead letter', async () => {
  let stepsInInvocation = 0;
  async function run(_input: unknown, { step }: any) {
    for (let index = 0; index < 30; index++) await step('one', () => ++stepsInInvocation);
  }
  const { connect, deliver } = createRig(appOf({ it: { task: 'required', run } }));
  const client = await connect();
  const id = await client.start('it');
  aws.table.fault = () => (stepsInInvocation > 1 ? { status: 400, body: {} } : undefined);
  const deliveries = new Map<string, number>();
  for (let message; (message = aws.queued.shift()); stepsInInvocation = 0, skip(61)) {
    deliveries.set(message.messageId, (deliveries.get(message.messageId) ?? 0) + 1);
    if ((await deliver([message])).length > 0) aws.queued.push(message);
  }
  expect([(await client.get(id)).status, Math.max(...deliveries.values())]).toEqual(['completed', 4]);
});

test('a worker that lacks the operation puts the task back, for one that has it', async () => {
  const { connect, drain } = createRig(appOf({ it: { task: 'required', run: () => 'done' } }));
  const client = await connect();
  const id = await client.start('it');
  const older = createRig(appOf({ other: { task: 'required' } }));
  for (let tries = 0; tries < 10; tries++, skip(31)) await older.deliver(aws.queued.splice(0));
  await drain();
  expect((await client.ending(id)).data).toBe('done');
});

test('notify in a loop writes each message as JSON a bounded number of times, and the last ones arrive', async () => {
  const { stringify } = JSON;
  let written = 0;
  function run(_input: unknown, { notify }: any) {
    JSON.stringify = ((...given: [unknown]) =>
      ((text) => ((written += text?.length ?? 0), text))(stringify(...given))) as any;
    for (let index = 0; index < 5000; index++) notify('error', index);
    JSON.stringify = stringify;
  }
  const { connect, drain } = createRig(appOf({ it: { task: 'required', run } }));
  const client = await connect('2025-11-25');
  await client.send('logging/setLevel', { level: 'info' });
  const { eventId } = await client.ask('result', await client.start('it'));
  await drain();
  expect([written < 5000 * 200, (await client.poll(eventId!)).messages.at(-2).params.data]).toEqual([true, 4999]);
});
