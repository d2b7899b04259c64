import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { until } from '../support/scratch.js';
import { endings, problemOf, surfaces } from '../support/instances.js';
import { send } from '../surfaces/app.js';

const limited = (path: string, calls: number, perSeconds: number) =>
  defineOperation({
    description: 'Is limited.',
    access: 'authenticated',
    rest: `POST /${path}`,
    rateLimit: { calls, perSeconds },
    run: () => 'ran',
  });
const operations = { slow: limited('slow', 3, 3600), quick: limited('quick', 1, 1) };
const client = testClient(
  defineApp({ name: 'limits', version: '1', rpc: true, modules: [defineModule({ name: 'm', operations })] }),
);
afterAll(() => client.close());

test('the surfaces share one count, and the refusal says when to retry', async () => {
  const caller = client.as({ sub: 'ada' });
  for (const surface of surfaces) expect(await caller.call('m.slow', {}, { surface })).toBe('ran');
  const { status, headers, json } = await send(caller, 'POST /slow');
  expect([status, json.code, headers['retry-after']]).toEqual([429, 'RATE_LIMITED', String(json.retryAfterSeconds)]);
  expect(json.retryAfterSeconds).toBeGreaterThan(3400);
  expect(json.retryAfterSeconds).toBeLessThanOrEqual(3600);
  expect(json.detail).toBe(`The limit is 3 calls in 3600 s. Try again in ${json.retryAfterSeconds} s.`);
  expect(client.metrics.filter(({ name }) => name === 'mcp.rate.limited.count')).toEqual([
    { name: 'mcp.rate.limited.count', value: 1, dimensions: { tool_name: 'm_slow' } },
  ]);
});

test('the count is by person and operation, whatever the client', async () => {
  const call = (sub: string, clientId: string) => client.as({ sub, clientId }).call('m.slow');
  expect((await endings([...'abcde'].map((id) => call('bob', id)))).filter((end) => end === 'ok')).toHaveLength(3);
  expect(await endings([call('cy', 'a'), client.as({ sub: 'bob' }).call('m.quick')])).toEqual(['ok', 'ok']);
});

test('invalid input is not counted', async () => {
  const caller = client.as({ sub: 'dee' });
  for (let count = 0; count < 3; count++) await problemOf(caller.call('m.slow', { stray: 1 } as never));
  expect(await caller.call('m.slow')).toBe('ran');
});

test('refused calls do not keep the window from opening again', async () => {
  const next = async () => (await endings([client.as({ sub: 'eve' }).call('m.quick')]))[0];
  await until(async () => (await next()) === 'RATE_LIMITED');
  expect(await until(async () => (await next()) === 'ok')).toBe(true);
});
