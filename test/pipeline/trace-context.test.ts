import { testClient } from '../../src/dev/testing/index.js';
import { appOf } from '../support/apps.js';
import { connect, eras, message, modern, modernMeta } from '../support/mcp.js';

const [traceId, spanId] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
const traceparent = `00-${traceId}-${spanId}-01`;
const other = `00-${'1'.repeat(32)}-${'2'.repeat(16)}-01`;
const ids = { trace_id: traceId, parent_span_id: spanId };
const run = (_input: unknown, { logger }: any) => logger.info('working');
const app = appOf({ work: { run, rest: 'POST /work' } }, { rpc: true });

describe.each(eras)('on %s', (version) => {
  async function linesFor(meta: object, headers: Record<string, string>) {
    const { send, logs } = connect(app, version);
    const _meta = { ...(version === modern && modernMeta), ...meta };
    expect((await send('tools/call', { name: 't_work', _meta }, headers)).envelope.success).toBe(true);
    return logs;
  }

  test.each([
    ['_meta', { traceparent }, {}],
    ['the header', {}, { traceparent }],
    ['_meta, not the header,', { traceparent }, { traceparent: other }],
    ['the header, if _meta is malformed,', { traceparent: 7 }, { traceparent }],
    ['a later version', { traceparent: `01-${traceId}-${spanId}-01-more` }, {}],
  ])("%s gives the trace of the call's line and of the handler's", async (_name, meta, headers) => {
    expect(await linesFor(meta, headers)).toMatchObject([
      { message: 'working', ...ids },
      { message: 'call', ...ids },
    ]);
  });

  test.each([
    traceparent.toUpperCase(),
    `${traceparent}-more`,
    `${traceparent}\n`,
    `ff-${traceId}-${spanId}-01`,
    `00-${'0'.repeat(32)}-${spanId}-01`,
    `00-${traceId}-${'0'.repeat(16)}-01`,
    { traceparent },
  ])('%j is ignored', async (malformed) => {
    const lines = await linesFor({ traceparent: malformed }, {});
    expect(lines.map((line) => 'trace_id' in line)).toEqual([false, false]);
  });
});

test('JSON-RPC and REST read the header', async () => {
  const { http, logs } = connect(app);
  await http('POST', '/rpc', '{"jsonrpc":"2.0","id":1,"method":"t.work"}', { traceparent });
  await http('POST', '/work', undefined, { traceparent });
  expect(logs.filter(({ message }) => message === 'call')).toMatchObject([
    { surface: 'rpc', ...ids },
    { surface: 'rest', ...ids },
  ]);
});

test('each message of a batch has its own trace', async () => {
  const { post, logs } = connect(app, '2025-03-26');
  const work = (id: number, _meta?: object) => message('tools/call', { name: 't_work', _meta }, id);
  await post([work(1, { traceparent }), work(2)]);
  expect(logs.filter((line) => line.message === 'call').map((line) => line.trace_id)).toEqual([traceId, undefined]);
});

test('the worker keeps the trace of the request that started a task', async () => {
  const client = testClient(appOf({ work: { run, task: 'required', rest: 'POST /work' } }));
  try {
    const caller = client.as();
    const { headers } = await caller.request({ method: 'POST', url: '/work', headers: { traceparent } });
    const url = new URL(headers.location!, 'https://app.test').pathname;
    while (!client.logs.some(({ surface }) => surface === 'worker')) {
      await caller.request({ method: 'GET', url, headers: { traceparent: other } });
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    expect(client.logs.find(({ message }) => message === 'working')).toMatchObject(ids);
    expect(client.logs.find(({ surface }) => surface === 'worker')).toMatchObject(ids);
  } finally {
    await client.close();
  }
});
