import { appOf } from '../support/apps.js';
import { connect, eras, modern } from '../support/mcp.js';

const input = {
  type: 'object',
  properties: {
    message: { type: 'string', minLength: 1 },
    repeat: { type: 'integer', minimum: 1, maximum: 10 },
    loud: { type: 'boolean' },
    tags: { type: 'array', items: { type: 'string' } },
    note: { type: ['string', 'null'] },
    colour: { enum: ['red', 'green'] },
    mail: { type: 'string', format: 'email' },
    box: { type: 'object', properties: { 'w/h': { type: 'number' } }, additionalProperties: false },
  },
  additionalProperties: false,
};
const operations = {
  echo: { input, rest: 'POST /echo' },
  strict: { input: { ...input, required: ['message', 'repeat'] } },
  filled: { input: { type: 'object', properties: { size: { type: 'integer', default: 5 } } } },
  none: {},
} as const;
const app = appOf(operations, { clientArgumentKeys: ['_trace'] });

describe.each(eras)('on %s', (version) => {
  const { call } = connect(app, version);

  test.each([
    [undefined, {}],
    [null, {}],
    ['', {}],
    ['{"repeat":2}', { repeat: 2 }],
    [
      { repeat: '3', tags: '["a"]' },
      { repeat: 3, tags: ['a'] },
    ],
    [
      { loud: 'True', box: '{"w/h":"1.5"}' },
      { loud: true, box: { 'w/h': 1.5 } },
    ],
    [
      { message: '3', repeat: '3', tags: ['4', 'null'] },
      { message: '3', repeat: 3, tags: ['4', 'null'] },
    ],
    [
      { tags: null, note: null, colour: null, box: { 'w/h': null } },
      { note: null, box: {} },
    ],
    [
      { message: '', repeat: '', loud: '', tags: [''], note: '', colour: '', mail: '', box: { 'w/h': '' } },
      { tags: [''], note: '', box: {} },
    ],
    [{ message: 'a', _meta: { x: 1 }, toolCallId: 'c1', _trace: 't' }, { message: 'a' }],
  ])('the arguments %j are read as %j', async (given, expected) => {
    expect((await call('t_echo', given)).envelope.data).toEqual(expected);
  });

  test.each([
    [{ extra: 1 }, '/extra', /"extra" is not a known key.*message, repeat/],
    [{ extra: null }, '/extra', /not a known key/],
    [JSON.parse('{"__proto__":{"message":"a"}}'), '/__proto__', /not a known key/],
    [{ repeat: 11 }, '/repeat', /<= 10/],
    [{ repeat: '11' }, '/repeat', /<= 10/],
    [{ repeat: 'many' }, '/repeat', /integer/],
    [{ repeat: '2.5' }, '/repeat', /integer/],
    [{ repeat: true }, '/repeat', /integer/],
    [{ message: 7 }, '/message', /string/],
    [{ extra: '' }, '/extra', /not a known key/],
    [{ tags: 'a' }, '/tags', /array/],
    [{ tags: ['a', null] }, '/tags/1', /string/],
    [{ note: 1 }, '/note', /string or null/],
    [{ colour: 'blue' }, '/colour', /"red", "green"/],
    [{ mail: 'nobody' }, '/mail', /email/],
    [{ box: { 'w/h': 'wide' } }, '/box/w~1h', /number/],
    [[1], '', /object/],
    [7, '', /object/],
  ])('the arguments %j are refused at %j', async (given, pointer, detail) => {
    const { status, result, envelope } = await call('t_echo', given);
    expect([status, result.isError, envelope.error.code]).toEqual([200, true, 'VALIDATION_FAILED']);
    expect(envelope.error.errors).toEqual([{ pointer, detail: expect.stringMatching(detail) }]);
    expect(envelope.error.detail).toMatch(detail);
  });

  test('null for a required field is not turned into a value, and every fault is reported', async () => {
    expect((await call('t_strict', { repeat: null })).envelope.error.errors).toEqual([
      { pointer: '/message', detail: '"message" is required. Add it.' },
      { pointer: '/repeat', detail: 'Must be of type integer.' },
    ]);
  });

  test('an empty text in a required field is refused for what it is', async () => {
    expect((await call('t_strict', { message: '', repeat: 1 })).envelope.error.errors).toEqual([
      { pointer: '/message', detail: expect.stringContaining('1 character') },
    ]);
  });

  test('a default fills a field that is absent or blank', async () => {
    for (const given of [{}, { size: null }, { size: '' }])
      expect((await call('t_filled', given)).envelope.data).toEqual({ size: 5 });
  });

  test('a tool with no input takes no key', async () => {
    expect((await call('t_none', { a: 1 })).envelope.error.errors).toMatchObject([{ pointer: '/a' }]);
  });
});

test('valid arguments are never repaired', async () => {
  expect((await connect(app).call('t_filled', { size: 1, toolCallId: 'c' })).envelope.data).toEqual({
    size: 1,
    toolCallId: 'c',
  });
});

test('an app can turn repair off', async () => {
  const { call } = connect(appOf(operations, { repairArguments: false }), modern);
  for (const given of [{ repeat: '3' }, { tags: null }, { toolCallId: 'c' }, '{}']) {
    expect((await call('t_echo', given)).envelope.error.code).toBe('VALIDATION_FAILED');
  }
});

test('a REST body is not repaired', async () => {
  const response = await connect(app).http('POST', '/echo', '{"repeat":"3"}', { 'content-type': 'application/json' });
  expect(response).toMatchObject({ status: 400, json: { errors: [{ pointer: '/repeat' }] } });
});
