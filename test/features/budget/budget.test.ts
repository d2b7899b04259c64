import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { manifestOf } from '../../../src/manifest.js';
import { readable } from '../../../src/dev/cli/dev-output.js';
import { content, defineView, type App } from '../../../src/index.js';
import { aws, createRig, skip } from '../../support/rig.js';
import { connect, envelopeOf, eras, message, post } from '../../support/mcp.js';
import { accept } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';
import { call, readWhole, rowsOf } from './reader.js';

const budget = 3000;
const limits = { resultCharacters: budget };
const rows = { rows: rowsOf(200) };
const rowsOutput = {
  type: 'object',
  properties: { rows: { type: 'array', items: { type: 'object' } } },
  required: ['rows'],
  additionalProperties: false,
};

async function keeping(value: unknown, settings: Partial<App> = {}, era: (typeof eras)[number] = '2026-07-28') {
  const rig = createRig(appOf({ big: { run: () => value } }, { limits, ...settings }));
  const client = await rig.connect(era);
  const reply = await call(client, 't_big');
  const notice = reply.result.structuredContent?.keptResult;
  const read = (input: object) => call(client, 'read_result', { id: notice.id, ...input });
  return { rig, client, reply, notice, read };
}

describe('an app with no budget', () => {
  const app = appOf({ sized: { input: { type: 'object' }, run: ({ length }) => 'x'.repeat(length - 2) } });

  it('measures each result, and warns of one past 100,000 characters, which it still sends', async () => {
    const client = connect(app);
    await client.call('t_sized', { length: 100_000 });
    expect((await client.call('t_sized', { length: 100_001 })).envelope.data).toHaveLength(99_999);
    expect(client.metrics.filter(({ name }) => name === 'mcp.tools.result.characters')).toEqual(
      [100_000, 100_001].map((value) =>
        expect.objectContaining({ value, dimensions: { tool_name: 't_sized', success: 'true' } }),
      ),
    );
    const warnings = client.logs.filter(({ level }) => level === 'warn');
    expect(warnings).toMatchObject([{ message: 'large result', operation: 't.sized', characters: 100_001 }]);
    expect(readable(JSON.stringify({ ...warnings[0], timestamp: new Date() }))).toMatch(
      /large result.*t\.sized.*100001.*limits\.resultCharacters/,
    );
  });

  it('has no table, and leaves the name read_result free', async () => {
    expect(manifestOf(app).needs.table).toBe(false);
    expect((await connect(app).call('read_result', {})).error.message).toMatch(/no tool "read_result"/);
    const own = { mine: { toolName: 'read_result', run: () => 'mine' } };
    expect((await connect(appOf(own)).call('read_result')).envelope.data).toBe('mine');
    expect(() => appOf(own, { limits })).toThrow(/limits.resultCharacters and t.mine both have the tool name/);
  });
});

test('a budget too small for a notice is refused', () => {
  expect(() => appOf({}, { limits: { resultCharacters: 1999 } })).toThrow(/resultCharacters is 1999. Give 2000 or/);
});

test('a result that just fits is sent as it is, and one more character has it kept', async () => {
  const fitting = await keeping('x'.repeat(budget), { resultText: 'bare' });
  expect(fitting.reply.result.content[0].text).toHaveLength(budget);
  expect(aws.table.requests).toEqual([]);
  expect((await keeping('x'.repeat(budget + 1), { resultText: 'bare' })).notice.characters).toBe(budget + 3);
});

test.each(eras)('on %s, the notice says that the work is done, and gives the size and the outline', async (era) => {
  const { reply, notice, rig } = await keeping(rows, {}, era);
  expect(reply.result.isError).toBe(false);
  expect(reply.result.content[0].text.length).toBeLessThanOrEqual(budget);
  expect(envelopeOf(reply)).toMatchObject({ success: true, data: { keptResult: notice } });
  expect(notice).toMatchObject({
    message: expect.stringMatching(/work is done.*kept for 60 minutes.*read_result/),
    characters: JSON.stringify(rows).length,
    outline: { '/rows': expect.stringMatching(/^array of 200 items/), '/rows/0/id': '0' },
  });
  expect(rig.logs.filter(({ level }) => level !== 'info')).toEqual([]);
});

test.each<[string, unknown]>([
  ['escapes and surrogate pairs', '"\\\n\u0001😀'.repeat(2000)],
  ['items that are each over budget', [1, 'y'.repeat(7000), { deep: [rowsOf(100)] }, null, []]],
  ['awkward names', JSON.parse(`{"a/b~c":"${'z'.repeat(4000)}","":[${'0,'.repeat(2000)}0],"__proto__":{"x":1}}`)],
  ['many members', Object.fromEntries(rowsOf(300).map((row) => [`key ${row.id}`, row]))],
])('a result with %s is read back whole, in parts that are in budget', async (_name, value) => {
  const { client, notice, reply } = await keeping(value);
  expect(reply.result.content[0].text.length).toBeLessThanOrEqual(budget);
  expect(JSON.stringify(await readWhole(client, notice.id, budget))).toBe(JSON.stringify(value));
});

test('an offset inside a surrogate pair gives the whole pair', async () => {
  const { read } = await keeping(`${'a'.repeat(4000)}😀z`);
  expect(envelopeOf(await read({ offset: 4001 })).data.value).toBe('😀z');
  expect(envelopeOf(await read({ offset: 4002 })).data.value).toBe('z');
});

test("the outline's pointer finds a name that has half of a surrogate pair", async () => {
  const { notice, read } = await keeping({ ['cut 😀'.slice(0, 5)]: rows.rows });
  expect(envelopeOf(await read({ pointer: Object.keys(notice.outline)[1] })).data.total).toBe(200);
});

test('a member whose name is over budget can be read as text', async () => {
  const value = { ['k'.repeat(5000)]: 1 };
  const { client, notice, read } = await keeping(value);
  expect(envelopeOf(await read({})).error.detail).toMatch(/asText: true/);
  expect(await readWhole(client, notice.id, budget, { asText: true })).toBe(JSON.stringify(value));
});

test.each<[object, string, RegExp]>([
  [{ id: 'f'.repeat(32) }, 'NOT_FOUND', /no kept result/],
  [{ id: '' }, 'NOT_FOUND', /no kept result/],
  [{ pointer: 'rows' }, 'VALIDATION_FAILED', /pointer/],
  [{ pointer: '/rows/200' }, 'NOT_FOUND', /no "200" in "\/rows", which is: array of 200 items/],
  [{ pointer: '/rows/length' }, 'NOT_FOUND', /no "length"/],
  [{ pointer: '/constructor' }, 'NOT_FOUND', /no "constructor"/],
  [{ pointer: '/rows', offset: 201 }, 'VALIDATION_FAILED', /has 200 items/],
  [{ offset: -1 }, 'VALIDATION_FAILED', /offset/],
])('read_result with %j says what is wrong', async (input, code, detail) => {
  const { error } = envelopeOf(await (await keeping(rows)).read(input));
  expect(error).toMatchObject({ code, detail: expect.stringMatching(detail) });
});

test('a kept result is gone after an hour', async () => {
  const { read } = await keeping(rows);
  skip(3590);
  expect(envelopeOf(await read({ pointer: '/rows/7/id' })).data).toEqual({ value: 7 });
  skip(20);
  expect(envelopeOf(await read({ pointer: '/rows/7/id' })).error.code).toBe('NOT_FOUND');
});

test('text blocks are kept with the data, and an image is still sent and not counted', async () => {
  const image = { type: 'image', data: 'AAAA'.repeat(budget), mimeType: 'image/png' } as const;
  const text = { type: 'text', text: 'word '.repeat(budget) } as const;
  expect((await keeping(content([image]))).reply.result.content).toEqual([image]);
  const { reply, client, notice } = await keeping(content([text, image], { pages: 3 }));
  expect(reply.result.content.slice(1)).toEqual([image]);
  expect(await readWhole(client, notice.id, budget)).toEqual({ data: { pages: 3 }, content: [text] });
});

test('if the table fails, the caller is told that the work was done', async () => {
  aws.table.fault = () => ({ status: 400, body: { __type: 'ResourceNotFoundException' } });
  const { reply, rig } = await keeping(rows);
  expect(envelopeOf(reply).error).toMatchObject({
    code: 'RESULT_TOO_LARGE',
    detail: expect.stringMatching(/work was done.*could not be kept/),
  });
  expect(rig.logs).toContainEqual(expect.objectContaining({ level: 'error', message: 'internal error' }));
});

test('a tool that is only for views sends all of its result, with no warning', async () => {
  const all = rowsOf(2000);
  const rig = createRig(appOf({ page: { visibility: ['app'], run: () => all } }, { limits }));
  expect(envelopeOf(await call(await rig.connect(), 't_page')).data).toEqual(all);
  expect(rig.logs.filter(({ level }) => level !== 'info')).toEqual([]);
});

test('an app with views lists read_result and the notice too', async () => {
  const view = defineView({ name: 'plain', file: 'test/features/views/plain.html' });
  const { result } = await connect(appOf({ big: { view, output: rowsOutput } }, { limits })).send('tools/list');
  expect(result.tools).toMatchObject([
    {
      _meta: { ui: { resourceUri: expect.any(String) } },
      outputSchema: { anyOf: [rowsOutput, { required: ['keptResult'] }] },
    },
    { name: 'read_result' },
  ]);
});

test("the author's _meta goes with the notice", async () => {
  const { reply, notice } = await keeping(content([], rows, { _meta: { 'example.test/page': 1 } }));
  expect(notice.id).toBeDefined();
  expect(reply.result._meta).toMatchObject({ 'example.test/page': 1 });
});

test('REST and /rpc get the whole result', async () => {
  const app = appOf({ big: { rest: 'GET /big', run: () => rows } }, { limits, rpc: true });
  const client = await createRig(app).connect();
  expect(JSON.parse((await client.request({ method: 'GET', url: '/big' })).body)).toEqual(rows);
  expect((await post(client, '/rpc', message('t.big'))).result).toEqual(rows);
});

test.each(eras)("on %s, a task's result is kept once, however often it is fetched", async (era) => {
  const rig = createRig(appOf({ job: { task: 'optional', run: () => rows } }, { limits }));
  const client = await rig.connect(era);
  const task = await client.start('job');
  await rig.drain();
  const { id } = (await client.ending(task)).data.keptResult;
  aws.table.requests.length = 0;
  expect((await client.ending(task)).data.keptResult.id).toBe(id);
  expect(aws.table.requests.filter(({ action }) => action === 'PutItem')).toEqual([]);
  skip(2 * 3600);
  expect((await client.ending(task)).data.keptResult.message).toMatch(/60 minutes/);
  expect(await readWhole(client, id, budget)).toEqual(rows);
});

test('a result that follows a question, and its repeat under a key, are kept too', async () => {
  const form = { type: 'object', properties: { sure: { type: 'boolean' } } } as const;
  const run = async (_input: unknown, { ask }: any) => (await ask.form('q', { message: 'Sure?' }), rows);
  const client = await createRig(appOf({ ask: { idempotent: true, asks: { q: { form } }, run } }, { limits })).connect(
    '2025-11-25',
  );
  const send = () => client.send('tools/call', { name: 't_ask' }, { 'idempotency-key': 'key' });
  const asked = await send();
  const question = asked.messages.find(({ method }) => method === 'elicitation/create');
  await client.respond(question.id, { result: accept({ sure: true }) });
  const { id } = envelopeOf(await client.poll(asked.eventId!)).data.keptResult;
  expect(envelopeOf(await send()).data.keptResult.id).toBe(id);
  expect(await readWhole(client, id, budget)).toEqual(rows);
});

test('a policy that knows only its own modules does not hide read_result, and the trail names what was read', async () => {
  const records: any[] = [];
  const { client, read, notice } = await keeping(rows, {
    policy: () => (target) => target.module === 't',
    audit: { sink: async (more) => void records.push(...more) },
  });
  expect((await client.send('tools/list')).result.tools.map(({ name }: any) => name)).toEqual(['t_big', 'read_result']);
  expect(envelopeOf(await read({ pointer: '/rows/1/id' })).data.value).toBe(1);
  expect(records.at(-1)).toMatchObject({
    status_code: 'done',
    resources: [{ type: 'result', uid: notice.id, name: 't.big' }],
  });
  await read({ pointer: '/columns' });
  expect(records.at(-1)).toMatchObject({ status_code: 'failed', status_detail: 'not-found' });
});

test('the official client, which checks output schemas, takes the notice', async () => {
  const { request } = await createRig(appOf({ big: { output: rowsOutput, run: () => rows } }, { limits })).connect();
  const fetch = async (_url: unknown, { method = 'GET', headers, body }: RequestInit = {}) => {
    const sent = { method, url: '/mcp', headers: Object.fromEntries(new Headers(headers)), body: body as string };
    const response = await request(sent);
    return new Response(response.body || null, response);
  };
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL('https://gatehouse.test/mcp'), { fetch }));
  expect((await client.listTools()).tools[0]!.outputSchema).toBeDefined();
  expect((await client.callTool({ name: 't_big' })).structuredContent).toHaveProperty('keptResult.id');
  await client.close();
});

test.each<[string, object]>([
  ['its root', { type: 'array', items: { $ref: '#' } }],
  ['a definition', { $ref: '#/$defs/tree', $defs: { tree: { type: 'array', items: { $ref: '#/$defs/tree' } } } }],
  ['its own $id', { $id: 'https://example.test/tree', type: 'array', items: { $ref: '#' } }],
])('a listed schema that refers to %s admits what it did, and the notice only at its root', async (_name, output) => {
  const client = await createRig(appOf({ tree: { output } }, { limits })).connect();
  const admits = new Ajv2020().compile((await client.send('tools/list')).result.tools[0].outputSchema);
  const values = [[[], [[]]], { keptResult: {} }, [1], [{ keptResult: {} }]];
  expect(values.map((value) => admits(value))).toEqual([true, true, false, false]);
});
