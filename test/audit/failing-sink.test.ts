import { jest } from '@jest/globals';
import type { AuditSink } from '../../src/index.js';
import { testClient } from '../../src/dev/testing/index.js';
import { appOf } from '../support/apps.js';
import { skipToNextTimer, stopClock } from '../support/clock.js';
import { briefly, createTrail } from './trail.js';

afterEach(() => jest.useRealTimers());

function clientWith(sink: AuditSink, idempotent = false) {
  const ran: string[] = [];
  const read = {
    annotations: { readOnlyHint: true },
    rest: 'GET /read',
    run: () => ({ count: ran.push('read') }),
  } as const;
  const write = { idempotent, rest: 'POST /write', run: () => ({ count: ran.push('write') }) } as const;
  const client = testClient(appOf({ read, write }, { rpc: true, audit: { sink } }));
  return { ran, client, caller: client.as() };
}

const unavailable = { problem: { code: 'AUDIT_UNAVAILABLE', status: 500 } };

test.each(['mcp', 'rpc', 'rest'] as const)('on %s, a sink that fails stops a write and not a read', async (surface) => {
  const trail = createTrail();
  const { ran, client, caller } = clientWith(trail.sink, true);
  const options = { surface, idempotencyKey: 'first' };
  trail.isDown = true;
  await expect(caller.call('t.write', {}, options)).rejects.toMatchObject(unavailable);
  expect(await caller.call('t.read', {}, { surface })).toEqual({ count: 1 });
  expect(client.audit).toEqual([]);
  const lost = client.logs.filter(({ message }) => message === 'audit record not written');
  expect(briefly(lost.map(({ record }): any => record)).filter((one) => one.startsWith('t.'))).toEqual([
    't.write started',
    't.write failed',
    't.read done',
  ]);
  expect(client.metrics.filter(({ name }) => name === 'mcp.audit.failures.count')).toHaveLength(lost.length);

  // The refusal has not used up the key.
  trail.isDown = false;
  await caller.call('t.write', {}, options);
  expect(ran).toEqual(['read', 'write']);
  await client.close();
});

test('the first record is stored before the handler runs, and the second before the response leaves', async () => {
  const { ran, caller } = clientWith(async (records) => {
    await new Promise(setImmediate);
    ran.push(...records.map(({ status_code }) => status_code));
  });
  await caller.call('t.write', {}, { surface: 'rest' });
  expect(ran).toEqual(['started', 'write', 'done']);
});

test('a write whose second record fails still gives its result', async () => {
  const { caller } = clientWith(([record]) => {
    if (record!.status_code !== 'started') throw new Error('The sink is down.');
    return Promise.resolve();
  });
  expect(await caller.call('t.write', {}, { surface: 'rest' })).toEqual({ count: 1 });
});

test('a sink that never answers stops a write and not a read', async () => {
  stopClock();
  const { ran, caller } = clientWith(() => new Promise(skipToNextTimer));
  await expect(caller.call('t.write', {}, { surface: 'rest' })).rejects.toMatchObject(unavailable);
  await caller.call('t.read', {}, { surface: 'rest' });
  expect(ran).toEqual(['read']);
});
