import { jest } from '@jest/globals';
import { defineApp, defineModule, defineOperation } from '../../../src/index.js';
import { CallError, testClient } from '../../../src/dev/testing/index.js';
import { app } from './app.js';

const client = testClient(app);
const bare = testClient(defineApp({ ...app, resultText: 'bare', roleClaims: ['org.roles'] }));
const reader = client.as({ roles: ['reader'] });
afterAll(() => Promise.all([client.close(), bare.close()]));

const problemOf = (call: Promise<unknown>) =>
  call.then(
    (data) => ({ unexpected: data }),
    (error) => (error instanceof CallError ? error.problem : Promise.reject(error)),
  );

describe.each([
  ['MCP', client, 'mcp'],
  ['MCP with bare results', bare, 'mcp'],
  ['JSON-RPC', client, 'rpc'],
  ['REST', client, 'rest'],
] as const)('on %s', (_name, client, surface) => {
  const reader = client.as({ roles: ['reader'] });
  const on = { surface };

  test('a call gives the data', async () => {
    expect(await reader.call('notes.read', { id: 'é /%', size: 2 }, on)).toEqual({ id: 'é /%', size: 2 });
    expect(client.logs.at(-1)).toMatchObject({ level: 'info', message: 'call', operation: 'notes.read', surface });
    expect(await reader.call('notes.nothing', {}, on)).toBeNull();
    expect(await reader.call('notes.draw', {}, on)).toEqual({ content: [{ type: 'text', text: '42' }] });
  });

  test('a problem rejects', async () => {
    expect(await problemOf(reader.call('notes.read', { id: 'gone' }, on))).toMatchObject({
      code: 'NOT_FOUND',
      status: 404,
    });
    expect(await problemOf(reader.call('notes.read', { id: 'a', size: 0.5 }, on))).toMatchObject({
      errors: [{ pointer: '/size' }],
    });
  });

  test.each([
    [{}, 'reader'],
    [{ roles: ['not reader'] }, 'reader'],
    [{ roles: ['reader'], scopes: [] }, 'notes:read'],
  ])('the caller %j is denied', async (identity, missing) => {
    const problem = await problemOf(client.as(identity).call('notes.read', { id: 'a' }, on));
    expect(problem).toMatchObject({ status: 403, detail: expect.stringContaining(missing) });
  });

  test('an idempotency key gives the first result', async () => {
    const first = await reader.call('notes.make', {}, { ...on, idempotencyKey: surface });
    expect(await reader.call('notes.make', {}, { ...on, idempotencyKey: surface })).toBe(first);
    expect(await reader.call('notes.make', {}, on)).toBe(Number(first) + 1);
  });

  test('a task is followed to its end', async () => {
    expect(await reader.call('notes.copy', { id: 'a' }, on)).toEqual({ id: 'a2' });
    expect(await problemOf(reader.call('notes.copy', { id: 'gone' }, on))).toMatchObject({ code: 'NOT_FOUND' });
  });
});

test('the identity reaches the handler, on the one surface that has the operation', async () => {
  const identity = { sub: 'ada', clientId: 'cli', roles: ['a b'], scopes: ['x'], claims: { tenant: { id: 7 } } };
  expect(await client.as(identity).call('notes.caller')).toMatchObject({
    subject: 'ada',
    clientId: 'cli',
    roles: ['a b'],
    scopes: ['mcp:tools', 'x'],
    claims: { tenant: { id: 7 } },
  });
  await expect(reader.call('notes.caller', {}, { surface: 'mcp' })).rejects.toThrow(
    'notes.caller is not served on mcp',
  );
});

test('an exception is the cause of the rejection, and is recorded but not printed', async () => {
  const printed = [jest.spyOn(process.stdout, 'write'), jest.spyOn(console, 'log'), jest.spyOn(console, 'error')];
  await expect(reader.call('notes.crash')).rejects.toMatchObject({
    problem: { code: 'INTERNAL_ERROR' },
    cause: { message: 'out of ink' },
  });
  for (const spy of printed) expect(spy).not.toHaveBeenCalled();
  jest.restoreAllMocks();
  const dimensions = { tool_name: 'notes_crash', success: 'false' };
  expect(client.metrics).toContainEqual({ name: 'mcp.tools.call.count', value: 1, dimensions });
});

describe('questions', () => {
  const confirm = { action: 'accept', content: { sure: true } } as const;

  test('are answered by name', async () => {
    const roots = [{ uri: 'file:///notes' }];
    const answers = { confirm, summary: 'Short.', folders: { roots } };
    expect(await reader.call('notes.interview', {}, { answers })).toEqual({
      confirm,
      summary: 'Short.',
      folders: roots,
    });
  });

  test('can be answered by a function, each time, and inside a task', async () => {
    const answers = {
      confirm: ({ message }: any) => (message === 'One?' ? confirm : ({ action: 'decline' } as const)),
    };
    expect(await reader.call('notes.confirmTwice', {}, { answers })).toEqual({ actions: ['accept', 'decline'] });
  });

  test('without an answer fail the call', async () => {
    await expect(reader.call('notes.interview', {}, { answers: { confirm } })).rejects.toThrow(
      'The handler asked "summary"',
    );
    expect(await problemOf(reader.call('notes.interview'))).toMatchObject({ code: 'CAPABILITY_REQUIRED' });
  });
});

test('lists tools, reads resources, gets prompts and sends raw requests', async () => {
  expect((await reader.listTools()).map(({ name }) => name)).toContain('notes_read');
  expect((await client.as().listTools()).map(({ name }) => name)).not.toContain('notes_read');
  expect(await reader.readResource('notes://7')).toMatchObject([{ uri: 'notes://7', text: 'Note 7' }]);
  expect(await problemOf(reader.readResource('other://7'))).toMatchObject({ code: 'NOT_FOUND' });
  expect(await reader.getPrompt('notes_greet')).toEqual([{ role: 'user', content: { type: 'text', text: 'Hello.' } }]);
  expect(await reader.request({ method: 'GET', url: '/notes/a' })).toMatchObject({
    status: 200,
    body: '{"id":"a","size":1}',
  });
  expect(await reader.request({ method: 'PUT', url: '/mcp' })).toMatchObject({
    status: 404,
    body: '{"message":"Not Found"}',
  });
});

test('a body that is not text says how to send JSON', async () => {
  await expect(reader.request({ method: 'POST', url: '/notes', body: {} as never })).rejects.toThrow('JSON.stringify');
  expect(await reader.request({ method: 'POST', url: '/notes', body: Buffer.from('{}') })).toMatchObject({
    status: 200,
  });
});

test('a module that is off, and a client that is closed, say so', async () => {
  const other = testClient(app, { deployment: { modules: { notes: false } } });
  await expect(other.as().call('notes.make')).rejects.toThrow('no operation "notes.make" in a module that is on');
  await other.close();
  await expect(other.as().listTools()).rejects.toThrow('has been closed');
});

test('closing stops a task that would never end', async () => {
  let begin: (signal: AbortSignal) => void;
  const begun = new Promise<AbortSignal>((resolve) => (begin = resolve));
  const endless = defineOperation({
    description: 'For a test.',
    access: 'authenticated',
    task: 'required',
    rest: 'POST /endless',
    run: (_input, { signal }) => new Promise(() => begin(signal)),
  });
  const other = testClient(defineApp({ ...app, modules: [defineModule({ name: 't', operations: { endless } })] }));
  await other.as().request({ method: 'POST', url: '/endless' });
  const signal = await begun;
  await other.close();
  expect(signal.aborted).toBe(true);
});
