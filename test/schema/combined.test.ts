// Schemas as OpenAPI documents and zod write them, where they meet other features.
import { randomUUID } from 'node:crypto';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { defineApp, defineModule, definePrompt } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { z } from 'zod';
import { review } from '../../src/dev/bundle/checks/review.js';
import { catalogOf } from '../../src/app.js';
import { appOf } from '../support/apps.js';
import { connect } from '../support/mcp.js';

const text = { type: 'string' };
const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const components = {
  schemas: {
    Id: { type: 'integer', readOnly: true },
    Size: { ...text, enum: ['small', 'large'], default: 'small' },
    Base: { type: 'object', properties: { id: ref('Id'), name: text, password: { ...text, writeOnly: true } } },
    User: { allOf: [ref('Base'), { required: ['id', 'name', 'password'] }] },
    Account: { allOf: [ref('Base')], required: ['id', 'name', 'password'] },
    Order: {
      allOf: [
        ref('Base'),
        { properties: { size: { allOf: [ref('Size')], nullable: true }, box: { ...ref('Size'), nullable: true } } },
      ],
    },
  },
};
const component = (name: string): any => ({ ...ref(name), components });
const shapes = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('circle'), radius: z.number() }),
  z.strictObject({ kind: z.literal('square'), side: z.number() }),
]);
const day = z.iso.date().transform((written) => new Date(written));
const listed = async (definition: object) =>
  (await connect(appOf({ take: definition })).send('tools/list')).result.tools[0].inputSchema;

describe("an OpenAPI document's component", () => {
  it.each(['User', 'Account'])(
    '%s needs no readOnly property in input, and no writeOnly one in a result',
    async (name) => {
      const take = { input: component(name), output: component(name), run: ({ name: id }: any) => JSON.parse(id) };
      const { call } = connect(appOf({ take }));
      const send = async (input: object) => (await call('t_take', input)).envelope;
      expect((await send({ name: '{"id":1,"name":"a"}', password: 'p' })).data).toEqual({ id: 1, name: 'a' });
      expect((await send({ name: '{}' })).error.errors).toMatchObject([{ pointer: '/password' }]);
      expect((await send({ name: '{"name":"a"}', password: 'p' })).error.code).toBe('INTERNAL_ERROR');
    },
  );

  it('gives its default through a nullable reference, and keeps a null', async () => {
    const { call } = connect(appOf({ take: { input: component('Order') } }));
    expect((await call('t_take', {})).envelope.data).toEqual({ size: 'small', box: 'small' });
    expect((await call('t_take', { size: null })).envelope.data).toEqual({ size: null, box: 'small' });
  });

  it('can be a property, with the components beside its reference', async () => {
    const input = { type: 'object', properties: { size: component('Size'), id: component('Id') } };
    const { Size: size, Id: id } = components.schemas;
    expect(await listed({ input })).toEqual({ type: 'object', properties: { size, id } });
    const mixed = { ...input, components: { schemas: {} } } as any;
    expect(() => appOf({ take: { input: mixed } })).toThrow(/t\.take.*two different `components`/);
  });

  it("gives a prompt its arguments and their choices, from each of the schema's parts", async () => {
    const order = definePrompt({
      description: 'Orders.',
      access: 'authenticated',
      input: component('Order'),
      run: () => '',
    });
    const { send } = connect(
      defineApp({ name: 'a', version: '1', modules: [defineModule({ name: 't', prompts: { order } })] }),
    );
    const [{ name, arguments: all }] = (await send('prompts/list')).result.prompts;
    expect(all.map((one: any) => one.name)).toEqual(['id', 'name', 'password', 'size', 'box']);
    const asked = { ref: { type: 'ref/prompt', name }, argument: { name: 'size', value: '' } };
    expect((await send('completion/complete', asked)).result.completion.values).toEqual(['small', 'large']);
  });
});

test('outside an OpenAPI document, readOnly is only an annotation', async () => {
  const input: any = {
    type: 'object',
    properties: { id: { ...text, readOnly: true, example: 'a' } },
    required: ['id'],
  };
  expect((await listed({ input })).required).toEqual(['id']);
});

test("a union of strict objects is listed so that it allows an idempotent tool's key, and no other", async () => {
  const allows = new Ajv2020({ strict: false }).compile(await listed({ input: shapes, idempotent: true }));
  expect(allows({ kind: 'square', side: 1, idempotencyKey: 'k' })).toBe(true);
  expect(allows({ kind: 'square', side: 1, other: 'k' })).toBe(false);
});

test('the advice on other keys suits a schema that is made of parts', () => {
  const advice = (input: any) =>
    review(catalogOf(appOf({ take: { input } }))).warnings.filter((warning) => warning.includes('any other key'));
  expect(advice(shapes)).toEqual([]);
  expect(advice(component('Order'))).toEqual([expect.stringContaining('Add unevaluatedProperties: false')]);
  expect(advice({ ...component('Order'), unevaluatedProperties: false })).toEqual([]);
});

test("a library's default that differs each time is not listed", async () => {
  const input = z.object({ id: z.string().default(randomUUID), size: z.string().default('small') });
  expect((await listed({ input })).properties).toEqual({ id: text, size: { ...text, default: 'small' } });
});

test("a library's result with dates is settled once for a whole run", async () => {
  const seen: unknown[] = [];
  let refinements = 0;
  const book = {
    asks: { sure: { form: { type: 'object', properties: {} } } },
    task: 'required',
    input: z.object({ id: z.string().default(randomUUID), days: z.array(day).refine(() => ++refinements === 1) }),
    async run(input: any, { ask }: any) {
      seen.push(input);
      await ask.form('sure', { message: 'Sure?' });
      return input.days[0].getUTCDate();
    },
  } as any;
  const caller: any = testClient(appOf({ book })).as();
  const answers = { sure: { action: 'accept', content: {} } };
  expect(await caller.call('t.book', { days: ['2026-01-02'] }, { answers })).toBe(2);
  expect(seen).toEqual([{ id: expect.any(String), days: [new Date('2026-01-02')] }, seen[0]]);
});

test.each([
  ['a date', day],
  ['a set', z.string().transform((one) => new Set([one]))],
])('the audit trail has the named input beside %s that a library made', async (_kind, on) => {
  const client = testClient(
    appOf({ pay: { input: z.object({ cents: z.int(), on }), audit: ['/cents'], run: () => null } }, { audit: true }),
  );
  await (client.as() as any).call('t.pay', { cents: 5, on: '2026-01-02' });
  expect(JSON.stringify(client.audit.at(-1))).toContain('"/cents":5');
});

test("a caller's own key cannot pass for the paths of dates", async () => {
  const input = { a: 'text', '~dates': [['a']] };
  const { call } = connect(appOf({ take: { input: z.looseObject({ a: z.string() }) } }));
  expect((await call('t_take', input)).envelope.data).toEqual(input);
});
