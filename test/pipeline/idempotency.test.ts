import { randomUUID } from 'node:crypto';
import { jest } from '@jest/globals';
import { defineApp, defineModule, defineOperation, problems } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { until } from '../support/scratch.js';
import { skipToNextTimer, stopClock } from '../support/clock.js';
import { endings, problemOf, surfaces } from '../support/instances.js';
import { message } from '../support/mcp.js';
import { send } from '../surfaces/app.js';

let runs = 0;
let act: () => unknown;
let key: string;

const write = (path: string) =>
  defineOperation({
    description: 'Counts its runs.',
    access: 'authenticated',
    rest: `POST /${path}`,
    idempotent: true,
    input: {
      type: 'object',
      properties: { a: { type: 'integer' }, b: { type: 'integer' } },
      additionalProperties: false,
    },
    run: async () => {
      const run = ++runs;
      return (await act()) ?? run;
    },
  });
const app = defineApp({
  name: 'writes',
  version: '1',
  rpc: true,
  modules: [defineModule({ name: 'm', operations: { write: write('write'), other: write('other') } })],
});
const client = testClient(app);
const caller = client.as();
const call = (input = {}, who = caller) => who.call('m.write', input, { idempotencyKey: key });

beforeEach(() => void ([runs, act, key] = [0, () => undefined, randomUUID()]));
afterEach(() => jest.useRealTimers());
afterAll(() => client.close());

test('a repeat gets the first result on every surface, whatever the order of the members', async () => {
  expect(await call({ a: 1, b: 2 })).toBe(1);
  for (const surface of surfaces)
    expect(await caller.call('m.write', { b: 2, a: 1 }, { surface, idempotencyKey: key })).toBe(1);
});

test('the key may be in the header, quoted or not, in _meta, or among the arguments', async () => {
  const tool = async (params: object) =>
    JSON.parse(
      (await send(caller, 'POST /mcp', message('tools/call', { name: 'm_write', ...params }))).json.result.content[0]
        .text,
    ).data;
  expect(await call()).toBe(1);
  expect((await send(caller, 'POST /write', {}, { 'Idempotency-Key': `"${key}"` })).json).toBe(1);
  expect(await tool({ _meta: { idempotencyKey: key } })).toBe(1);
  expect(await tool({ arguments: { idempotencyKey: key } })).toBe(1);
  expect((await caller.listTools())[0]).toHaveProperty('inputSchema.properties.idempotencyKey');
});

test('without a key every call runs', async () => {
  expect([await caller.call('m.write', {}), await caller.call('m.write', {})]).toEqual([1, 2]);
});

test('a key belongs to one caller, client and operation', async () => {
  await call();
  expect(await call({}, client.as({ sub: 'other' }))).toBe(2);
  expect(await call({}, client.as({ clientId: 'other' }))).toBe(3);
  expect(await caller.call('m.other', {}, { idempotencyKey: key })).toBe(4);
});

test('the same key with other input is a business-rule problem', async () => {
  await call({ a: 1 });
  expect(await problemOf(call({ a: 2 }))).toMatchObject({ code: 'BUSINESS_RULE', status: 422 });
  expect(await call({ a: 1 })).toBe(1);
});

test('a repeat while the first is in flight is a conflict', async () => {
  let finish!: () => void;
  act = () => new Promise<void>((resolve) => (finish = resolve));
  const first = call();
  await until(() => finish);
  expect(await send(caller, 'POST /write', {}, { 'idempotency-key': key })).toMatchObject({
    status: 409,
    headers: { 'retry-after': '1' },
  });
  finish();
  expect([await first, await call()]).toEqual([1, 1]);
});

test('a problem that would come again is kept', async () => {
  act = () => problems.notFound('Gone.');
  await problemOf(call());
  act = () => undefined;
  expect(await problemOf(call())).toMatchObject({ code: 'NOT_FOUND', detail: 'Gone.' });
});

test.each([
  ['INTERNAL_ERROR', () => Promise.reject(new Error('down'))],
  ['RATE_LIMITED', () => problems.rateLimited('Busy.')],
])('after %s a retry runs at once', async (code, failure) => {
  act = failure;
  expect(await problemOf(call())).toMatchObject({ code });
  act = () => undefined;
  expect([await call(), await call()]).toEqual([2, 2]);
});

test('invalid input does not use the key up', async () => {
  await problemOf(call({ a: 0.5 }));
  expect(await call({ a: 1 })).toBe(1);
});

test('after a deadline a retry runs, and the late first call does not replace its result', async () => {
  // The local table needs real timers to start.
  await caller.call('m.other', {}, { idempotencyKey: key });
  runs = 0;
  let finish!: () => void;
  act = () => new Promise<void>((resolve) => ((finish = resolve), skipToNextTimer()));
  stopClock();
  expect(await problemOf(call())).toMatchObject({ code: 'DEADLINE_EXCEEDED' });
  act = () => undefined;
  expect(await call()).toBe(2);
  finish();
  await until(() => client.logs.some((line) => line.message === 'idempotency key not updated'));
  expect(await call()).toBe(2);
});

test('a key is free again once it has expired', async () => {
  const forgetful = testClient(defineApp({ ...app, limits: { idempotencySeconds: 0.2 } }));
  await call({ a: 1 }, forgetful.as());
  await until(async () => (await endings([call({ a: 2 }, forgetful.as())]))[0] === 'ok');
  expect(runs).toBe(2);
  await forgetful.close();
});

test('a result far larger than an item is kept whole', async () => {
  const large = 'é🙂'.repeat(150_001);
  act = () => large;
  await call();
  expect([(await call()) === large, runs]).toEqual([true, 1]);
});

test.each(surfaces)('an overlong key on %s names the field', async (surface) => {
  const sized = (length: number) => caller.call('m.write', {}, { surface, idempotencyKey: key.padEnd(length, 'k') });
  expect((await problemOf(sized(256))).errors).toEqual([
    { pointer: '/idempotencyKey', detail: expect.stringMatching(/Idempotency-Key.*255/) },
  ]);
  expect(await sized(255)).toBe(1);
});

test('two different keys are refused', async () => {
  const problem = await problemOf(call({ idempotencyKey: 'another' }));
  expect([problem.detail, runs]).toEqual([expect.stringContaining('different idempotency keys'), 0]);
});

test.each([36, 255])('a batch with a key of %i characters runs each message once', async (length) => {
  const batch = async () => {
    const headers = { 'idempotency-key': key.padEnd(length, 'k') };
    const { json } = await send(caller, 'POST /rpc', [message('m.write'), message('m.write', {}, 2)], headers);
    return json.map(({ result }: any) => result);
  };
  expect([await batch(), await batch()]).toEqual([
    [1, 2],
    [1, 2],
  ]);
});
