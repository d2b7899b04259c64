import { appOf } from '../support/apps.js';
import { connect, envelopeOf, eras, modern, modernMeta, toolCall } from '../support/mcp.js';

const MiB = 1024 * 1024;
const secret = 'hunter2';
const output = {
  type: 'object',
  properties: { count: { type: 'number' } },
  required: ['count'],
  additionalProperties: false,
};
const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels);
const throwing = (thrown: unknown) => ({
  run: () => {
    throw thrown;
  },
});
const circular: any = { secret };
circular.self = circular;

const faulty = {
  error: throwing(new Error(secret)),
  text: throwing(secret),
  nothing: throwing(undefined),
  lookalike: throwing({ kind: 'conflict', slug: 'conflict', message: secret }),
  rejects: { run: () => Promise.reject(new TypeError(secret)) },
  circular: { run: () => circular },
  bigint: { run: () => ({ count: 1n }) },
  wrongType: { output, run: () => ({ count: secret }) },
  extraField: { output, run: () => ({ count: 1, password: secret }) },
  notANumber: { output, run: () => ({ count: NaN }) },
  noResult: { output, run: () => undefined },
};
const app = appOf({
  ...faulty,
  ping: { input: { type: 'object' }, run: () => ({ status: 'ok' }) },
  numbers: {
    input: {
      type: 'object',
      properties: { all: { type: 'array', items: { type: 'number' } } },
      additionalProperties: false,
    },
  },
  fill: { input: { type: 'object' }, run: ({ text, times }: any) => ({ text: text.repeat(times) }) },
});

describe.each(eras)('on %s', (version) => {
  const { call, post, logs } = connect(app, version);
  const rawCall = (input: string) => {
    const meta = version === modern ? `"_meta":${JSON.stringify(modernMeta)},` : '';
    const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{${meta}"name":"t_ping","arguments":${input}}}`;
    return post(body, { 'mcp-method': 'tools/call', 'mcp-name': 't_ping' });
  };

  afterEach(async () => expect((await call('t_ping')).envelope.data).toEqual({ status: 'ok' }));

  test.each(Object.keys(faulty))('the faulty handler "%s" is an internal error that tells nothing', async (key) => {
    const { status, body, envelope } = await call(`t_${key}`);
    expect([status, envelope.error.code, envelope.data]).toEqual([200, 'INTERNAL_ERROR', null]);
    expect(body).not.toMatch(/hunter2|\.ts:\d|circular|BigInt/);
    expect(logs.at(-1)).toMatchObject({
      level: 'error',
      problem: 'internal-error',
      error: { message: expect.any(String) },
    });
  });

  test("an exception's message and stack are logged, but nothing of a result that breaks its schema", async () => {
    await call('t_error');
    expect(logs.at(-1)?.error).toMatchObject({ message: secret, stack: expect.stringContaining('bad-input.test') });
    await call('t_wrongType');
    expect(JSON.stringify(logs.at(-1))).toContain('#/properties/count/type');
    expect(JSON.stringify(logs.at(-1))).not.toContain(secret);
  });

  test('a body over 4 MiB, counted in bytes, is a 413', async () => {
    expect((await call('t_ping', { text: 'x'.repeat(4 * MiB - 1000) })).envelope.success).toBe(true);
    const response = await call('t_ping', { text: 'é'.repeat(2 * MiB) });
    expect(response).toMatchObject({ status: 413, error: { message: expect.stringContaining('limits.requestBytes') } });
  });

  test('128 levels are read, and more are a 400', async () => {
    expect((await rawCall(`{"a":${nested(125)}}`)).envelope.success).toBe(true);
    expect((await call('t_ping', { a: `\\"${nested(500)}` })).envelope.success).toBe(true);
    for (const levels of [126, 1_000_000]) {
      const response = await rawCall(`{"a":${nested(levels)}}`);
      expect(response).toMatchObject({ status: 400, error: { message: expect.stringContaining('limits.nesting') } });
    }
  });

  test('nesting inside a string is not unpacked by repair', async () => {
    expect((await call('t_numbers', { all: nested(100_000) })).envelope.error.errors).toMatchObject([
      { pointer: '/all' },
    ]);
  });

  test('a whole number that parsing would round is refused', async () => {
    for (const [given, pointer] of [
      ['{"id":9007199254740993}', '/id'],
      ['{"a":[1,{"b":-12345678901234567891}],"c":99999999999999999991}', '/a/1/b'],
      ['{"a":1e999}', '/a'],
    ] as const) {
      expect((await rawCall(given)).envelope.error.errors).toEqual([
        { pointer, detail: expect.stringContaining('too many digits') },
      ]);
    }
    expect((await rawCall('{"a":1},"extra":{"ts":1798236208274123456}')).envelope.success).toBe(true);
    expect((await rawCall('{"id":9007199254740992,"ratio":0.12345678901234567890}')).envelope.success).toBe(true);
  });

  test('a flood of faults gives 20 short errors', async () => {
    const { envelope, body } = await call('t_numbers', { all: Array(100_000).fill(true), ['k'.repeat(100_000)]: 1 });
    expect(envelope.error.errors).toHaveLength(20);
    expect(envelope.error.detail).toContain('limits.validationErrors');
    expect(body.length).toBeLessThan(5000);
  });

  test('a result is measured as Lambda sees it: sent twice, and escaped', async () => {
    expect((await call('t_fill', { text: 'x', times: 3_000_000 })).envelope.success).toBe(true);
    for (const input of [
      { text: 'x', times: 3 * MiB },
      { text: '"', times: MiB * 0.75 },
      { text: '€', times: MiB },
    ]) {
      const { error } = (await call('t_fill', input)).envelope;
      expect(error).toMatchObject({
        code: 'RESULT_TOO_LARGE',
        detail: expect.stringContaining('limits.responseBytes'),
      });
    }
  });
});

test('the results of a batch share one response', async () => {
  const { post } = connect(app, '2025-03-26');
  const fill = (id: number, times: number) => toolCall('t_fill', { text: 'x', times }, id);
  const { json } = await post([fill(1, 4 * MiB), fill(2, 4 * MiB), fill(3, 1)]);
  expect(json.map((reply: any) => envelopeOf(reply).error?.code)).toEqual([undefined, 'RESULT_TOO_LARGE', undefined]);
});

test('each limit is a setting', async () => {
  const limits = { requestBytes: 1000, nesting: 5, batch: 2, validationErrors: 1, responseBytes: 2000 };
  const { call, post } = connect({ ...app, limits }, '2025-03-26');
  expect((await call('t_ping', { text: 'x'.repeat(1000) })).status).toBe(413);
  expect((await call('t_ping', { a: [[[]]] })).error.message).toContain('deeper than 5');
  expect((await post([{}, {}, {}])).error.message).toContain('the limit is 2');
  expect((await call('t_numbers', { all: [true, true] })).envelope.error.errors).toHaveLength(1);
  expect((await call('t_fill', { text: 'x', times: 2000 })).envelope.error.code).toBe('RESULT_TOO_LARGE');
});
