import { defineApp, defineModule, problems, type Middleware } from '../../src/index.js';
import { appOf, operation } from '../support/apps.js';
import { connect, modern } from '../support/mcp.js';

const input = { type: 'object', properties: { size: { type: 'integer', default: 1 } } };
const output = { type: 'object', properties: { size: { type: 'integer' } }, required: ['size'] };
const events: string[] = [];
const boom = () => Promise.reject(new Error('Boom.'));
const noting =
  (name: string): Middleware =>
  async (_call, next) => {
    events.push(name);
    const outcome = await next();
    events.push(`${name} ${outcome.kind}`);
    return outcome;
  };
const callOne = (definition: Parameters<typeof operation>[0], given?: unknown) =>
  connect(appOf({ one: { input, ...definition } })).call('t_one', given);

beforeEach(() => (events.length = 0));

describe('the order of the pipeline', () => {
  const one = operation({
    access: { roles: ['staff'] },
    input,
    check: () => void events.push('check'),
    middleware: [noting('operation')],
    run: (_input, context) => {
      context.onFinish(() => events.push('release'));
      events.push('run');
    },
  });
  const modules = [defineModule({ name: 't', operations: { one }, middleware: [noting('module')] })];
  const app = defineApp({ name: 'test', version: '1', modules, middleware: [noting('app')] });
  const staff = connect(app, modern, { roles: ['staff'] });

  test('is check, middleware from the app inwards, run, and release', async () => {
    await staff.call('t_one');
    expect(events).toEqual([
      'check',
      'app',
      'module',
      'operation',
      'run',
      'operation ok',
      'module ok',
      'app ok',
      'release',
    ]);
  });

  test("runs none of the author's code for invalid input", async () => {
    expect((await staff.call('t_one', { size: 'big' })).envelope.error.code).toBe('VALIDATION_FAILED');
    expect(events).toEqual([]);
  });

  test('tells a denied caller nothing about their input', async () => {
    const { envelope, body } = await connect(app).call('t_one', { size: 'big' });
    expect([envelope.error.code, events]).toEqual(['FORBIDDEN', []]);
    expect(body).not.toContain('size');
  });
});

describe('check', () => {
  test("sees the validated input, and its errors look like the schema's", async () => {
    const check = ({ size }: any) => (size % 2 ? [{ pointer: '/size', detail: `${size} is odd.` }] : []);
    expect((await callOne({ check })).envelope.error).toMatchObject({
      code: 'VALIDATION_FAILED',
      detail: 'The input is invalid. /size: 1 is odd.',
      errors: [{ pointer: '/size', detail: '1 is odd.' }],
    });
    expect((await callOne({ check }, { size: '2' })).envelope.data).toEqual({ size: 2 });
  });

  test.each([
    [() => problems.notFound('No such size.'), 'NOT_FOUND'],
    [() => Promise.reject(problems.conflict('Taken.')), 'CONFLICT'],
    [boom, 'INTERNAL_ERROR'],
    [() => false as never, 'INTERNAL_ERROR'],
    [() => ({ pointer: '/size', detail: 'Not in a list.' }) as never, 'INTERNAL_ERROR'],
  ])('stops the call with anything but a list or nothing (%#)', async (check, code) => {
    const { envelope } = await callOne({ check, run: () => events.push('run') });
    expect([envelope.error?.code, events]).toEqual([code, []]);
  });
});

describe('middleware', () => {
  test('is given the name, the validated input and the context, and can answer by itself', async () => {
    const answer: Middleware = ({ name, input, context }) => ({
      kind: 'ok',
      data: [name, input, context.caller.subject],
    });
    expect((await callOne({ middleware: [answer], run: boom })).envelope.data).toEqual([
      't.one',
      { size: 1 },
      'test-user',
    ]);
  });

  test('sees an exception as an outcome, and can turn it into a problem', async () => {
    const translate: Middleware = async (_call, next) => {
      const outcome = await next();
      return outcome.kind === 'failed' && outcome.exception instanceof Error ? problems.conflict('Busy.') : outcome;
    };
    expect((await callOne({ middleware: [translate], run: boom })).envelope.error.code).toBe('CONFLICT');
  });

  test.each<[string, Middleware]>([
    ['throws', boom],
    ['forgets to return', async (_call, next) => void (await next()) as never],
    ['returns bare data', () => ({ kind: 'cat', size: 1 }) as never],
    ['returns a failure with no problem', () => ({ kind: 'failed' }) as never],
    ['makes up a question', () => ({ kind: 'needs-input' })],
    ['breaks the output schema', () => ({ kind: 'ok', data: {} })],
    ['calls next twice', (_call, next) => next().then(next)],
  ])('that %s is an internal error', async (_name, middleware) => {
    const run = () => ({ size: events.push('run') });
    expect((await callOne({ middleware: [middleware], output, run })).envelope.error.code).toBe('INTERNAL_ERROR');
    expect(events.length).toBeLessThan(2);
  });
});

describe('onFinish', () => {
  test.each([
    [() => ({ size: 1 }), undefined],
    [() => problems.notFound('Gone.'), 'NOT_FOUND'],
    [boom, 'INTERNAL_ERROR'],
    [() => ({}), 'INTERNAL_ERROR'],
  ])('releases last to first before the answer, past one that fails (%#)', async (end, code) => {
    const { envelope } = await callOne({
      output,
      run: (_input, context) => {
        context.onFinish(() => events.push('first'));
        context.onFinish(boom);
        context.onFinish(() => new Promise((done) => setTimeout(done, 5)).then(() => events.push('last')));
        return end();
      },
    });
    expect([envelope.error?.code, events]).toEqual([code, ['last', 'first']]);
  });

  test('releases what a check opened, when the check refuses', async () => {
    await callOne({
      check: (_input, context) => {
        context.onFinish(() => events.push('released'));
        return [{ pointer: '', detail: 'No.' }];
      },
    });
    expect(events).toEqual(['released']);
  });
});

test("each call has its own context, whose log lines carry the call's ids", async () => {
  const contexts = new Set();
  const run = (_input: unknown, context: any) => {
    contexts.add(context);
    context.logger.info('working', { step: 1, correlation_id: 'made-up' });
  };
  const { call, logs } = connect(appOf({ one: { run } }));
  await Promise.all(['a', 'b'].map((id) => call('t_one', {}, { 'x-correlation-id': id })));
  expect(contexts.size).toBe(2);
  expect(logs.filter(({ message }) => message === 'working')).toMatchObject(
    ['a', 'b'].map((id) => ({ step: 1, correlation_id: id, operation: 't.one', request_id: '1' })),
  );
});

test('the output schema judges the JSON of a result, and leaves the original alone', async () => {
  const stored = Object.freeze({ at: new Date(0), absent: undefined });
  const properties = { at: { type: 'string', format: 'date-time' }, size: { type: 'integer', default: 1 } };
  const { envelope } = await callOne({
    output: { type: 'object', properties, additionalProperties: false },
    run: () => stored,
  });
  expect(envelope.data).toEqual({ at: '1970-01-01T00:00:00.000Z', size: 1 });
});

test('a Set in a result is sent as a list, and a Map as an object', async () => {
  const totals = new Map([['eur', new Set([1, 2])]]);
  const { envelope } = await callOne({ run: () => ({ totals, byObject: new Map([[{ id: 1 }, 2]]), none: {} }) });
  expect(envelope.data).toEqual({ totals: { eur: [1, 2] }, byObject: [[{ id: 1 }, 2]], none: {} });
});
