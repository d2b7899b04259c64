import { randomUUID } from 'node:crypto';
import { defineApp, defineModule, defineOperation, definePrompt, defineResource } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { appOf } from '../support/apps.js';
import { connect, eras, message } from '../support/mcp.js';

const common = { description: 'For a test.', access: 'authenticated' } as const;
const day = z.iso.date().transform((text) => new Date(text));
const stay = z
  .strictObject({ from: day, to: day, guests: z.int().default(1), note: z.string().nullable().optional() })
  .refine(({ from, to }) => Promise.resolve(from < to), { path: ['to'], message: 'Must be after "from".' });
const dates = { from: '2026-01-01', to: '2026-01-03' };

const book = defineOperation({
  ...common,
  rest: 'GET /stays',
  input: stay,
  output: z.object({ nights: z.number().refine((nights) => nights < 100), currency: z.string().default('EUR') }),
  check: ({ from }) => (from.getUTCFullYear() < 2000 ? [{ pointer: '/from', detail: 'Too early.' }] : []),
  run: ({ from, to, guests }) => ({ nights: (guests * (to.getTime() - from.getTime())) / 86_400_000, cost: 'secret' }),
});
const app = defineApp({
  name: 'hotel',
  version: '1',
  rpc: true,
  modules: [
    defineModule({
      name: 't',
      operations: { book },
      prompts: {
        plan: definePrompt({ ...common, input: stay, run: ({ to, guests }) => `${to.getUTCDate()} ${guests}` }),
      },
      resources: {
        day: defineResource({
          ...common,
          uri: 'day://{on}',
          input: z.object({ on: day }),
          run: ({ on }) => on.toISOString(),
        }),
      },
    }),
  ],
});

describe.each(eras)('a zod schema on MCP %s', (era) => {
  const { call, send, logs } = connect(app, era);

  it('is listed as JSON Schema', async () => {
    const [{ inputSchema, outputSchema }] = (await send('tools/list')).result.tools;
    expect(inputSchema).toMatchObject({ type: 'object', required: ['from', 'to'], additionalProperties: false });
    expect(inputSchema.properties.note).toEqual({ anyOf: [{ type: 'string' }, { type: 'null' }] });
    expect(outputSchema.required).toEqual(['nights', 'currency']);
  });

  it('transforms repaired input, and strips and fills the result', async () => {
    expect((await call('t_book', { ...dates, guests: '2' })).envelope.data).toEqual({ nights: 4, currency: 'EUR' });
  });

  it.each([
    [{ ...dates, guests: 1.5 }, '/guests', 'Must be of type integer.'],
    [{ ...dates, to: '2025-01-01' }, '/to', 'Must be after "from".'],
    [{ ...dates, from: '1999-01-01' }, '/from', 'Too early.'],
  ])('refuses %j', async (input, pointer, detail) => {
    expect((await call('t_book', input)).envelope.error.errors).toEqual([{ pointer, detail }]);
  });

  it('withholds a result that breaks a refinement, and logs where', async () => {
    expect((await call('t_book', { ...dates, guests: 617 })).envelope.error.status).toBe(500);
    expect(JSON.stringify(logs)).toContain('The result breaks its schema at #/nights.');
  });
});

test('a zod schema serves JSON-RPC, REST, prompts and resources', async () => {
  const { http, send } = connect(app);
  const body = JSON.stringify(message('t.book', dates));
  expect((await http('POST', '/rpc', body, { 'content-type': 'application/json' })).result.nights).toBe(2);
  expect((await http('GET', '/stays?from=2026-01-01&to=2026-01-03&guests=3')).json.nights).toBe(6);
  const prompt = await send('prompts/get', { name: 't_plan', arguments: { ...dates, guests: '4' } });
  expect(prompt.result.messages[0].content.text).toBe('3 4');
  const uri = 'day://2026-01-02';
  expect((await send('resources/read', { uri }, { 'mcp-name': uri })).result.contents[0].text).toMatch(/^2026-01-02T/);
});

describe('in a run of several rounds', () => {
  const asks = { sure: { form: { type: 'object', properties: {} } } } as const;
  const answers = { sure: { action: 'accept', content: {} } } as const;
  const callerOf = (operations: Record<string, any>): any =>
    testClient(defineApp({ name: 'runs', version: '1', modules: [defineModule({ name: 't', operations })] })).as();

  it('a default that changes and a refinement are settled once', async () => {
    const [seen, refined] = [new Set<string>(), [] as string[]];
    const make = defineOperation({
      ...common,
      asks,
      input: z.object({
        id: z.string().default(randomUUID),
        name: z.string().refine((name) => refined.push(name) === 1),
      }),
      async run({ id }, { ask }) {
        seen.add(id);
        await ask.form('sure', { message: 'Sure?' });
        return id;
      },
    });
    const caller = callerOf({ make });
    expect([await caller.call('t.make', { name: 'a' }, { answers })]).toEqual([...seen]);
    refined.length = 0;
    await caller.call('t.make', { name: 'b' }, { answers });
    expect(seen.size).toBe(2);
  });

  it("a sampling tool gets the library's result, and the model its refusal", async () => {
    const tools = { book: { description: 'Books.', input: stay } };
    const plan = defineOperation({
      ...common,
      asks: { model: { sampling: { tools } } },
      run: async (_input, { ask }) =>
        (await ask.sampling('model', { messages: 'Go.', maxTokens: 9, tools: { book: ({ to }) => to.getUTCDate() } }))
          .text,
    });
    const uses = [dates, { ...dates, to: '2025-01-01' }].map((input, id) => ({
      type: 'tool_use',
      id: `${id}`,
      name: 'book',
      input,
    }));
    const model = ({ messages, tools: [{ inputSchema }] }: any) =>
      messages.length === 1
        ? { role: 'assistant', model: 'test', content: uses }
        : [inputSchema.required, ...messages[2].content.map(({ content }: any) => content[0].text)].join('|');
    expect(await callerOf({ plan }).call('t.plan', {}, { answers: { model } })).toMatch(/^from,to\|3\|.*Must be after/);
  });

  it('a task, its middleware and its key get values that JSON cannot hold', async () => {
    const kinds = new Set<string>();
    const sum = defineOperation({
      ...common,
      asks,
      task: 'required',
      idempotent: true,
      input: z.object({
        on: day,
        big: z.string().transform(BigInt),
        tags: z.array(z.string()).transform((all) => new Set(all)),
      }),
      middleware: [({ input }, next) => (kinds.add(typeof (input as { big: unknown }).big), next())],
      async run({ on, big, tags }, { ask }) {
        await ask.form('sure', { message: 'Sure?' });
        return `${on.getUTCDate()} ${big + 1n} ${tags.size}`;
      },
    });
    const caller = callerOf({ sum });
    const input = { on: '2026-01-02', big: '9007199254740993', tags: ['a', 'a'] };
    const options = { answers, idempotencyKey: 'k' };
    expect(await caller.call('t.sum', input, options)).toBe('2 9007199254740994 1');
    expect([...kinds]).toEqual(['bigint']);
    await expect(caller.call('t.sum', { ...input, tags: ['b'] }, options)).rejects.toThrow(/other input/);
  });

  it.each<[string, (cents: number) => unknown]>([
    ['a bigint', BigInt],
    ['a Set', (cents) => new Set([cents])],
    ['a Map', (cents) => new Map([['cents', cents]])],
    ['a circular value', (cents) => ((list: unknown[]) => (list.push(list), list))([cents])],
  ])('a run goes on only if its schema makes %s as it did at first', async (_name, make) => {
    let rate = 1;
    let paid = 0;
    const pay = defineOperation({
      ...common,
      asks,
      input: z.object({ amount: z.int().transform((amount) => make(amount * rate)) }),
      async run(_input, { ask }) {
        await ask.form('sure', { message: 'Sure?' });
        return ++paid;
      },
    });
    const caller = callerOf({ pay });
    expect(await caller.call('t.pay', { amount: 5 }, { answers })).toBe(1);
    const sure = () => ((rate = 1000), answers.sure);
    await expect(caller.call('t.pay', { amount: 5 }, { answers: { sure } })).rejects.toThrow(
      /another value of the input/,
    );
    expect(paid).toBe(1);
  });
});

test('a caller cannot pass off a key of its own as input that is yet to be parsed', async () => {
  const input = { a: 1, '~unparsed': { a: 2 } };
  const { call } = connect(appOf({ take: { input: z.looseObject({ a: z.number() }) } }));
  expect((await call('t_take', input)).envelope.data).toEqual(input);
});

test('a union of objects and a named schema are objects at the root', async () => {
  const named = z.object({ kind: z.literal('a') }).meta({ id: 'Named' });
  const input = z.discriminatedUnion('kind', [named, z.object({ kind: z.literal('b') })]);
  const [tool] = (await connect(appOf({ take: { input, output: named } })).send('tools/list')).result.tools;
  expect([tool.inputSchema.type, tool.outputSchema.type]).toEqual(['object', 'object']);
  expect(JSON.stringify(tool)).not.toContain('$ref');
});

describe('another library', () => {
  const json = () => ({ type: 'object', properties: { a: { type: 'number', default: 1 } } });
  const standard = { version: 1, vendor: 'other', jsonSchema: { input: json, output: json } };

  it('may have a function for a schema, and objects in a path', async () => {
    const validate = () => ({ issues: [{ message: 'No.', path: [{ key: 'a/b' }, 0] }] });
    const input = Object.assign(() => undefined, { '~standard': { ...standard, validate } });
    const { envelope } = await connect(appOf({ take: { input } })).call('t_take', {});
    expect(envelope.error.errors).toEqual([{ pointer: '/a~1b/0', detail: 'No.' }]);
  });

  it('may leave validation and defaults to ajv', async () => {
    const { call } = connect(appOf({ take: { input: { '~standard': standard } } }));
    expect((await call('t_take', {})).envelope.data).toEqual({ a: 1 });
  });
});

test.each<[object, RegExp]>([
  [{ input: z.object({ on: z.date() }) }, /t\.take: zod cannot write its input schema as JSON Schema: Date/],
  [{ output: z.object({ on: day }) }, /output schema as JSON Schema: Transforms/],
  [{ input: mini.object({}) }, /gives no JSON Schema.*not zod\/mini/],
  [{ input: z.string() }, /needs type: 'object'/],
  [{ input: { name: z.string() } }, /Wrap the fields in z\.object/],
  [{ asks: { q: { form: z.object({}) } } }, /a form or a page takes JSON Schema/],
])('defineApp says what is wrong with a schema of a library (%#)', (take, message) => {
  expect(() => appOf({ take })).toThrow(message);
});

/** Compiled, never called. */
export async function types(): Promise<number> {
  const caller = testClient(app).as();
  // @ts-expect-error A caller sends the text, not the Date.
  await caller.call('t.book', { from: new Date(), to: '' });
  // @ts-expect-error The input has no such field.
  defineOperation({ ...common, input: stay, run: (given) => given.nickname });
  // @ts-expect-error The result has the wrong type.
  defineOperation({ ...common, output: z.object({ a: z.number() }), run: () => ({ a: 'x' }) });
  defineOperation({ ...common, output: z.object({ a: z.enum(['ok', 'late']) }), run: () => ({ a: 'ok' }) });
  defineOperation({
    ...common,
    input: {
      type: 'object',
      properties: {
        size: { type: 'number', minimum: 0, exclusiveMinimum: true, nullable: true, example: 1 },
        pair: { type: 'array', items: [{ type: 'string' }, { $ref: '#/definitions/id' }], minItems: 2 },
      },
      required: ['size', 'pair'],
      definitions: { id: { type: 'integer' } },
    },
    // @ts-expect-error The size may be null.
    check: ({ size }) => (size.toFixed() ? [] : []),
    run: ({ size, pair }) => pair[0].repeat(pair[1] + (size ?? 0)),
  });
  return (await caller.call('t.book', dates)).currency.length;
}
