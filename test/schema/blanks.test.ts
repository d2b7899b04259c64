import { formats } from '../../src/schema/formats.js';
import { appOf } from '../support/apps.js';
import { connect } from '../support/mcp.js';

const text = { type: 'string' };
const filled = { type: 'string', minLength: 1 };
const object = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });

/** The input as the handler gets it. `n` is sent as text, so the call always needs repair. */
async function repaired(field: unknown, value: unknown, more: object = {}) {
  const input = object({ n: { type: 'integer' }, field }, more);
  const { envelope } = await connect(appOf({ echo: { input } })).call('t_echo', { n: '1', field: value });
  expect(envelope.error).toBeNull();
  return envelope.data.field;
}

test.each<[unknown, unknown]>([
  [{ anyOf: [text, {}] }, null],
  [{ anyOf: [text, true] }, null],
  [{ anyOf: [text, { not: text }] }, null],
  [{ oneOf: [text, { type: 'null' }] }, null],
  [{ ...text, nullable: true }, null],
  [{ enum: ['a', null] }, null],
  [{ minLength: 1 }, null],
  [{ anyOf: [{ ...text, format: 'email' }, { const: '' }] }, ''],
  [{ ...text, pattern: '^\\p{L}*$' }, ''],
  [{ anyOf: [object({ a: text }, { required: ['b'] }), object({ a: {} })] }, { a: null }],
  [object({}, { patternProperties: { '^a': {} }, additionalProperties: text }), { a: null }],
])('%j allows %j, which repair keeps', async (field, value) => {
  expect(await repaired(field, value)).toEqual(value);
});

test.each<[unknown, unknown, unknown]>([
  [{ type: ['string', 'null'], enum: ['a'] }, null, undefined],
  [{ allOf: [{ description: 'A name.' }, filled] }, '', undefined],
  [{ $ref: '#/$defs/filled' }, '', undefined],
  [{ anyOf: [filled, { type: 'null' }] }, '', undefined],
  [{ ...text, pattern: '^\\d+$' }, '', undefined],
  [{ const: 'a' }, '', undefined],
  [{ ...text, pattern: '^[\\w\\_]+$' }, '', undefined],
  [object({}, { patternProperties: { '^a\\_': filled } }), { a_: '' }, {}],
  [{ type: 'array', items: [object({ a: filled })] }, [{ a: '' }], [{}]],
  [{ type: 'array', items: object({ a: filled }) }, Array(500).fill({ a: '' }), Array(500).fill({})],
  [
    { type: 'array', prefixItems: [object({ a: text })], items: object({ a: filled }) },
    [{ a: '' }, { a: '' }],
    [{ a: '' }, {}],
  ],
  [
    { oneOf: [object({ kind: { const: 1 }, a: filled }), object({ kind: { const: 2 } })] },
    { kind: 1, a: '' },
    { kind: 1 },
  ],
])('a blank that %j forbids is read as absent (%#)', async (field, value, expected) => {
  expect(await repaired(field, value, { $defs: { filled } })).toEqual(expected);
});

test('a blank is found at the bottom of a recursive union', async () => {
  const node = { $ref: '#/$defs/node' };
  const $defs = { node: { anyOf: [object({ a: filled, next: node }), { type: 'boolean' }] } };
  const nested = (leaf: object) => Array.from({ length: 60 }).reduce((next) => ({ next }), leaf);
  expect(await repaired(node, nested({ a: '' }), { $defs })).toEqual(nested({}));
});

test.each(Object.keys(formats))('an empty text is dropped only if the format %s refuses it', async (format) => {
  const field = { ...text, format };
  const strict = appOf({ echo: { input: object({ field }) } }, { repairArguments: false });
  const isAllowed = (await connect(strict).call('t_echo', { field: '' })).envelope.success;
  expect(await repaired(field, '')).toBe(isAllowed ? '' : undefined);
});
