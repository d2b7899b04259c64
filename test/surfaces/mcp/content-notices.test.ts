import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { revisions, mcpClient, type McpClient } from '../../support/mcp.js';

const work = defineOperation({
  description: 'Reports as it works.',
  access: 'authenticated',
  run(_input, context) {
    context.notify('debug', 'starting');
    context.progress(1, 3, 'One');
    for (const stale of [1, 0, NaN]) context.progress(stale, 3);
    context.notify('warning', { disk: 'low' });
    context.progress(3, 3);
    return 'done';
  },
});

const server = testClient(
  defineApp({
    name: 'jobs',
    version: '1',
    modules: [defineModule({ name: 'jobs', storage: true, operations: { work } })],
  }),
);
afterAll(() => server.close());

async function heard(client: McpClient, _meta?: object, headers?: Record<string, string>) {
  const { messages, result } = await client.send('tools/call', { name: 'jobs_work', _meta }, headers);
  expect(result.isError).toBe(false);
  return messages.slice(0, -1).map(({ method, params }) => [method, params]);
}

const warning = ['notifications/message', { level: 'warning', data: { disk: 'low' } }];

describe.each(revisions)('a client of %s', (revision) => {
  const client = mcpClient(server.as(), revision);

  test('that asked for nothing gets only the result', async () => expect(await heard(client)).toEqual([]));

  test.each(['token', 0])('gets progress that grows, under the token %j', async (progressToken) => {
    expect(await heard(client, { progressToken })).toEqual([
      ['notifications/progress', { progressToken, progress: 1, total: 3, message: 'One' }],
      ['notifications/progress', { progressToken, progress: 3, total: 3 }],
    ]);
  });

  test('that takes only JSON still gets its result', async () => {
    expect(await heard(client, { progressToken: 1 }, { accept: 'application/json' })).toEqual([]);
  });
});

test('on 2026 each request names the level that it wants', async () => {
  const client = mcpClient(server.as(), '2026-07-28');
  const at = (level: string) => heard(client, { 'io.modelcontextprotocol/logLevel': level });
  expect(await at('debug')).toEqual([['notifications/message', { level: 'debug', data: 'starting' }], warning]);
  expect(await at('warning')).toEqual([warning]);
  expect(await at('error')).toEqual([]);
});

test('on 2025 the level belongs to the session that set it', async () => {
  const [client, other] = [mcpClient(server.as(), '2025-11-25'), mcpClient(server.as(), '2025-11-25')];
  await Promise.all([client.open(), other.open()]);
  expect((await client.send('logging/setLevel', { level: 'loud' })).error.code).toBe(-32602);
  expect((await client.send('logging/setLevel', { level: 'info' })).result).toEqual({});
  expect(await heard(client)).toEqual([warning]);
  expect(await heard(other)).toEqual([]);
});
