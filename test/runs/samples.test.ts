import { readFileSync } from 'node:fs';
import { createAwsClient } from '../../src/aws/client/client.js';
import { dynamoDb } from '../../src/aws/dynamodb.js';
import { accept } from '../support/questions.js';
import { aws, createRig, skip } from '../support/rig.js';
import { envelopeOf } from '../support/mcp.js';
import { app, ran } from './samples-app.js';

// Deployed tables hold items like these. Never rewrite the file: a new format gets a new one beside it.
const text = readFileSync('test/runs/samples/format-1.json', 'utf8');
const { writtenAt, session, polled, tasks, message, items } = JSON.parse(text);
const key = { 'idempotency-key': 'k' };

beforeAll(async () => {
  const call = createAwsClient(dynamoDb, aws.direct, AbortSignal.timeout(60_000));
  for (const Item of items) await call('PutItem', { TableName: aws.direct.GATEHOUSE_TABLE, Item });
});

async function begin(era?: '2025-11-25') {
  ran.length = 0;
  skip((writtenAt - Date.now()) / 1000);
  const rig = createRig(app);
  return { ...rig, client: await rig.connect(era, { sub: 'ada' }) };
}

test('the samples are of format 1', () => {
  expect(new Set(items.map((item: any) => Number(item.format.N)))).toEqual(new Set([1]));
});

test('a quota that is used up refuses the next call', async () => {
  expect(envelopeOf(await (await begin()).client.call('limited')).error.code).toBe('RATE_LIMITED');
});

test('an idempotency key gives its outcome, from its item or from chunks', async () => {
  const { client } = await begin();
  const repeat = async (name: string) => envelopeOf(await client.call(name, {}, {}, key)).data;
  expect([await repeat('small'), await repeat('large'), ran]).toEqual([{ number: 7 }, 'long '.repeat(1000), []]);
});

test("a session's level filters log messages", async () => {
  const { client } = await begin('2025-11-25');
  const { messages } = await client.send('tools/call', { name: 't_chatty' }, { 'mcp-session-id': session });
  expect(messages.slice(0, -1).map(({ params }) => params.data)).toEqual(['loud']);
});

test("a collection's item is read", async () => {
  expect(envelopeOf(await (await begin()).client.call('read')).data).toMatchObject({ value: { text: 'kept' } });
});

test('a waiting run goes on from its journal segment and its sealed answer, which is then erased', async () => {
  const { client, drain } = await begin();
  expect(text).not.toContain('sealed words');
  expect((await client.get(tasks.waiting)).inputRequests).toMatchObject({ name: { params: { message: 'Name?' } } });
  await client.ask('update', tasks.waiting, { inputResponses: { name: accept({ name: 'Ada' }) } });
  await drain();
  expect([(await client.ending(tasks.waiting)).data, ran]).toEqual([
    ['waiting', 'ada', 5000, 'sealed words', 'Ada'],
    [],
  ]);
  const last = aws.table.requests.findLast(({ action }) => action === 'PutItem')!;
  expect([last.input.Item.sealed, JSON.parse(last.input.Item.data.S).sealed]).toEqual([undefined, undefined]);
});

test('a task that has ended gives its result, and its key finds it', async () => {
  const { client } = await begin();
  expect((await client.ending(tasks.ended)).data).toEqual({ text: 'ended' });
  expect(await client.start('job', { text: 'ended' }, {}, key)).toBe(tasks.ended);
});

test('a waiting request is cancelled by its id, and its event id still polls', async () => {
  const { client } = await begin('2025-11-25');
  const body = JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
  await client.request({ method: 'POST', url: '/mcp', headers: { 'mcp-session-id': session }, body });
  expect(envelopeOf(await client.poll(polled)).error.code).toBe('CANCELLED');
});

test('a queue message brings its task to the worker', async () => {
  const { client, deliver } = await begin();
  expect(await deliver([{ messageId: 'sample', body: message }])).toEqual([]);
  expect((await client.ending(tasks.queued)).data).toEqual({ text: 'queued' });
});
