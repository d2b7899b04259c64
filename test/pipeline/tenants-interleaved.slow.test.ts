// One subject and one client, under several tenants, with equal keys and ids. A model of each tenant says what every
// call must give, so anything that crosses shows as a wrong answer.
import fc from 'fast-check';
import { handleQueueEvent } from '../../src/aws/queue-event.js';
import { createServer, defineApp, defineModule, type HttpRequest } from '../../src/index.js';
import { mcpClient } from '../support/mcp.js';
import { accept, everything } from '../support/questions.js';
import { operation } from '../support/apps.js';
import { memoryTable } from '../support/memory-table.js';
import { silent } from '../support/telemetry.js';

const tenants = ['acme', 'Acme', 'acme#module#t', 'acme-sandbox', '東京'];
const input = { type: 'object', properties: { id: { type: 'string' }, call: { type: 'integer' } } } as const;
const word = { type: 'object', properties: { word: { type: 'string' } } } as const;

/** Stores the call's number under the id, and gives the number that was there. */
async function swap({ id, call }: any, { storage, caller }: any) {
  const notes = storage.collection('notes');
  const before = await notes.get(id);
  await notes.put(id, call);
  return { tenant: caller.tenant, before: before?.value ?? null };
}

const operations = {
  swap: operation({ input, rest: 'POST /swap', run: swap }),
  once: operation({
    input,
    rest: 'POST /once',
    idempotent: true,
    run: (given, context) => swap({ ...given, call: -1 }, context),
  }),
  job: operation({
    input,
    rest: 'POST /job',
    task: 'required',
    idempotent: true,
    run: (_input, { caller }) => caller.tenant,
  }),
  ask: operation({ asks: { q: { form: word } }, run: (_input, { ask }) => ask.form('q', { message: 'Which?' }) }),
};
const modules = [defineModule({ name: 't', storage: 'tenant', operations })];
const app = defineApp({ name: 'a', version: '1', rpc: true, tenant: 'org', modules });

const steps = fc.sample(
  fc.record({
    kind: fc.constantFrom('swap', 'once', 'job', 'read task', 'ask', 'answer'),
    surface: fc.constantFrom('2025', '2026', 'rpc', 'rest'),
    id: fc.integer({ min: 0, max: 39 }).map(String),
  }),
  { seed: 16, numRuns: 10_000, unbiased: true },
);

test('10,000 interleaved calls under five tenants, and nothing crosses', async () => {
  const table = memoryTable();
  const queued: string[] = [];
  const server = createServer(
    app,
    { origin: 'https://gatehouse.test' },
    {
      table: async () => table,
      queue: async () => ({ send: async (body) => void queued.push(body), hold: async () => undefined }),
      telemetry: silent,
    },
  );
  /** The latest task and the latest open question of any tenant. Every tenant tries them. */
  const shared: { task?: { id: string; tenant: string }; question?: { more: object; tenant: string } } = {};
  const tried = { own: 0, others: 0 };

  async function actAs(tenant: string, lane: number) {
    const claims = { iss: 'https://issuer.test', sub: 'ada', client_id: 'agent', scope: 'mcp:tools', org: tenant };
    const request = (given: HttpRequest) => server.handle(given, claims);
    const mcp = {
      2025: mcpClient({ request }, '2025-11-25', everything),
      2026: mcpClient({ request }, '2026-07-28', everything),
    };
    await mcp[2025].open();
    async function send(surface: string, name: string, given: object, key?: string) {
      const headers: Record<string, string> = key === undefined ? {} : { 'idempotency-key': key };
      const post = async (url: string, body: object) =>
        JSON.parse((await request({ method: 'POST', url, headers, body: JSON.stringify(body) })).body);
      if (surface === 'rest') return post(`/${name}`, given);
      if (surface === 'rpc')
        return (await post('/rpc', { jsonrpc: '2.0', id: 1, method: `t.${name}`, params: given })).result;
      const { result } = await mcp[surface as '2025'].send(
        'tools/call',
        { name: `t_${name}`, arguments: given },
        headers,
      );
      return JSON.parse(result.content[0].text).data;
    }
    const [notes, results, tasks] = [new Map<string, number>(), new Map<string, object>(), new Map<string, string>()];
    const isOwn = (owner: string) => (tried[owner === tenant ? 'own' : 'others']++, owner === tenant);

    for (const [call, { kind, surface, id }] of steps.entries()) {
      if (call % tenants.length !== lane) continue;
      const fresh = { tenant, before: notes.get(id) ?? null };
      const { task, question } = shared;
      if (kind === 'swap') {
        expect(await send(surface, 'swap', { id, call })).toEqual(fresh);
        notes.set(id, call);
      } else if (kind === 'once') {
        expect(await send(surface, 'once', { id }, id)).toEqual(results.get(id) ?? fresh);
        if (!results.has(id)) {
          notes.set(id, -1);
          results.set(id, fresh);
        }
      } else if (kind === 'job' || (kind === 'read task' && !task)) {
        const { taskId } = await send(surface === 'rpc' ? 'rpc' : 'rest', 'job', { id }, id);
        expect(taskId).toBe(tasks.get(id) ?? taskId);
        tasks.set(id, taskId);
        shared.task = { id: taskId, tenant };
        const records = queued.splice(0).map((body) => ({ body, messageId: `${call}`, receiptHandle: `${call}` }));
        await handleQueueEvent(records, {
          runtime: server.runtime,
          deadline: Date.now() + 900_000,
          hostRequestId: 'a',
        });
      } else if (kind === 'read task') {
        const { status, body } = await request({ method: 'GET', url: `/_tasks/${task!.id}` });
        expect([status, JSON.parse(body).result ?? tenant]).toEqual([isOwn(task!.tenant) ? 200 : 404, tenant]);
      } else if (kind === 'ask' || !question) {
        const { requestState, inputRequests } = (await mcp[2026].send('tools/call', { name: 't_ask' })).result;
        const inputResponses = { [Object.keys(inputRequests)[0]!]: accept({ word: 'yes' }) };
        shared.question = { more: { requestState, inputResponses }, tenant };
      } else {
        const { result, error } = await mcp[2026].send('tools/call', { name: 't_ask', ...question.more });
        if (isOwn(question.tenant)) expect(result.content[0].text).toContain('yes');
        else expect(error.message).toContain('requestState is not valid');
      }
    }
    return [...tasks.values()];
  }

  const taskIds = (await Promise.all(tenants.map(actAs))).flat();
  expect(new Set(taskIds).size).toBe(40 * tenants.length);
  expect(Math.min(tried.own, tried.others)).toBeGreaterThan(100);
}, 300_000);
