import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { z } from 'zod';
import { review } from '../../../src/dev/bundle/checks/review.js';
import { catalogOf } from '../../../src/app.js';
import { schemaKey } from '../../../src/schema/precompiled.js';

function reviewed(members: object, settings: object = {}) {
  const add = defineOperation({ description: 'Adds.', access: 'authenticated', run: () => null, ...members });
  const modules = [defineModule({ name: 'notes', operations: { add } })];
  return review(catalogOf(defineApp({ name: 'notes', version: '1.0.0', modules, ...settings })));
}

const object = (properties: object, more: object = {}) => ({
  type: 'object',
  properties,
  additionalProperties: false,
  ...more,
});
const input = (property: unknown, more?: object) => ({ input: object({ a: property }, more) });
const form = (field: object, more?: object) => ({ asks: { q: { form: object({ a: field }, more) } } });
const text = { type: 'string' };
const draft7 = { $schema: 'http://json-schema.org/draft-07/schema#' };
const header = (name: unknown, type: unknown = 'string') => ({ type, 'x-mcp-header': name });
const pattern = (source: string, maxLength?: number) => input({ ...text, pattern: source, maxLength });

it.each<[object, RegExp]>([
  [input({ ...text, maxLenght: 3 }), /input: "maxLenght" is not a JSON Schema keyword/],
  [input({ ...text, MaxLength: 3 }), /Did you mean "maxLength"/],
  [input({ tpye: 'string' }), /Did you mean "type"/],
  [input({ type: 'number', min: 1 }), /Did you mean "minimum"/],
  [input({ type: 'text' }), /input: #\/properties\/a\/type must be .*"string"/],
  [input({ $ref: '#/$defs/gone' }), /#\/\$defs\/gone/],
  [pattern('('), /Invalid regular expression/],
  [pattern('\\Aa\\z'), /with \^ and \$ as its anchors/],
  [pattern('^[[:alpha:]]$'), /Invalid regular expression/],
  [input({ ...text, default: null }), /#\/properties\/a has the default null, which must be string/],
  [input(text, { $async: true }), /"\$async" is not supported/],
  [input(header('')), /not a header name/],
  [input(header('A\r\nB')), /not a header name/],
  [input(header('A', 'number')), /string, integer or boolean/],
  [input({ type: 'array', prefixItems: [header('A')] }), /not reached by properties alone/],
  [input(text, { $defs: { b: object({ c: header('A') }) } }), /not reached by properties alone/],
  [{ input: object({ a: header('Region'), b: object({ c: header('REGION') }) }) }, /repeats the name/],
  [form(object({})), /asks\.q\.form: the field "a" has the type "object"/],
  [form({ type: 'array', items: object({}) }), /not of choices/],
  [form({ ...text, format: 'ipv4' }), /format "ipv4"/],
  [form({ ...text, oneOf: [{ minLength: 1 }] }), /not choices/],
  [form(text, { required: ['b'] }), /"b" is required/],
  [form(text, { anyOf: [{}] }), /root has anyOf/],
  [{ asks: { q: { page: { title: 'T', fields: text } } } }, /asks\.q\.page\.fields: a form needs/],
  [{ asks: { q: { sampling: { tools: { t: { description: 'T', input: text } } } } } }, /tools\.t\.input: it needs/],
])('refuses %j, naming the operation', (members, message) => {
  expect(() => reviewed(members)).toThrow(new RegExp(`^The operation notes\\.add, .*${message.source}`));
});

it.each<[object, RegExp]>([
  [input(text, { oneOf: [{ required: ['a'] }] }), /oneOf is at its root/],
  [input(text, { anyOf: [{ required: ['a'] }] }), /anyOf is at its root/],
  [input(text, { allOf: [{ required: ['a'] }] }), /allOf is at its root/],
  [{ output: { type: 'array', items: text } }, /root is not type: 'object'/],
  [input(text, { $schema: 'https://json-schema.org/draft/2019-09/schema' }), /2019-09.*Remove \$schema/],
  [input({ ...text, format: 'e-mail' }), /#\/properties\/a has the unknown format "e-mail".*Did you mean "email"/],
  [input({ ...text, format: 'phone' }), /unknown format "phone".*add a pattern/],
  [input({ ...text, errorMessage: 'No.' }), /unknown keyword "errorMessage", which is not checked/],
  [input({ $ref: '#/$defs/b' }, { $defs: { b: { ...text, default: 1 } } }), /default 1.*not filled in/],
  [
    input({ $ref: '#/definitions/b', maxLength: 1 }, { ...draft7, definitions: { b: text } }),
    /"maxLength" beside a \$ref/,
  ],
  [input({ $ref: '#' }), /#\/properties\/a has a \$ref/],
  [{ input: z.object({ a: z.string().nullable() }) }, /allows any other key.*z\.strictObject/],
  [input(true), /#\/properties\/a is true/],
  [input({ enum: ['x'] }), /#\/properties\/a has no type/],
  [input({ type: 'array' }), /array without items/],
  [input({ type: ['string', 'null'] }), /#\/properties\/a has a list as its type/],
  [{ input: object({ $ref: text }) }, /: # has the property "\$ref"/],
  [input({ type: 'object' }), /#\/properties\/a is an object without properties/],
  [input(object({ 'filter[name]': text })), /#\/properties\/a has the property "filter\[name\]"/],
  [input(object({ ['n'.repeat(65)]: text })), /has the property "n+"/],
  [{ input: { type: 'object', properties: { a: text } } }, /mistyped key.*additionalProperties: false/],
  [pattern('^(?!x)\\w$', 50), /a lookahead/],
  [pattern('(?<=x)y', 50), /a lookbehind/],
  [pattern('^(x)\\1$', 50), /a backreference/],
  [{ toolName: 'n'.repeat(60) }, /tool name "n+" is long/],
  [{ description: 'd'.repeat(2049) }, /2049 characters/],
  [pattern('^(a+)+$', 50), /repeats a repetition/],
  [pattern('^[a-z-]+(-[a-z-]+)*$', 50), /repeats a repetition/],
  [pattern('a+$'), /Add a maxLength/],
  [input(text, { patternProperties: { '(a*)*b': text } }), /repeats a repetition/],
])('warns of %j, naming the operation', (members, message) => {
  expect(reviewed(members).warnings).toEqual([
    expect.stringMatching(new RegExp(`^The operation notes\\.add.*${message.source}`)),
  ]);
});

it('warns of instructions that would be cut', () => {
  expect(reviewed({}, { instructions: 'i'.repeat(2049) }).warnings).toEqual([
    expect.stringContaining('instructions has 2049'),
  ]);
});

it.each<[object]>([
  [input({ ...text, enum: ['x'], enumNames: ['X'], 'x-Order.1': 1, $anchor: 'a' })],
  [input(object({ b: header('Region') }), { $schema: 'https://json-schema.org/draft/2020-12/schema' })],
  [input(text, { additionalProperties: true })],
  [{ output: { type: 'object', properties: { 'a b': { type: ['object', 'null'] } } } }],
  [pattern('^[(?=]\\(?=\\\\1$', 50)],
  [input({ type: 'string', minimum: 1 }, { if: { required: ['b'], properties: { a: { const: 'x' } } } })],
  [input({ anyOf: [object({ b: { ...text, default: 'x' } }), text] })],
  [{ input: object({ items: text, 'x-mcp-header': text }) }],
  [{ ...input(true), surfaces: ['rpc'] }],
  [input({ type: 'array', items: text, uniqueItems: true })],
  [input({ type: 'array', items: object({}), uniqueItems: true })],
  [input({ $ref: '#b' }, { $defs: { b: { ...text, $anchor: 'b' } } })],
  [input({ ...text, nullable: true, example: 'x', xml: {} }, draft7)],
  [form({ ...text, nullable: true })],
  [{ input: z.strictObject({ a: z.email().nullable(), b: z.iso.datetime(), c: z.cuid2() }) }],
  [pattern('^\\d\\-$')],
  [pattern('^[A-Z+*]{3}$')],
  [pattern('^[a-z0-9]+(-[a-z0-9]+)*$', 64)],
  [pattern('^(?<whole>\\p{N}+)(\\.\\d+)?$', 64)],
  [form({ ...text, oneOf: [{ const: 'x', title: 'X' }] })],
  [form({ type: 'array', items: { anyOf: [{ const: 'x', title: 'X' }] } })],
])('has nothing to say of %j', (members) => {
  expect(reviewed(members).warnings).toEqual([]);
});

it('compiles the schema of every kind of question', () => {
  const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => object({ [name]: text }));
  const asks = {
    form: { form: a },
    page: { page: { title: 'Page', fields: b } },
    own: { url: 'https://example.com', answer: c },
    model: { sampling: { tools: { look: { description: 'Looks.', input: d } } } },
  };
  const keys = [a, b, c, d].map((schema) => schemaKey(JSON.stringify(schema)));
  expect([...reviewed({ asks }).sources.keys()]).toEqual(expect.arrayContaining(keys));
});

it('warns of a required name that no property has', () => {
  expect(reviewed(input(text, { required: ['b'] })).warnings).toEqual([
    expect.stringContaining('# requires "b", which is not among'),
  ]);
});
