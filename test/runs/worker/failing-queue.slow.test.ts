import { accept } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';
import type { Fault } from '../../support/fault-proxy.js';
import { aws, createRig, skip, taskIdOf } from '../../support/rig.js';

const ran: string[] = [];
const refusal: Fault = { status: 403, body: { __type: 'AccessDenied' } };
const asks = { sure: { form: { type: 'object', properties: { sure: { type: 'boolean' } } } } };
const ask = (_input: unknown, context: any) => context.ask.form('sure', { message: 'Sure?' });

async function run(_input: unknown, { step }: any) {
  for (const name of ['one', 'two']) await step(name, () => (ran.push(name), skip(610)));
  return 'done';
}

const definitions = {
  work: { task: 'required', idempotent: true, run },
  inside: { task: 'required', asks, run: ask },
  before: { task: 'required', idempotent: true, asks, prepare: ask, run },
} as const;

async function begin(era?: '2025-11-25', requestSeconds?: number, claims?: object) {
  ran.length = 0;
  const rig = createRig(appOf(definitions, { limits: { leaseSeconds: 60, requestSeconds } }));
  const client = await rig.connect(era, claims);
  const call = (key = 'work', more = {}) => client.call(key, {}, more, { 'idempotency-key': 'k' });
  async function expectDoneOnce(id: string | undefined) {
    await rig.drain();
    expect([(await client.ending(id!)).data, ran]).toEqual(['done', ['one', 'two']]);
  }
  return { ...rig, client, call, expectDoneOnce };
}

test.each(['throttle', 'fail', 'reset', 'stall', 'drop-reply'] as const)(
  'a passing %s of SQS is not noticed, at the start or at a hand-over',
  async (fault) => {
    const { call, expectDoneOnce } = await begin();
    let sends = 0;
    aws.sqs.fault = ({ action }) => (action === 'SendMessage' && [1, 3].includes(++sends) ? fault : undefined);
    await expectDoneOnce(taskIdOf(await call()));
    expect(sends).toBeGreaterThanOrEqual(4);
  },
);

test.each([
  ['refuses', refusal],
  ['throttles', 'throttle'],
  ['drops each reply', 'drop-reply'],
] as const)('while SQS %s no task is acknowledged or runs, and the key stays usable', async (_what, fault) => {
  const { client, call, drain, expectDoneOnce } = await begin('2025-11-25');
  aws.sqs.fault = () => fault;
  expect((await call()).error.data.code).toBe('INTERNAL_ERROR');
  aws.sqs.next();
  await drain();
  expect([(await client.send('tasks/list')).result.tasks, ran]).toEqual([[], []]);
  await expectDoneOnce(taskIdOf(await call()));
});

test('a task whose message arrived is acknowledged, though no reply from SQS did', async () => {
  const { client, deliver } = await begin();
  aws.sqs.fault = async () => {
    if (aws.queued.length === 0) return 'drop-reply';
    aws.sqs.next();
    await deliver(aws.queued.splice(0));
    return refusal;
  };
  expect((await client.get(await client.start('inside'))).status).toBe('input_required');
});

test('when SQS stalls past the deadline the outcome is unknown, and a repeat finds the one task', async () => {
  const hurried = await begin('2025-11-25', 2, { sub: 'patient' });
  const { client, call, expectDoneOnce } = await begin('2025-11-25', undefined, { sub: 'patient' });
  aws.sqs.fault = () => 'stall';
  expect((await hurried.call()).error.data.status).toBeGreaterThanOrEqual(500);
  aws.sqs.next();
  await expectDoneOnce(taskIdOf(await call()));
  expect((await client.send('tasks/list')).result.tasks).toHaveLength(1);
});

test('when the table stores a task but its reply is lost for good, a repeat finds the one task', async () => {
  const { client, call, expectDoneOnce } = await begin('2025-11-25');
  aws.table.fault = ({ body }) => (body.includes('"run#') ? 'drop-reply' : undefined);
  expect((await call()).error.data.code).toBe('INTERNAL_ERROR');
  aws.table.next();
  await expectDoneOnce(taskIdOf(await call()));
  expect((await client.send('tasks/list')).result.tasks).toHaveLength(1);
});

test('a task that SQS refuses after prepare does not use up its key', async () => {
  const { call, expectDoneOnce } = await begin();
  const start = async () =>
    call('before', { requestState: (await call('before')).result.requestState, inputResponses: { sure: accept({}) } });
  aws.sqs.fault = () => refusal;
  expect(taskIdOf(await start())).toBeUndefined();
  aws.sqs.next();
  await expectDoneOnce(taskIdOf(await start()));
});

test('a hand-over that SQS refuses is made by the next delivery', async () => {
  const { call, deliver, logs, expectDoneOnce } = await begin();
  const id = taskIdOf(await call());
  aws.sqs.fault = () => refusal;
  expect([await deliver(aws.queued), ran]).toEqual([[aws.queued[0]!.messageId], ['one']]);
  expect(logs).toContainEqual(expect.objectContaining({ message: 'message not held' }));
  aws.sqs.next();
  await expectDoneOnce(id);
});

test('an answer is kept though SQS refuses, and sending it again wakes the worker', async () => {
  const { client, drain } = await begin();
  const id = await client.start('inside');
  await drain();
  const update = (sure: boolean) => client.ask('update', id, { inputResponses: { sure: accept({ sure }) } });
  aws.sqs.next(refusal);
  expect((await update(true)).error.code).toBe(-32603);
  await update(false);
  await drain();
  expect((await client.ending(id)).data).toEqual(accept({ sure: true }));
});

test('a waiting task can be read and cancelled while SQS refuses', async () => {
  const { client } = await begin();
  const id = await client.start('work');
  aws.sqs.fault = () => refusal;
  skip(1201);
  expect((await client.get(id)).status).toBe('working');
  await client.ask('cancel', id);
  expect([(await client.get(id)).status, aws.sqs.requests.length]).toEqual(['cancelled', 2]);
});
