import { appOf } from '../support/apps.js';
import { connect } from '../support/mcp.js';

const object = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });
const preset = (value: unknown) => ({ default: value });
const ref = (name: string) => ({ $ref: `#/$defs/${name}` });
const kind = (name: string, properties: object, more: object = {}) =>
  object({ ...properties, kind: { const: name } }, { required: ['kind'], ...more });

const $defs = {
  size: { type: 'integer', default: 10 },
  card: kind('card', { cvc: preset('none'), size: ref('size') }),
  bank: kind('bank', { days: preset(2) }, { additionalProperties: false }),
  wrong: { type: 'integer', default: 'many' },
  endless: object({ next: ref('endless') }, { default: {} }),
};

test.each<[string, object, unknown, unknown]>([
  ['behind a $ref', object({ size: ref('size') }), {}, { size: 10 }],
  ['behind an allOf', object({ size: { allOf: [ref('size')] } }), {}, { size: 10 }],
  ['beside a $ref before that behind it', object({ size: { ...ref('size'), default: 1 } }), {}, { size: 1 }],
  ['for a required property', object({ size: ref('size') }, { required: ['size'] }), {}, { size: 10 }],
  ['of the alternative that matched', { oneOf: [$defs.card, $defs.bank] }, { kind: 'bank' }, { kind: 'bank', days: 2 }],
  ['of no other alternative', { anyOf: [ref('card'), ref('bank')] }, { kind: 'bank' }, { kind: 'bank', days: 2 }],
  ['of the first match only', { anyOf: [object({ b: preset(1) }), object({ c: preset(2) })] }, {}, { b: 1 }],
  ['of a nullable object', { nullable: true, allOf: [object({ b: preset(1) })] }, {}, { b: 1 }],
  [
    'inside a default in a union',
    { anyOf: [object({ b: object({ c: preset(1) }, { default: {} }) })] },
    {},
    { b: { c: 1 } },
  ],
  [
    'of each item by its own alternative',
    { items: { oneOf: [ref('card'), ref('bank')] } },
    [{ kind: 'card' }, { kind: 'bank', days: 5 }],
    [
      { kind: 'card', cvc: 'none', size: 10 },
      { kind: 'bank', days: 5 },
    ],
  ],
  [
    'that does not make a second alternative match',
    { oneOf: [object({ b: preset(1) }, { required: ['b'] }), { required: ['c'] }] },
    { c: 1 },
    { c: 1 },
  ],
  [
    'of then, and not of if',
    { if: ref('card'), then: object({ b: preset(1) }) },
    { kind: 'card' },
    { kind: 'card', b: 1 },
  ],
  ['of nothing under not', { not: ref('card') }, { kind: 'cash' }, { kind: 'cash' }],
  ['named like an inherited member', object({ constructor: preset(1) }), {}, { constructor: 1 }],
  ['unless it breaks its schema', object({ b: ref('wrong') }), {}, {}],
  ['unless it would never end', ref('endless'), {}, {}],
])('a handler gets the default %s', async (_name, schema, sent, got) => {
  const { call } = connect(appOf({ take: { input: object({ a: schema }, { $defs }) } }));
  expect((await call('t_take', { a: sent })).envelope.data).toEqual({ a: got });
});
