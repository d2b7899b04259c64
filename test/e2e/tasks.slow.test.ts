import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { CallToolResultSchema, CreateTaskResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { removeScratch, scratch, until } from '../support/scratch.js';
import { envelopeIn } from '../support/mcp.js';
import { officialClient } from '../support/official-client.js';
import { useService } from '../support/service.js';

const folder = scratch();
const entry = join(folder, 'handler.ts');
writeFileSync(
  entry,
  `import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
   import { setTimeout as sleep } from 'node:timers/promises';
   import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
   import { lambdaHandler } from 'gatehouse-mcp/lambda';
   const shared = { description: 'For a test.', access: 'authenticated', task: { mode: 'optional', pollIntervalMs: 150 } };
   const input = { type: 'object', properties: { file: { type: 'string' } }, required: ['file'] };
   const asks = { name: { form: { type: 'object', properties: { name: { type: 'string' } } } } };
   const operations = {
     wait: defineOperation({ ...shared, input, async run({ file }, { signal, progress }) {
       signal.addEventListener('abort', () => writeFileSync(file, signal.reason.slug));
       for (let tick = 1; !existsSync(file); tick++) progress(tick, undefined, 'Waiting.'), await sleep(50);
       return { found: true };
     } }),
     die: defineOperation({ ...shared, input, run: ({ file }) => (appendFileSync(file, 'x'), process.exit(1)) }),
     greet: defineOperation({ ...shared, asks,
       prepare: (_input, { ask }) => ask.form('name', { message: 'First?' }),
       run: async (_input, { ask }, first) =>
         ({ names: [first.content.name, (await ask.form('name', { message: 'Last?' })).content.name] }),
     }),
   };
   const modules = [defineModule({ name: 't', operations })];
   export const handler = lambdaHandler(defineApp({ name: 'tasks', version: '1', modules, limits: { leaseSeconds: 4, runAttempts: 2 } }));`,
);

const service = useService({ entry });
let client: Client;
let exchanges: { body: string }[];

beforeEach(async () => {
  const token = await service.token({ sub: randomUUID() });
  const official = await officialClient('1.x', '2025-11-25', service.url, token, { elicitation: { form: {} } });
  official.on('elicitation/create', ({ message }) => ({ action: 'accept', content: { name: message } }));
  ({ client, exchanges } = official);
});
afterEach(() => client.close());
afterAll(removeScratch);

const dataOf = (result: any) => envelopeIn(result).data;
const newFile = () => join(scratch(), 'file');
const options = { timeout: 110_000 };

async function start(name: string, input: object) {
  const request = { method: 'tools/call', params: { name, arguments: input, task: {} } };
  return (await client.request(request, CreateTaskResultSchema, options)).task.taskId;
}

describe('the official 1.x client', () => {
  test('follows a task to its result, answering a question before it and one inside it', async () => {
    await client.listTools();
    const seen: any[] = [];
    const stream = client.experimental.tasks.callToolStream({ name: 't_greet', arguments: {} }, undefined, options);
    for await (const message of stream) seen.push(message);
    expect([seen[0].type, seen.at(-1).type]).toEqual(['taskCreated', 'result']);
    expect(seen.map(({ task }) => task?.status)).toContain('input_required');
    expect(dataOf(seen.at(-1).result)).toEqual({ names: ['First?', 'Last?'] });
  });

  test('waits in tasks/result across several polls, and lists the task', async () => {
    const { tasks } = client.experimental;
    const file = newFile();
    const taskId = await start('t_wait', { file });
    const before = exchanges.length;
    const result = tasks.getTaskResult(taskId, CallToolResultSchema, options);
    await until(() => exchanges.length > before + 3);
    expect((await tasks.listTasks()).tasks).toMatchObject([{ taskId, status: 'working', pollInterval: 150 }]);
    writeFileSync(file, '');
    expect(await result).toMatchObject({
      structuredContent: { found: true },
      _meta: { 'io.modelcontextprotocol/related-task': { taskId } },
    });
    expect((await tasks.listTasks()).tasks).toMatchObject([{ taskId, status: 'completed' }]);
  });

  test("cancels a task, which aborts the handler's signal", async () => {
    const { tasks } = client.experimental;
    const file = newFile();
    const taskId = await start('t_wait', { file });
    await until(async () => (await tasks.getTask(taskId)).statusMessage === 'Waiting.');
    expect(await tasks.cancelTask(taskId)).toMatchObject({ taskId, status: 'cancelled' });
    expect(await until(() => existsSync(file) && readFileSync(file, 'utf8'))).toBe('cancelled');
    expect((await tasks.getTask(taskId)).status).toBe('cancelled');
    await expect(tasks.cancelTask(taskId)).rejects.toMatchObject({ code: -32602 });
  });

  test('sees a task fail whose worker process keeps dying', async () => {
    const { tasks } = client.experimental;
    const file = newFile();
    const taskId = await start('t_die', { file });
    expect(await tasks.getTaskResult(taskId, CallToolResultSchema, options)).toMatchObject({ isError: true });
    const statusMessage = expect.stringContaining('limits.runAttempts');
    expect([await tasks.getTask(taskId), readFileSync(file, 'utf8')]).toMatchObject([
      { status: 'failed', statusMessage },
      'xx',
    ]);
  });

  test('stops the work behind an ordinary call that it aborts', async () => {
    const file = newFile();
    const control = new AbortController();
    const given = { ...options, signal: control.signal, onprogress: () => control.abort() };
    await expect(client.callTool({ name: 't_wait', arguments: { file } }, undefined, given)).rejects.toThrow();
    expect(await until(() => existsSync(file) && readFileSync(file, 'utf8'))).toBe('cancelled');
  });

  test("gets an optional task's result from an ordinary call, by polling, with progress", async () => {
    const file = newFile();
    const ticks: number[] = [];
    const onprogress = ({ progress }: { progress: number }) => ticks.push(progress) === 3 && writeFileSync(file, '');
    const result = await client.callTool({ name: 't_wait', arguments: { file } }, undefined, {
      ...options,
      onprogress,
    });
    expect(dataOf(result)).toEqual({ found: true });
    expect(ticks).toEqual([...new Set(ticks)].sort((a, b) => a - b));
    expect(exchanges.filter(({ body }) => /^retry: ?\d+$/m.test(body)).length).toBeGreaterThan(3);
    expect((await client.experimental.tasks.listTasks()).tasks).toEqual([]);
  });
});
