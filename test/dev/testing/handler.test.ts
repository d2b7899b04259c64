import { defineApp, defineModule, defineOperation, problems, type Middleware } from 'gatehouse-mcp';
import { lambdaHandler } from 'gatehouse-mcp/lambda';
import { testClient } from 'gatehouse-mcp/testing';

const seen: unknown[] = [];
const watch: Middleware = async (_call, next) => {
  const outcome = await next();
  if (outcome.kind === 'failed') seen.push({ status: outcome.problem.status, errors: outcome.problem.errors });
  return outcome;
};
const errors = [{ pointer: '/to', detail: 'Must be later.' }];
const open = { description: 'For a test.', access: 'authenticated' } as const;
const operations = {
  ping: defineOperation({ ...open, run: () => 'pong' }),
  invalid: defineOperation({ ...open, run: () => problems.validationFailed('Wrong.', { errors }) }),
  missing: defineOperation({ ...open, run: () => problems.notFound('Gone.') }),
};
const modules = [defineModule({ name: 'notes', operations, middleware: [watch] })];
const handler = lambdaHandler(defineApp({ name: 'notes', version: '1.0.0', modules }));

test('the test client serves the app of a handler, with its options', async () => {
  expect(await testClient(handler).as().call('notes.ping')).toBe('pong');
  const off = testClient(handler, { deployment: { modules: { notes: false } } });
  await expect(off.as().call('notes.ping')).rejects.toThrow('in a module that is on');
});

test('the test client refuses another function, and says what to pass', () => {
  expect(() => testClient((() => null) as never)).toThrow('Pass the app, or lambdaHandler(app).');
});

test("middleware and a test can read a problem's status and field errors", async () => {
  const caller = testClient(handler).as();
  await expect(caller.call('notes.invalid')).rejects.toMatchObject({ problem: { status: 400, errors } });
  await expect(caller.call('notes.missing')).rejects.toMatchObject({ problem: { status: 404 } });
  expect(seen).toEqual([
    { status: 400, errors },
    { status: 404, errors: [] },
  ]);
});
