import { appOf } from '../support/apps.js';
import { connect } from '../support/mcp.js';

const text = { type: 'string' };
const kind = (name: string, member: string) => ({
  type: 'object',
  properties: { kind: { const: name }, [member]: text },
  required: ['kind', member],
});

async function judged(schema: object, value: unknown) {
  const app = appOf({ take: { input: { type: 'object', properties: { a: schema } } } });
  return (await connect(app).call('t_take', { a: value })).envelope.error?.errors;
}

test.each<[object, unknown]>([
  [{ type: 'number', multipleOf: 0.01 }, 19.99],
  [{ type: 'number', multipleOf: 0.01 }, -0.07],
  [{ type: 'number', multipleOf: 0.01 }, 123456789012.34],
  [{ type: 'number', multipleOf: 5 }, 1e21],
  [{ ...text, format: 'iri' }, 'https://bücher.example/ä'],
  [{ ...text, format: 'idn-email' }, 'jörg@bücher.example'],
  [{ ...text, example: 'x' }, 'y'],
])('%j takes %j', async (schema, value) => {
  expect(await judged(schema, value)).toBeUndefined();
});

test.each<[object, unknown, string, string]>([
  [{ type: 'number', multipleOf: 0.01 }, 19.991, '/a', 'Must be a multiple of 0.01.'],
  [{ type: 'number', multipleOf: 0.01 }, 1e-12, '/a', 'Must be a multiple of 0.01.'],
  [{ type: 'integer', multipleOf: 5 }, 7, '/a', 'Must be a multiple of 5.'],
  [{ ...text, format: 'iri' }, 'bücher', '/a', 'Must match format "iri".'],
  [
    { ...text, format: 'date-time' },
    '2026-01-01T10:00:00',
    '/a',
    'Must match format "date-time", such as 2026-01-31T09:30:00Z, with Z or an offset.',
  ],
  [
    { oneOf: [kind('card', 'number'), kind('bank', 'iban')] },
    { kind: 'bank' },
    '/a/iban',
    '"iban" is required. Add it.',
  ],
  [{ anyOf: [{ ...text, minLength: 3 }, { type: 'null' }] }, 'x', '/a', 'Must not have fewer than 3 characters.'],
  [
    { type: 'object', anyOf: [{ required: ['id'] }, { required: ['name'] }] },
    {},
    '/a',
    'Mend just one of these. (1) "id" is required. Add it. (2) "name" is required. Add it.',
  ],
  [
    { oneOf: [kind('card', 'number'), kind('bank', 'iban')] },
    { kind: 'cash', number: '1', iban: '1' },
    '/a',
    'Mend just one of these. (1) /kind: Must be "card". (2) /kind: Must be "bank".',
  ],
  [{ oneOf: [text, { minLength: 1 }, { type: 'null' }] }, 'x', '/a', 'Must match exactly one schema in oneOf.'],
])('%j refuses %j with what to send instead', async (schema, value, pointer, detail) => {
  expect(await judged(schema, value)).toEqual([{ pointer, detail }]);
});

test("a client's own keys do not reach an idempotent handler through an open schema", async () => {
  const input = { type: 'object', properties: { _meta: text } } as const;
  const { call } = connect(appOf({ take: { input, idempotent: true } }));
  expect((await call('t_take', { a: 1, _meta: 'declared', toolCallId: 'c1' })).envelope.data).toEqual({
    a: 1,
    _meta: 'declared',
  });
});
