import fc from 'fast-check';
import { testClient } from 'gatehouse-mcp/testing';
import { app, recorded, send } from '../app.js';

const client = testClient(app);
const caller = client.as();
const settings = { seed: 4, numRuns: Number(process.env.GATEHOUSE_PROPERTY_RUNS ?? 200) };
afterAll(() => client.close());

test.each(['a b', '100%', '%41', '%2F', 'a+b', 'Zoë', '東京🙂', 'a/b', 'a?b#c&d', '007', ' true '])(
  'the path parameter %j arrives as it was sent',
  async (name) => expect((await send(caller, `GET /things/${encodeURIComponent(name)}`)).json).toEqual({ name }),
);

test('a plus is a plus in a path, and a space in a query', async () => {
  expect((await send(caller, 'GET /things/a+b?tags=c+d%2Be')).json).toEqual({ name: 'a+b', tags: ['c d+e'] });
});

test.each([
  ['count=5&ratio=-0.5&flag=True&maybe=null', { count: 5, ratio: -0.5, flag: true, maybe: null }],
  ['&count=5&&count=5&', { count: 5 }],
  ['name=a', {}],
  ['tags=x', { tags: ['x'] }],
  ['tags=1&tags=true&tags=', { tags: ['1', 'true', ''] }],
  ['tags=x,y', { tags: ['x,y'] }],
  ['tags=a=b', { tags: ['a=b'] }],
  ['tags=[1]', { tags: ['[1]'] }],
  ['tags[]=x', { tags: ['x'] }],
  ['tags%5B%5D=x&tags=y', { tags: ['x', 'y'] }],
  ['ids=1', { ids: [1] }],
  ['ids=1&ids=2', { ids: [1, 2] }],
  ['ids=[1,2]', { ids: [1, 2] }],
  ['grid=[[1],[2]]', { grid: [[1], [2]] }],
  ['grid=[1,2]', { grid: [[1, 2]] }],
  ['filter={"a":1}', { filter: { a: 1 } }],
  ['rules={"a":1}', { rules: [{ a: 1 }] }],
  ['rules=[{"a":1}]', { rules: [{ a: 1 }] }],
])('the query %s is converted by the schema', async (query, input) => {
  expect((await send(caller, `GET /things/a?${query}`)).json).toEqual({ name: 'a', ...input });
});

test.each([undefined, 'application/json', 'text/plain', 'application/x-www-form-urlencoded'])(
  'path, query and a body of the type %s make one input',
  async (type) => {
    const response = await send(caller, 'PUT /counts/7?flag=false', { name: 'é', count: 7 }, { 'content-type': type });
    expect([response.status, response.json]).toEqual([201, { count: 7, flag: false, name: 'é' }]);
  },
);

test.each([
  ['GET /things/a?count=many', undefined, '/count', /integer/],
  ['GET /things/a?count=1.5', undefined, '/count', /integer/],
  ['GET /things/a?count=', undefined, '/count', /integer/],
  ['GET /things/a?count=9007199254740993', undefined, '/count', /too many digits/],
  ['GET /things/a?ratio=1e999', undefined, '/ratio', /number/],
  ['GET /things/a?flag=yes', undefined, '/flag', /boolean/],
  ['GET /things/a?ids=1&ids=x', undefined, '/ids/1', /integer/],
  ['GET /things/a?count=1&count=2', undefined, '/count', /one value/],
  ['GET /things/a?tags=100%', undefined, '/tags', /percent-encoding/],
  ['GET /things/a?tags=%E9', undefined, '/tags', /percent-encoding/],
  ['GET /things/a?cuont=1', undefined, '/cuont', /not a known key/],
  ['GET /things/a?__proto__=1', undefined, '/__proto__', /not a known key/],
  ['GET /things/a?name=b', undefined, '/name', /query contradicts the path/],
  ['PUT /counts/seven', undefined, '/count', /integer/],
  ['PUT /counts/7', { count: 8 }, '/count', /body contradicts the path/],
  ['PUT /counts/7?name=a', { name: 'b' }, '/name', /body contradicts the query/],
  ['PUT /counts/7', { flag: 'true' }, '/flag', /boolean/],
  ['PUT /counts/7', [], '', /JSON object/],
  ['PUT /counts/7', 'name=a', '', /not JSON/],
  ['PUT /counts/7', '['.repeat(200), '', /limits.nesting/],
])('%s with the body %j names the field %j', async (route, body, pointer, detail) => {
  expect(await send(caller, route, body)).toMatchObject({
    status: 400,
    headers: { 'content-type': 'application/problem+json' },
    json: { code: 'VALIDATION_FAILED', errors: [{ pointer, detail: expect.stringMatching(detail) }] },
  });
});

test('a body over the limit is a problem with the status 413', async () => {
  expect(await send(caller, 'PUT /counts/7', { name: 'x'.repeat(10_000) })).toMatchObject({
    status: 413,
    json: { status: 413, detail: expect.stringContaining('limits.requestBytes') },
  });
});

test('a denied caller learns nothing of what was wrong with the input', async () => {
  const { status, json } = await send(caller, 'POST /guarded?count=1&count=2', '{');
  expect([status, json.errors]).toEqual([403, undefined]);
});

test('204 has no body, and content alone comes in an object', async () => {
  expect(await send(caller, 'DELETE /things?ids=3')).toMatchObject({ status: 204, body: '' });
  expect(recorded).toEqual([{ ids: [3] }]);
  expect((await send(caller, 'GET /picture')).json).toEqual({ content: [{ type: 'text', text: 'hi' }] });
});

test('any valid input comes through a path and a query unchanged', async () => {
  const text = fc.string({ unit: 'binary' });
  const input = fc.record(
    {
      name: text.filter((name) => !/^\.{0,2}$/.test(name)),
      count: fc.maxSafeInteger(),
      flag: fc.boolean(),
      tags: fc.array(text, { minLength: 1 }),
      grid: fc.array(fc.array(fc.integer(), { minLength: 1 }), { minLength: 1 }),
    },
    { requiredKeys: ['name'], noNullPrototype: true },
  );
  await fc.assert(
    fc.asyncProperty(input, async (given) => {
      expect(await caller.call('probe.read', given, { surface: 'rest' })).toEqual(given);
    }),
    settings,
  );
});

test('any query and body get a result or a validation problem', async () => {
  const key = fc.constantFrom('count', 'tags', 'ids[]', 'grid', 'filter', 'rules', '__proto__', '%', '[]', '');
  const value = fc.oneof(fc.json({ maxDepth: 2 }).map(encodeURIComponent), fc.stringMatching(/^[\w%[\]{}=+.-]*$/));
  const query = fc.array(fc.tuple(key, value), { maxLength: 4 }).map((pairs) => pairs.map((pair) => pair.join('=')));
  await fc.assert(
    fc.asyncProperty(query, fc.oneof(fc.constant(''), fc.json({ maxDepth: 2 }), fc.string()), async (pairs, body) => {
      const { status, json } = await send(caller, `PUT /counts/1?${pairs.join('&')}`, body);
      if (status !== 201) expect(json).toMatchObject({ status, code: 'VALIDATION_FAILED' });
    }),
    settings,
  );
});
