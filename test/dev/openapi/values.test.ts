// Values that a tool must take, and send as its document says.
import { review } from '../../../src/dev/bundle/checks/review.js';
import { catalogOf } from '../../../src/app.js';
import { documentOf, json, serve, text } from './imported.js';

const long = { type: 'integer', format: 'int64' };
const listOf = (items: object) => ({ type: 'array', items });
const filter = { $ref: '#/components/schemas/Filter' };
const body = (properties: object) => json({ type: 'object', properties });
const wordy = Object.fromEntries(
  Array.from({ length: 60 }, (_, n) => [`p${n}`, { ...text, description: 'word '.repeat(100) }]),
);
const { request, call, app, tools } = await serve(
  documentOf(
    {
      move: {
        at: 'POST /items/{item}',
        parameters: [
          { name: 'item', in: 'path', schema: { ...long, minimum: 1 } },
          { name: 'since_id', in: 'query', schema: { type: 'integer' } },
        ],
        requestBody: body({
          owner: { ...long, nullable: true },
          rows: listOf({ properties: { parentId: { type: 'integer' }, code: text } }),
          either: { oneOf: [long, text] },
          small: { type: 'integer', format: 'int32' },
        }),
      },
      find: { at: 'POST /find', requestBody: body({ filter }) },
      reserved: {
        at: 'GET /files/{path}',
        parameters: [{ name: 'path', in: 'path', allowReserved: true, schema: text }],
      },
      plus: { at: 'GET /v1/{+path}:read', parameters: [{ name: 'path', in: 'path', schema: text }] },
      greedy: { at: 'GET /bucket/{path+}' },
      sorted: {
        at: 'GET /sorted',
        parameters: [{ name: 'page', in: 'query', schema: { properties: { size: long, sort: listOf(text) } } }],
      },
      large: {
        at: 'POST /large',
        requestBody: body({
          rule: { type: 'object', properties: wordy, required: ['p0'], additionalProperties: false },
        }),
      },
      odd: {
        at: 'POST /odd',
        requestBody: body({
          raw: { type: 'string', format: 'byte' },
          slug: { type: 'string', pattern: '^[a-z]+$' },
          prose: { type: 'string', pattern: '\\S+' },
          nested: { type: 'string', pattern: '^([a-z]+)*$' },
          ahead: { type: 'string', pattern: '^(?!x).$' },
          labels: { type: 'object', patternProperties: { '^[a-z]+$': text }, additionalProperties: false },
          mixed: { type: ['string', 'integer', 'array', 'null'], minimum: 1 },
          choice: { enum: [1, 'a', null] },
          stray: { type: 'object', required: ['a'] },
          anything: {},
        }),
      },
    },
    {
      components: {
        schemas: { Filter: { oneOf: [{ properties: { not: filter }, required: ['not'], type: 'object' }, text] } },
      },
    },
  ),
);

test('a whole number that JavaScript would round is taken as text, and sent as a number', async () => {
  const id = '1917043659912705296';
  const input = { item: id, since_id: id, owner: id, rows: [{ parentId: id, code: id }, { parentId: 7 }], either: id };
  for (const surface of ['mcp', 'rpc']) await call('move', input, { surface });
  const sent = await request('move', input);
  expect(sent.url).toBe(`https://crm.example/v2/items/${id}?since_id=${id}`);
  expect(await sent.text()).toBe(
    `{"owner":${id},"rows":[{"parentId":${id},"code":"${id}"},{"parentId":7}],"either":"${id}"}`,
  );
  expect(await (await request('move', { item: 1, owner: null })).text()).toBe('{"owner":null}');
  await expect(call('move', { item: 1, owner: '1,"admin":true' })).rejects.toThrow('/owner');
  await expect(call('move', { item: '-1' })).rejects.toThrow('/item');
  await expect(call('move', { item: 1, small: id })).rejects.toThrow('/small');
});

test.each(['item', 'since_id', 'owner'])('a number in %s that may have been rounded is not sent', async (name) => {
  await expect(call('move', { item: 1, [name]: 2 ** 53 })).rejects.toMatchObject({
    problem: { errors: [{ pointer: `/${name}`, detail: expect.stringContaining('as text') }] },
  });
  expect((await request('move', { item: 2 ** 53 - 1 })).url).toMatch(/9007199254740991$/);
});

test('a recursive union with no type takes anything where it is cut', async () => {
  const deep = [1, 2, 3, 4, 5].reduce<unknown>((inner) => ({ not: inner }), 'a');
  expect(await (await request('find', { filter: deep })).json()).toEqual({ filter: deep });
  await expect(call('find', { filter: { not: 7 } })).rejects.toThrow('/filter');
});

test.each([
  ['reserved', '/files/a/b:c%20d%3Fe%23f%3Bg%252e'],
  ['plus', '/v1/a/b:c%20d%3Fe%23f%3Bg%252e:read'],
  ['greedy', '/bucket/a/b:c%20d%3Fe%23f%3Bg%252e'],
])('the path of %s keeps slashes, and still refuses to climb', async (key, path) => {
  expect((await request(key, { path: 'a/b:c d?e#f;g%2e' })).url).toBe(`https://crm.example/v2${path}`);
  for (const climbing of ['..', 'a/../b', 'a/.', '/a', 'a\\..\\b'])
    await expect(call(key, { path: climbing })).rejects.toMatchObject({ problem: { errors: [{ pointer: '/path' }] } });
});

test('a list in an exploded object repeats its name', async () => {
  expect((await request('sorted', { page: { size: 5, sort: ['a', 'b'] } })).url).toMatch(/\?size=5&sort=a&sort=b$/);
});

test('the API judges base64, and what a slow pattern would', async () => {
  const input = { raw: '_-8', prose: 'word '.repeat(5000), labels: { a: 'b' }, mixed: 2, choice: null, anything: [{}] };
  expect(await (await request('odd', input)).json()).toEqual(input);
  await expect(call('odd', { slug: 'A1' })).rejects.toThrow('/slug');
  await expect(call('odd', { mixed: 0 })).rejects.toThrow('/mixed');
});

test('an object that is too large to describe still shows what it requires, and takes the rest', async () => {
  expect(Object.keys(tools.crm_large.inputSchema.properties.rule.properties)).toEqual(['p0']);
  expect(await (await request('large', { rule: { p0: 'a', p1: 'b' } })).json()).toEqual({ rule: { p0: 'a', p1: 'b' } });
});

test('the build has no warning of any of these tools', () => {
  expect(review(catalogOf(app)).warnings).toEqual([]);
});
