import { defineApp, defineModule, defineOperation, problems } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { until } from '../support/scratch.js';
import { problemOf } from '../support/instances.js';
import { send } from './app.js';
import { message } from '../support/mcp.js';

let waiting = 0;
const task = (where: { surfaces?: readonly 'rpc'[]; rest?: `POST /${string}` }) =>
  defineOperation({
    description: 'Ends as it is told.',
    access: 'authenticated',
    task: 'required',
    idempotent: true,
    input: { type: 'object', properties: { as: { enum: ['done', 'problem', 'never'] } }, required: ['as'] },
    ...where,
    async run({ as }, context) {
      context.progress(1, 2, 'Halfway.');
      if (as === 'never') {
        waiting++;
        await until(() => context.signal.aborted);
        waiting--;
      }
      return as === 'problem' ? problems.conflict('As asked.') : { as };
    },
  });
const ask = defineOperation({
  description: 'Asks a question.',
  access: 'authenticated',
  rest: 'POST /ask',
  asks: { sure: { form: { type: 'object', properties: { sure: { type: 'boolean' } } } } },
  run: (_input, context) => context.ask.form('sure', { message: 'Sure?' }),
});
const operations = {
  both: task({ rest: 'POST /both' }),
  method: task({ surfaces: ['rpc'] }),
  route: task({ surfaces: [], rest: 'POST /route' }),
  ask,
};
const client = testClient(
  defineApp({
    name: 'tasks',
    version: '1',
    rpc: true,
    modules: [defineModule({ name: 'm', operations })],
  }),
);
const caller = client.as();
const rpc = async (method: string, params: object, who = caller) =>
  (await send(who, 'POST /rpc', message(method, params))).json;
const ended = (location: string) =>
  until(async () => {
    const { json } = await send(caller, `GET ${location}`);
    return json.status !== 'working' && json;
  });
afterEach(() => until(() => waiting === 0));
afterAll(() => client.close());

test('REST answers 202 with where to poll, and JSON-RPC sees the same task', async () => {
  const { status, headers, json } = await send(caller, 'POST /both', { as: 'done' });
  expect([status, headers.location]).toEqual([202, `/_tasks/${json.taskId}`]);
  const finished = await ended(headers.location!);
  const time = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(finished).toMatchObject({ status: 'completed', result: { as: 'done' }, createdAt: time, expiresAt: time });
  expect((await rpc('rpc.tasks.get', { taskId: json.taskId })).result).toEqual(finished);
});

test('a task that ends in a problem has failed', async () => {
  const { taskId } = (await rpc('m.both', { as: 'problem' })).result;
  expect(await ended(`/_tasks/${taskId}`)).toMatchObject({
    status: 'failed',
    error: { code: 'CONFLICT', status: 409 },
  });
});

test('invalid input starts no task', async () => {
  expect((await send(caller, 'POST /both', {})).status).toBe(400);
  expect((await rpc('m.both', {})).error.code).toBe(-32602);
});

test('a repeat with the same key gets the same task', async () => {
  const start = async () => (await send(caller, 'POST /both', { as: 'done' }, { 'idempotency-key': 'k' })).json.taskId;
  const taskId = await start();
  expect(await start()).toBe(taskId);
  await ended(`/_tasks/${taskId}`);
  expect(await start()).toBe(taskId);
});

test.each([
  ['REST', (taskId: string) => send(caller, `DELETE /_tasks/${taskId}`)],
  ['JSON-RPC', (taskId: string) => rpc('rpc.tasks.cancel', { taskId })],
])('%s shows progress and cancels', async (_surface, cancel) => {
  const { taskId } = (await send(caller, 'POST /both', { as: 'never' })).json;
  const progress = await until(async () => (await send(caller, `GET /_tasks/${taskId}`)).json.progress);
  expect(progress).toEqual({ progress: 1, total: 2, message: 'Halfway.' });
  await cancel(taskId);
  expect((await ended(`/_tasks/${taskId}`)).status).toBe('cancelled');
});

test("another caller's task, or one of another surface, does not exist and cannot be cancelled", async () => {
  const ofRest = (await send(caller, 'POST /route', { as: 'never' })).json.taskId;
  const ofRpc = (await rpc('m.method', { as: 'never' })).result.taskId;
  await until(() => waiting === 2);
  const other = client.as({ sub: 'other' });
  for (const [taskId, who] of [
    [ofRpc, caller],
    [ofRest, other],
    ['none', caller],
    ['x'.repeat(3000), caller],
  ])
    for (const method of ['GET', 'DELETE']) expect((await send(who, `${method} /_tasks/${taskId}`)).status).toBe(404);
  for (const [taskId, who] of [
    [ofRest, caller],
    [ofRpc, other],
    ['', caller],
    ['\ud800', caller],
  ])
    for (const method of ['rpc.tasks.get', 'rpc.tasks.cancel'])
      expect((await rpc(method, { taskId }, who)).error.code).toBe(-32001);
  expect((await send(caller, `GET /_tasks/${ofRest}`)).json.status).toBe('working');
  expect((await rpc('rpc.tasks.get', { taskId: ofRpc })).result.status).toBe('working');
  await Promise.all([send(caller, `DELETE /_tasks/${ofRest}`), rpc('rpc.tasks.cancel', { taskId: ofRpc })]);
});

test('a missing taskId is named', async () => {
  expect((await rpc('rpc.tasks.get', {})).error).toMatchObject({
    code: -32602,
    data: { errors: [{ pointer: '/taskId' }] },
  });
});

test.each(['rpc', 'rest'] as const)('a question on %s is a problem that says what is needed', async (surface) => {
  expect(await problemOf(caller.call('m.ask', {}, { surface }))).toMatchObject({
    code: 'CAPABILITY_REQUIRED',
    status: 422,
  });
});
