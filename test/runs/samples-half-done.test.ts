import { readFileSync } from 'node:fs';
import { createAwsClient } from '../../src/aws/client/client.js';
import { dynamoDb } from '../../src/aws/dynamodb.js';
import { accept } from '../support/questions.js';
import { aws, createRig, skip } from '../support/rig.js';
import { envelopeOf } from '../support/mcp.js';
import { app, steps } from './samples-half-done-app.js';

// Commit 2d2671c wrote this file, as docs/contributing/stored-format.md tells. Never rewrite it.
const { writtenAt, requestState, polled, tasks, messages, items } = JSON.parse(
  readFileSync('test/runs/samples/format-1-half-done.json', 'utf8'),
);
const key = (name: string) => ({ 'idempotency-key': name });
const inputResponses = { name: accept({ name: 'Ada' }) };

const table = (action: string, input: object): Promise<any> =>
  createAwsClient(
    dynamoDb,
    aws.direct,
    AbortSignal.timeout(60_000),
  )(action, { TableName: aws.direct.GATEHOUSE_TABLE, ...input });

async function stored(id: string) {
  const { pk, sk } = items.find((item: any) => item.sk.S === `run#${id}`);
  return (await table('GetItem', { Key: { pk, sk }, ConsistentRead: true })).Item;
}

async function begin(era?: '2025-11-25') {
  for (const Item of items) await table('PutItem', { Item });
  steps.ran.length = 0;
  skip((writtenAt - Date.now()) / 1000);
  const rig = createRig(app);
  const client = await rig.connect(era, { sub: 'ada' });
  async function completePage(id: string) {
    const { url } = (await client.get(id)).inputRequests.key.params;
    await client.call('page', { ticket: new URL(url).searchParams.get('ticket') });
  }
  return { ...rig, client, completePage };
}

test('a 2026 call that waits for a form ends with its answer, and its key gives that outcome', async () => {
  const { client } = await begin();
  const answered = await client.call('form', {}, { requestState, inputResponses }, key('modern'));
  const repeated = await client.call('form', {}, {}, key('modern'));
  for (const reply of [answered, repeated]) expect(envelopeOf(reply).data).toEqual(['before', 'Ada', 'after']);
  expect(steps.ran).toEqual(['after']);
});

test('a 2025 call that waits for a form ends with its answer, and its key gives that outcome', async () => {
  const { client } = await begin('2025-11-25');
  await client.respond(polled.questionId, { result: inputResponses.name });
  const answered = await client.poll(polled.eventId);
  const repeated = await client.send('tools/call', { name: 't_form', arguments: {} }, key('legacy'));
  for (const reply of [answered, repeated]) expect(envelopeOf(reply).data).toEqual(['before', 'Ada', 'after']);
  expect(steps.ran).toEqual(['after']);
});

test('a task that waits for a page and a form is found by its key, and ends with their answers', async () => {
  const { client, drain, completePage } = await begin();
  expect(await client.start('asking', {}, {}, key('asking'))).toBe(tasks.asking);
  await completePage(tasks.asking);
  await client.ask('update', tasks.asking, { inputResponses });
  await drain();
  expect((await client.ending(tasks.asking)).data).toEqual(['before', 'sealed words', 'Ada', 'after']);
  expect(steps.ran).toEqual(['after']);
});

test.each([
  ['whose worker died among parallel steps', 'died', ['late', 5000, 'stalled', 'next', 'after'], ['stalled', 'after']],
  ['that was handed over', 'handed', ['slow', 'after'], ['after']],
  ['with a recorded error', 'erred', ['RangeError', 'Too far.', 'slow', 'after'], ['after']],
])('a task %s is finished by its queue message, and no recorded step runs again', async (_what, name, data, ran) => {
  const { client, drain } = await begin();
  aws.queued.push(...messages[name]);
  await drain();
  expect((await client.ending(tasks[name])).data).toEqual(data);
  expect(await client.start(name, {}, {}, key(name))).toBe(tasks[name]);
  await drain();
  expect([steps.ran, (await stored(tasks[name])).format]).toEqual([ran, { N: '3' }]);
});

test('a run that was flagged but not closed is cancelled, and its first reader erases its sealed answer', async () => {
  const { client } = await begin();
  const before = await stored(tasks.flagged);
  const [sealed] = Object.values<string>(JSON.parse(before.data.S).sealed);
  expect([before.flagged, sealed]).toEqual([{ BOOL: true }, expect.any(String)]);
  expect((await client.get(tasks.flagged)).status).toBe('cancelled');
  expect(JSON.stringify(await stored(tasks.flagged))).not.toContain(sealed);
});

test('once a run is written again, a cancel erases its sealed answer though every write after the flag fails', async () => {
  const { client, completePage } = await begin();
  await completePage(tasks.asking);
  const [sealed] = Object.values<string>(JSON.parse((await stored(tasks.asking)).sealed.S));
  aws.table.fault = ({ action }) =>
    action === 'PutItem' ? { status: 400, body: { __type: 'AccessDenied' } } : undefined;
  await client.ask('cancel', tasks.asking);
  expect(JSON.stringify(await stored(tasks.asking))).not.toContain(sealed);
  expect((await client.get(tasks.asking)).status).toBe('cancelled');
});
