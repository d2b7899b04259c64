import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { storageServices } from '../../../src/aws/services.js';
import { limitsOf } from '../../../src/core/limits.js';
import { dummyCredentials } from '../../../src/dev/local/lambda/environment.js';
import { createResources, type Resources } from '../../../src/dev/local/resources/resources.js';
import { removeScratch, scratch, until } from '../../support/scratch.js';

const started: Resources[] = [];
afterAll(() => Promise.all(started.map((resources) => resources.close())).then(removeScratch));

const nothing = { table: false, queue: false, secretKey: false, page: false };
const never = new Promise<never>(() => {});
const place = { group: 'acme' };
const failure = ({ messageId }: any) => ({ batchItemFailures: [{ itemIdentifier: messageId }] });
const delivery = ({ messageId, receiptHandle: receipt, body, eventSourceARN }: any) => ({
  messageId,
  receipt,
  body,
  source: eventSourceARN.split(':').at(-1),
});

/** The stand-ins, reached through the function's own adapters. */
async function start(worker: (record: any, queue: any) => unknown, directory?: string) {
  const records: any[] = [];
  const failures: unknown[] = [];
  const resources = createResources({
    directory,
    retryMs: 1,
    onFailure: (error) => failures.push(error),
    async invoke(event) {
      records.push(JSON.parse(event).Records[0]);
      return JSON.stringify((await worker(records.at(-1), queue)) ?? null);
    },
  });
  started.push(resources);
  const needs = { ...nothing, queue: true, secretKey: true };
  const environment = { ...dummyCredentials, ...(await resources.provide({ needs, limits: limitsOf() })) };
  const services = storageServices(environment);
  const { signal } = new AbortController();
  const queue = await services.queue!(signal);
  resources.deliver();
  return { resources, records, failures, queue, secret: () => services.secretKey!(signal) };
}

test('an app that needs nothing gets nothing', async () => {
  const resources = createResources({ invoke: () => never, onFailure: () => {} });
  expect(await resources.provide({ needs: nothing, limits: limitsOf() })).toEqual({});
});

test('a message comes again after a crash and after a batch item failure, until it is acknowledged', async () => {
  const directory = scratch();
  const { queue, records, failures } = await start((record) => {
    if (records.length === 1) throw new Error('crash');
    return records.length === 2 ? failure(record) : { batchItemFailures: [] };
  }, directory);
  await queue.send('hello', 0, place);
  await until(() => readdirSync(join(directory, 'queue')).length === 0);
  expect(records.map(({ body, attributes }) => body + attributes.ApproximateReceiveCount)).toEqual([
    'hello1',
    'hello2',
    'hello3',
  ]);
  expect(new Set(records.map(({ messageId }) => messageId)).size).toBe(1);
  expect(failures).toEqual([new Error('crash')]);
});

test('a held message stays hidden, and comes again when the hold ends, even while its worker runs', async () => {
  const { queue, records } = await start(async (record, queue) => {
    if (record.body === 'held') return queue.hold(delivery(record), 600).then(() => failure(record));
    return record.attributes.ApproximateReceiveCount === '1'
      ? queue.hold(delivery(record), 1).then(() => never)
      : never;
  });
  await queue.send('held', 0, place);
  await queue.send('lapsing', 0, place);
  await until(() => records.length === 3);
  expect(records.map(({ body }) => body)).toEqual(['held', 'lapsing', 'lapsing']);
});

test('a message that always fails becomes a dead letter', async () => {
  const directory = scratch();
  const { queue, records, failures } = await start(failure, directory);
  await queue.send('poison', 0, place);
  expect(await until(() => failures[0])).toMatch(/dead letter after 20 deliveries/);
  expect(records).toHaveLength(20);
  expect(readdirSync(join(directory, 'dead-letters'))).toEqual([`${records[0].messageId}.json`]);
  expect(readdirSync(join(directory, 'queue'))).toEqual([]);
});

test('a message in hand and the secret are on disk without an orderly stop', async () => {
  const directory = scratch();
  const before = await start(() => never, directory);
  await before.queue.send('unfinished', 0, place);
  const { messageId } = await until(() => before.records[0]);
  const after = await start(() => undefined, directory);
  expect(await until(() => after.records[0])).toMatchObject({ messageId, body: 'unfinished' });
  expect(await after.secret()).toBe(await before.secret());
  expect(await (await start(() => undefined)).secret()).not.toBe(await before.secret());
});

test("a message about events that an earlier release left in the tasks' queue is delivered, and held there", async () => {
  const directory = scratch();
  mkdirSync(join(directory, 'queue'));
  const left = { id: 'left', body: '{"events":"log"}', sentAt: 0, receives: 0 };
  writeFileSync(join(directory, 'queue/left.json'), JSON.stringify(left));
  const { queue, records } = await start(() => never, directory);
  await queue.send('new', 0, { ...place, isWebhook: true });
  await until(() => records.length === 2);
  expect(records.map(delivery)).toMatchObject([
    { body: left.body, source: 'gatehouse-tasks' },
    { body: 'new', source: 'gatehouse-webhooks' },
  ]);
  for (const record of records) await queue.hold(delivery(record), 600);
});

test('what SQS would refuse is refused', async () => {
  const { queue } = await start(() => undefined);
  await expect(queue.send('', 0, place)).rejects.toThrow(/InvalidParameterValue/);
  await expect(queue.hold({ messageId: 'm', receipt: 'r', body: '' }, 50_000)).rejects.toThrow(/InvalidParameterValue/);
});
