import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineApp, defineModule, defineOperation, problems, type Context } from 'gatehouse-mcp';
import { lambdaHandler } from 'gatehouse-mcp/lambda';

const list = (items: object, more = {}) => ({ type: 'array', items, ...more });
const expression = { $ref: '#/$defs/expression' };
const operator = (name: string) => ({
  type: 'object',
  properties: { of: list(expression), operator: { const: name } },
  required: ['of', 'operator'],
});

const input = {
  type: 'object',
  properties: {
    text: { type: 'string' },
    count: { type: 'integer' },
    anything: {},
    numbers: list({ type: 'integer' }),
    rows: list({ type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] }),
    table: { type: 'object', additionalProperties: { type: 'integer' } },
    series: { type: 'object', additionalProperties: list({ anyOf: [{ type: 'null' }, { type: 'integer' }] }) },
    names: list({ type: 'string' }, { uniqueItems: true }),
    records: list({ type: 'object' }, { uniqueItems: true, maxItems: 1000 }),
    slug: { type: 'string', pattern: '[a-z]+$', maxLength: 100 },
    // Each branch looks at `of` before it finds that the operator is another's.
    expression,
  },
  additionalProperties: false,
  $defs: { expression: { oneOf: [{ type: 'boolean' }, operator('and'), operator('or')] } },
};

/** Logs the call's text, and gives it back with all that the handler knows of who sent it. */
function identify({ text }: any, { caller, correlationId, logger }: Context) {
  logger.info('handler', { text });
  return { text, subject: caller.subject, roles: caller.roles, correlationId };
}

const handlers: Record<string, (input: any, context: Context) => unknown> = {
  accept: () => 'accepted',
  echo: (given) => given,
  repeat: ({ text, count }) => text.repeat(count),
  report({ count }, context) {
    for (let done = 1; done <= count; done++) context.progress(done);
    return 'reported';
  },
  identify,
  guarded: identify,
  dawdle: (given, context) => sleep(given.count).then(() => identify(given, context)),
  refuse: ({ text }) => problems.notFound(`There is no ${text}.`),
  fail: ({ text }) => Promise.reject(new Error(`private ${text}`)),
  hang: () => new Promise(() => undefined),
  late: (given, context) => once(context.signal, 'abort').then(() => sleep(20).then(() => identify(given, context))),
  lateFail: ({ text }, { signal }) => once(signal, 'abort').then(() => Promise.reject(new Error(`private ${text}`))),
};

const operations = Object.entries(handlers).map(([key, run]) => [
  key,
  defineOperation<any, any, any, any, any, any, any>({
    description: 'For a stress test.',
    access: key === 'guarded' ? { roles: ['keeper'] } : 'authenticated',
    rest: `POST /${key}`,
    input,
    run,
  }),
]);

export const app = defineApp({
  name: 'stress',
  version: '1.0.0',
  rpc: true,
  limits: process.env.REQUEST_SECONDS ? { requestSeconds: Number(process.env.REQUEST_SECONDS) } : {},
  modules: [defineModule({ name: 'stress', operations: Object.fromEntries(operations) })],
});

export const handler = lambdaHandler(app);
