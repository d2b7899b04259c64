import { content, defineProblem, problems } from '../../../src/index.js';
import { appOf } from '../../support/apps.js';
import { connect, eras, modern } from '../../support/mcp.js';

const nameTaken = defineProblem({
  slug: 'name-taken',
  kind: 'conflict',
  title: 'Name taken',
  recovery: 'Choose another.',
});
const output = { type: 'object', properties: { status: { type: 'string' } }, required: ['status'] };
const image = { type: 'image', data: 'AAAA', mimeType: 'image/png' } as const;
const taken = () => nameTaken('Acme is in use.', { instance: 'clients://1' });
const operations = {
  ok: { output, run: () => ({ status: 'ok' }) },
  list: { output: { type: 'array', items: { type: 'number' } }, run: () => [1, 2] },
  text: { run: () => 'plain' },
  nothing: { run: () => undefined },
  image: { run: () => content([image]) },
  both: { output, run: () => content([image], { status: 'ok' }) },
  returned: { output, run: taken },
  thrown: { run: () => Promise.reject(taken()) },
};
const problem = {
  type: 'urn:problem:name-taken',
  title: 'Name taken',
  status: 409,
  detail: 'Acme is in use.',
  instance: 'clients://1',
  code: 'NAME_TAKEN',
  recovery: 'Choose another.',
  requestId: '1',
};

describe.each(eras)('on %s', (version) => {
  const { call, logs } = connect(appOf(operations), version);

  test('the text and structuredContent each hold the whole answer', async () => {
    const { result, envelope, headers } = await call('t_ok');
    expect(result).toMatchObject({ isError: false, structuredContent: { status: 'ok' }, content: [{ type: 'text' }] });
    expect(envelope).toEqual({
      success: true,
      data: { status: 'ok' },
      error: null,
      metadata: {
        requestId: '1',
        correlationId: headers['x-correlation-id'],
        timestamp: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/),
        durationMs: expect.any(Number),
        serverName: 'test',
        serverVersion: '1.2.3',
      },
    });
  });

  test.each(['t_returned', 't_thrown'])('the problem of %s is in the text alone', async (name) => {
    const { status, result, envelope } = await call(name);
    expect([status, result.isError, result.structuredContent]).toEqual([200, true, undefined]);
    expect(envelope).toEqual({ success: false, data: null, error: problem, metadata: expect.any(Object) });
  });

  test('a result that is no object is structured only where the revision allows it', async () => {
    const { result, envelope } = await call('t_list');
    expect([envelope.data, result.structuredContent]).toEqual([[1, 2], version === modern ? [1, 2] : undefined]);
    expect((await call('t_nothing')).envelope).toMatchObject({ success: true, data: null });
  });

  test('content blocks are sent as they are, after any data', async () => {
    expect((await call('t_image')).result.content).toEqual([image]);
    expect((await call('t_both')).result).toMatchObject({
      content: [{ type: 'text' }, image],
      structuredContent: { status: 'ok' },
    });
  });

  test('a short, printable correlation id is kept, and any other replaced', async () => {
    const { envelope, headers } = await call('t_ok', {}, { 'x-correlation-id': 'order 7' });
    expect([envelope.metadata.correlationId, headers['x-correlation-id'], logs.at(-1)?.correlation_id]).toEqual(
      Array(3).fill('order 7'),
    );
    for (const id of ['x'.repeat(129), 'a\u001bb', 'é', '']) {
      expect((await call('t_ok', {}, { 'x-correlation-id': id })).headers['x-correlation-id']).toMatch(
        /^[\da-f-]{36}$/,
      );
    }
  });

  test('resultText "bare" leaves only the data or the problem', async () => {
    const { call } = connect(appOf(operations, { resultText: 'bare' }), version);
    expect((await call('t_ok')).result).toMatchObject({
      content: [{ text: '{"status":"ok"}' }],
      structuredContent: { status: 'ok' },
    });
    expect((await call('t_text')).result.content[0].text).toBe('plain');
    expect((await call('t_returned')).envelope).toEqual(problem);
  });

  test('includeErrorDetails structures the error, so a 2025 client is told no output schema', async () => {
    const { call, send } = connect(appOf(operations, { includeErrorDetails: true }), version);
    expect((await call('t_returned')).result.structuredContent).toEqual({
      code: -32002,
      message: problem.detail,
      data: problem,
    });
    expect((await send('tools/list')).result.tools[0].outputSchema).toEqual(version === modern ? output : undefined);
  });
});

test('2025-03-26 has no structuredContent', async () => {
  expect((await connect(appOf(operations), '2025-03-26').call('t_ok')).result).not.toHaveProperty('structuredContent');
});

test.each([
  ['validationFailed', 'validation-failed', 400, -32602],
  ['unauthorized', 'unauthorized', 401, -32005],
  ['forbidden', 'forbidden', 403, -32003],
  ['notFound', 'not-found', 404, -32001],
  ['conflict', 'conflict', 409, -32002],
  ['businessRule', 'business-rule', 422, -32004],
  ['rateLimited', 'rate-limited', 429, -32006],
] as const)('problems.%s is a tool result, never a JSON-RPC error', async (name, slug, status, code) => {
  const settings = { includeErrorDetails: true, problemTypeBase: 'https://docs.test/problems/' };
  const response = await connect(appOf({ fail: { run: () => problems[name]('No.') } }, settings)).call('t_fail');
  expect([response.status, response.error]).toEqual([200, undefined]);
  expect(response.result.structuredContent).toMatchObject({
    code,
    data: { type: `https://docs.test/problems/${slug}`, status },
  });
});
