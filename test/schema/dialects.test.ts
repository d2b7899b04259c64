import fc from 'fast-check';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { toDraft2020 } from '../../src/schema/reading/dialects.js';
import { unicodePattern } from '../../src/schema/reading/patterns.js';
import { appOf } from '../support/apps.js';
import { connect } from '../support/mcp.js';

const text = { type: 'string' };
const number = { type: 'number' };
const draft7 = { $schema: 'http://json-schema.org/draft-07/schema#' };
const object = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });

function serve(input: object) {
  const { call, send } = connect(appOf({ take: { input } }, { repairArguments: false }));
  return {
    send: async (value: unknown) => (await call('t_take', value)).envelope,
    listed: async () => (await send('tools/list')).result.tools[0].inputSchema,
  };
}

describe.each<[string, object, object, unknown[], unknown[], object?]>([
  [
    'nullable',
    { ...text, nullable: true, title: 'A' },
    { title: 'A', anyOf: [text, { type: 'null' }] },
    [null, 'x'],
    [1],
  ],
  ['nullable: false', { ...text, nullable: false }, text, ['x'], [null]],
  [
    'a nullable enum',
    { ...text, enum: ['x'], nullable: true },
    { anyOf: [{ ...text, enum: ['x'] }, { type: 'null' }] },
    [null, 'x'],
    ['y'],
  ],
  [
    'nullable with no type',
    { nullable: true, allOf: [text] },
    { anyOf: [{ allOf: [text] }, { type: 'null' }] },
    [null],
    [1],
  ],
  [
    'boolean exclusive bounds',
    { ...number, minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false },
    { ...number, exclusiveMinimum: 0, maximum: 5 },
    [5],
    [0, 6],
  ],
  [
    'a tuple',
    { type: 'array', items: [text, number], additionalItems: false },
    { type: 'array', prefixItems: [text, number], items: false },
    [['x', 1]],
    [[1], ['x', 1, 2]],
  ],
  ['additionalItems with no tuple', { items: text, additionalItems: false }, { items: text }, [['x', 'y']], [[1]]],
  [
    'dependencies',
    { dependencies: { b: ['c'], d: { required: ['e'] } } },
    { dependentRequired: { b: ['c'] }, dependentSchemas: { d: { required: ['e'] } } },
    [{ b: 1, c: 1 }],
    [{ b: 1 }, { d: 1 }],
  ],
  [
    "OpenAPI's annotations",
    { ...text, example: 'x', xml: { name: 'a' }, externalDocs: {}, discriminator: { propertyName: 'kind' } },
    { ...text, examples: ['x'] },
    ['y'],
    [1],
  ],
  [
    'properties and constants that are named like keywords',
    { properties: { nullable: text, example: text }, const: { nullable: 'x' } },
    { properties: { nullable: text, example: text }, const: { nullable: 'x' } },
    [{ nullable: 'x' }],
    [{}],
  ],
  ['a pattern with a needless escape', { pattern: '^[\\w\\_]+$' }, { pattern: '^[\\w_]+$' }, ['a_b'], ['a-b']],
  [
    'definitions',
    { $ref: '#/definitions/b', title: 'A' },
    { ...text, title: 'A' },
    ['x'],
    [1],
    { definitions: { b: text } },
  ],
  [
    'a rule beside a $ref',
    { $ref: '#/$defs/b', maxLength: 1 },
    { maxLength: 1, allOf: [text] },
    ['x'],
    ['xy', 1],
    { $defs: { b: text } },
  ],
  [
    'a rule beside a $ref in draft-07',
    { $ref: '#/definitions/b', maxLength: 1 },
    text,
    ['xy'],
    [1],
    { ...draft7, definitions: { b: text } },
  ],
  [
    'a $ref into a tuple',
    { $ref: '#/definitions/b/items/1' },
    number,
    [1],
    ['x'],
    { definitions: { b: { items: [text, number] } } },
  ],
  [
    "a $ref into a document's components",
    { $ref: '#/components/schemas/Size' },
    { ...number, maximum: 50 },
    [50],
    [51],
    { components: { schemas: { Size: { ...number, maximum: '50' }, Unused: { type: 'wrong' } } } },
  ],
])('%s', (_name, property, listing, taken, refused, root) => {
  const declared = object({ a: property }, root);
  const written = JSON.stringify(declared);
  const { send, listed } = serve(declared);

  it('is listed as 2020-12 that a strict client reads alike', async () => {
    const schema = await listed();
    expect(schema).toEqual(object({ a: listing }));
    const check = new Ajv2020({ strictTypes: false, strictTuples: false }).compile(schema);
    expect([...taken, ...refused].filter((a) => check({ a }))).toEqual(taken);
    expect(JSON.stringify(declared)).toBe(written);
  });

  it('is enforced', async () => {
    for (const a of taken) expect((await send({ a })).data).toEqual({ a });
    for (const a of refused) expect((await send({ a })).error.errors[0].pointer).toMatch(/^\/a/);
  });
});

test('an unknown format or keyword checks nothing, and is listed', async () => {
  const input = object({ a: { ...text, format: 'phone-number', markdownDescription: 'A' } });
  const { send, listed } = serve(input);
  expect([(await send({ a: '?' })).data, await listed()]).toEqual([{ a: '?' }, input]);
});

test('a root that is a $ref is written out, and only a cycle stays a $ref', async () => {
  const node = (name: object, next: string) => object({ name, next: { $ref: next } });
  const schemas = { Node: node({ $ref: '#/components/schemas/Name' }, '#/components/schemas/Node'), Name: text };
  const { send, listed } = serve({ $ref: '#/components/schemas/Node', components: { schemas } });
  expect(await listed()).toEqual({ ...node(text, '#/$defs/Node'), $defs: { Node: node(text, '#/$defs/Node') } });
  expect((await send({ next: { next: { name: 1 } } })).error.errors[0].pointer).toBe('/next/next/name');
});

test('a schema that says it is 2020-12 keeps its $defs in the listing', async () => {
  const root = { $schema: 'https://json-schema.org/draft/2020-12/schema', $defs: { b: { $anchor: 'b', ...text } } };
  expect(await serve(object({ a: { $ref: '#b' } }, root)).listed()).toEqual(object({ a: text }, root));
});

test('references stay where writing them out would multiply the listing', async () => {
  const level = (index: number) => ({ $ref: `#/$defs/${index}` });
  const levels = Array.from({ length: 40 }, (_, index) => object({ a: level(index + 1), b: level(index + 1) }));
  const input = object({ a: level(0) }, { $defs: { ...levels, 40: text } });
  expect(await serve(input).listed()).toEqual(input);
});

test('a nullable root still takes an object, and a nullable header keeps its one type', async () => {
  const region = { ...text, nullable: true, 'x-mcp-header': 'Region' };
  expect(await serve(object({ region }, { nullable: true })).listed()).toEqual(object({ region }));
});

test('an output that may be other than an object is not listed as one', async () => {
  const output = { anyOf: [{ type: 'object', example: {} }, { minLength: 1 }] };
  const { call } = connect(appOf({ give: { output, run: () => 'text' } }));
  expect((await call('t_give', {})).envelope.data).toBe('text');
});

test('a root schema of false accepts nothing', async () => {
  const { call } = connect(appOf({ give: { output: false }, take: { input: false } }));
  expect((await call('t_give', {})).envelope.error.status).toBe(500);
  expect((await call('t_take', {})).envelope.error.errors).toHaveLength(1);
});

test('a property named __proto__ is checked', async () => {
  const { send } = serve(object(JSON.parse('{"__proto__":{"type":"number"}}')));
  expect((await send(JSON.parse('{"__proto__":"x"}'))).success).toBe(false);
});

test('a schema of an OpenAPI document comes out standing alone, by the rules of its version', () => {
  const components = { schemas: { Name: { ...text, nullable: true }, Other: number } };
  const schema = object({ a: { $ref: '#/components/schemas/Name', maxLength: 3 } });
  const expected = (more: object) =>
    object({ a: { $ref: '#/$defs/Name', ...more } }, { $defs: { Name: { type: ['string', 'null'] } } });
  expect(toDraft2020(schema, { openapi: '3.0.3', components })).toEqual(expected({}));
  expect(toDraft2020(schema, { openapi: '3.1.0', components })).toEqual(expected({ maxLength: 3 }));
});

test('a rewritten pattern matches what the original does without the u flag', () => {
  const pieces = String.raw`a b - _ \_ \- \: \w \d \. \\ [ [^ ] { } {2} + ( ) | ^ $ \01 \@`.split(' ');
  const word = fc.string({ unit: fc.constantFrom(...'ab-_:.{}]2@\\\x01'), maxLength: 3 });
  let rewritten = 0;
  const agrees = (parts: string[], words: string[]) => {
    const pattern = parts.join('');
    let original: RegExp;
    try {
      original = new RegExp(pattern);
    } catch {
      return;
    }
    if (unicodePattern(pattern) !== pattern) rewritten++;
    const unicode = new RegExp(unicodePattern(pattern), 'u');
    expect(words.filter((one) => unicode.test(one))).toEqual(words.filter((one) => original.test(one)));
  };
  const patterns = fc.array(fc.constantFrom(...pieces), { maxLength: 8 });
  fc.assert(fc.property(patterns, fc.array(word, { minLength: 20 }), agrees), { seed: 14, numRuns: 1500 });
  expect(rewritten).toBeGreaterThan(300);
});

describe('a union over $ref', () => {
  const closed = (kind: string, more: object, required: string) =>
    object({ kind: { enum: [kind] }, ...more }, { required: ['kind', required], additionalProperties: false });
  const rule = { oneOf: [{ $ref: '#/$defs/field' }, { $ref: '#/$defs/not' }] };
  const $defs = {
    rule,
    field: closed('field', { name: text }, 'name'),
    not: closed('not', { of: { $ref: '#/$defs/rule' } }, 'of'),
  };
  const { send } = serve(object({ a: { $ref: '#/$defs/rule' } }, { $defs }));

  it.each<[object, string, string]>([
    [{ kind: 'field' }, '/a/name', '"name" is required. Add it.'],
    [{ kind: 'not', of: { kind: 'not', of: { kind: 'field', name: 1 } } }, '/a/of/of/name', 'Must be of type string.'],
    [
      { kind: 'not', of: { kind: 'field', name: 'x' }, b: 1 },
      '/a/b',
      '"b" is not a known key. Remove it. The keys are: kind, of.',
    ],
  ])('advises on %j only as the alternative that was meant', async (a, pointer, detail) => {
    expect((await send({ a })).error.errors).toEqual([{ pointer, detail }]);
  });
});
