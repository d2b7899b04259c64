import { documentOf, json, serve, text } from './imported.js';

const list = { type: 'array', items: text };
const colour = { type: 'object', properties: { R: { type: 'integer' }, G: { type: 'integer' } } };
const values = { list: ['blue', 'black'], colour: { R: 100, G: 200 } };

// From OpenAPI 3.1.1, "Style Examples".
const styles = [
  ['path', 'simple', false, 'list', '/blue,black'],
  ['path', 'simple', true, 'colour', '/R=100,G=200'],
  ['path', 'label', false, 'colour', '/.R,100,G,200'],
  ['path', 'label', true, 'list', '/.blue.black'],
  ['path', 'matrix', false, 'list', '/;c=blue,black'],
  ['path', 'matrix', true, 'list', '/;c=blue;c=black'],
  ['path', 'matrix', true, 'colour', '/;R=100;G=200'],
  ['query', undefined, undefined, 'list', '?c=blue&c=black'],
  ['query', 'form', true, 'colour', '?R=100&G=200'],
  ['query', 'form', 'false', 'colour', '?c=R,100,G,200'],
  ['query', 'spaceDelimited', false, 'list', '?c=blue%20black'],
  ['query', 'pipeDelimited', undefined, 'list', '?c=blue%7Cblack'],
  ['query', 'deepObject', true, 'colour', '?c%5BR%5D=100&c%5BG%5D=200'],
] as const;
const styled = styles.map(([location, style, explode, kind], index) => [
  `style${index}`,
  {
    at: `GET /${index}${location === 'path' ? '/{c}' : ''}`,
    parameters: [{ name: 'c', in: location, style, explode, schema: { list, colour }[kind] }],
  },
]);

const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const body = (type: string, media: object) => ({ required: true, content: { [type]: media } });
const binary = { type: 'string', format: 'binary' };
const schemas = {
  Record: { type: 'object', properties: { id: text, created: { ...text, readOnly: true } } },
  Contact: {
    allOf: [
      ref('Record'),
      {
        required: ['created'],
        properties: {
          tier: { type: 'string', enum: ['gold'], nullable: true },
          extra: { properties: { a: text }, nullable: true },
          hidden: { type: 'boolean', default: false },
          age: { type: 'integer', minimum: 0, exclusiveMinimum: true },
        },
      },
    ],
  },
  Node: { type: 'object', properties: { name: text, children: { type: 'array', items: ref('Node') } } },
  Pet: { oneOf: [ref('Cat'), ref('Dog')], discriminator: { propertyName: 'kind' } },
  Cat: { allOf: [ref('Pet'), { type: 'object', properties: { kind: text } }] },
  Dog: { allOf: [ref('Pet'), { type: 'object', properties: { kind: text } }] },
  // Written out, this has 10 to the power of 9 properties.
  ...Object.fromEntries(
    Array.from({ length: 10 }, (_, level) => [
      `Level${level}`,
      level === 9
        ? text
        : {
            type: 'object',
            properties: Object.fromEntries([...'abcdefghij'].map((name) => [name, ref(`Level${level + 1}`)])),
          },
    ]),
  ),
};

const { request, call, tools, api, client, notes } = await serve(
  documentOf(
    {
      ...Object.fromEntries(styled),
      get: {
        at: 'GET /contacts/{id}/notes',
        parameters: [
          { name: 'id', in: 'query', schema: text },
          { name: 'sent<', in: 'query', schema: text },
          { name: 'constructor', in: 'query', schema: text },
          { name: 'filter', in: 'query', schema: { type: 'object' } },
          { name: 'where', in: 'query', ...json({ type: 'object' }) },
          { name: 'X-Note', in: 'header', schema: text },
          { name: 'Version', in: 'header', required: true, schema: { ...text, default: '7' } },
          ...['Host', 'Authorization', 'X-HTTP-Method-Override', 'x-key'].map((name) => ({
            name,
            in: 'header',
            schema: text,
          })),
          { name: 'theme', in: 'cookie', schema: text },
        ],
      },
      update: { at: 'PATCH /contacts/{id}', requestBody: json(ref('Contact'), { required: true }) },
      tree: { at: 'POST /tree', requestBody: json(ref('Node')) },
      pet: { at: 'POST /pets', requestBody: json(ref('Pet')) },
      huge: { at: 'POST /huge', requestBody: json(ref('Level0')) },
      batch: { at: 'POST /batch', requestBody: json(list) },
      form: {
        at: 'POST /form',
        requestBody: body('application/x-www-form-urlencoded', {
          schema: { properties: { to: text, tags: list, meta: colour, card: colour } },
          encoding: { card: { style: 'deepObject', explode: true } },
        }),
      },
      upload: {
        at: 'POST /upload',
        requestBody: body('multipart/form-data', { schema: { properties: { note: text, file: binary } } }),
      },
      bytes: { at: 'PUT /bytes', requestBody: body('image/png', { schema: binary }) },
      xml: { at: 'PUT /xml', requestBody: body('application/xml', { schema: colour }) },
    },
    { components: { schemas, securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Key' } } } },
  ),
);
const argumentsOf = (key: string) => Object.keys(tools[`crm_${key}`].inputSchema.properties);

test.each(styles.map((row, index) => [...row, index] as const))(
  'in the %s, the style %s with explode %s writes a %s as %s',
  async (_location, _style, _explode, kind, expected, index) => {
    expect((await request(`style${index}`, { c: values[kind] })).url).toBe(
      `https://crm.example/v2/${index}${expected}`,
    );
  },
);

test('a caller without the role is shown no tool, and sends nothing', async () => {
  api.sent.length = 0;
  expect(await client.as({ tenant: 'acme' }).listTools()).toEqual([]);
  await expect((client.as({ tenant: 'acme' }).call as any)('crm.get', { id: '1' })).rejects.toThrow();
  expect(api.sent).toEqual([]);
});

test('hints follow the method', () => {
  expect(tools.crm_get.annotations).toMatchObject({ readOnlyHint: true, destructiveHint: false, openWorldHint: true });
  expect(tools.crm_bytes.annotations).toMatchObject({
    readOnlyHint: false,
    destructiveHint: true,
    idempotentHint: true,
  });
  expect(tools.crm_form.annotations).toMatchObject({ readOnlyHint: false, idempotentHint: false });
});

describe('an argument', () => {
  test('has a name of its own that clients take, and is never a credential or a header that steers the request', () => {
    expect(argumentsOf('get')).toEqual([
      'id',
      'query_id',
      'sent_lt',
      'constructor',
      'filter',
      'where',
      'X-Note',
      'Version',
      'theme',
    ]);
  });

  test('stays in its own part of the request', async () => {
    const input = { id: 'a/b?c#d %2e', query_id: '1&admin=1', sent_lt: 'é', where: { a: 1 }, theme: 'x; admin=1' };
    const { url, headers } = await request('get', input);
    expect(url).toBe(
      'https://crm.example/v2/contacts/a%2Fb%3Fc%23d%20%252e/notes?id=1%26admin%3D1&sent%3C=%C3%A9&where=%7B%22a%22%3A1%7D',
    );
    expect(Object.fromEntries(headers)).toMatchObject({ cookie: 'theme=x%3B%20admin%3D1', version: '7' });
  });

  test.each<readonly [object, string]>([
    ...['', '.', '..', '../admin', 'a/../b', '/admin', '..\\admin'].map((id) => [{ id }, '/id'] as const),
    [{ id: '1', 'X-Note': 'a\r\nHost: elsewhere' }, '/X-Note'],
    [{ id: '1', filter: { id: '2' } }, '/filter'],
  ])('%j is refused, and nothing is sent', async (input, pointer) => {
    api.sent.length = 0;
    await expect(call('get', input)).rejects.toMatchObject({ problem: { status: 400, errors: [{ pointer }] } });
    expect(api.sent).toEqual([]);
  });
});

describe('a JSON body', () => {
  test('gives an argument for each field that can be written, apart from a parameter of the same name', async () => {
    expect(argumentsOf('update')).toEqual(['id', 'body_id', 'tier', 'extra', 'hidden', 'age']);
    const sent = await request('update', { id: '1', body_id: '2', tier: null, extra: null });
    expect([sent.method, sent.url, sent.headers.get('content-type')]).toEqual([
      'PATCH',
      'https://crm.example/v2/contacts/1',
      'application/json',
    ]);
    expect(await sent.json()).toEqual({ id: '2', tier: null, extra: null });
    await expect(call('update', { id: '1', age: 0 })).rejects.toMatchObject({
      problem: { errors: [{ pointer: '/age' }] },
    });
  });

  test('is given no default, which would reset a field that the caller left out', async () => {
    expect(await (await request('update', { id: '1' })).text()).toBe('{}');
    expect(tools.crm_update.inputSchema.properties.hidden.description).toBe('Default: false.');
  });

  test('may be recursive, to any depth', async () => {
    const tree = [1, 2, 3, 4].reduce<object>((child) => ({ name: 'n', children: [child] }), {});
    expect(await (await request('tree', tree)).json()).toEqual(tree);
    expect(JSON.stringify(tools.crm_tree)).not.toContain('$ref');
    await expect(call('tree', { children: [{ name: {} }] })).rejects.toThrow('/children/0/name');
  });

  test('may be a union whose members overlap and inherit from it', async () => {
    expect(await (await request('pet', { body: { kind: 'cat' } })).json()).toEqual({ kind: 'cat' });
  });

  test('may be a list', async () => {
    expect(await (await request('batch', { body: ['a'] })).json()).toEqual(['a']);
  });

  test('that is huge is described only at its top, and is still sent whole', async () => {
    expect(JSON.stringify(tools.crm_huge.inputSchema).length).toBeLessThan(24_000);
    expect(notes).toEqual([expect.stringMatching(/^huge: its input is very large/)]);
    const deep = { a: { b: { c: { d: {} } } } };
    expect(await (await request('huge', deep)).json()).toEqual(deep);
  });
});

test('a form is encoded field by field', async () => {
  const sent = await request('form', { to: '+1 5', tags: ['a', 'b'], meta: { R: 1 }, card: { G: 2 } });
  expect([...(await sent.formData())]).toEqual([
    ['to', '+1 5'],
    ['tags', 'a'],
    ['tags', 'b'],
    ['meta', '{"R":1}'],
    ['card[G]', '2'],
  ]);
});

test('a multipart body carries a file’s bytes, name and type', async () => {
  const file = { base64: '/wCA', filename: 'a.png', mediaType: 'image/png' };
  const form = await (await request('upload', { note: '100% é', file })).formData();
  const sent = form.get('file') as File;
  expect([form.get('note'), sent.name, sent.type]).toEqual(['100% é', 'a.png', 'image/png']);
  expect([...new Uint8Array(await sent.arrayBuffer())]).toEqual([255, 0, 128]);
});

test('any other body is sent as bytes or as text', async () => {
  const sent = await request('bytes', { body: '/wCA' });
  expect([sent.headers.get('content-type'), ...new Uint8Array(await sent.arrayBuffer())]).toEqual([
    'image/png',
    255,
    0,
    128,
  ]);
  expect(await (await request('xml', { body: '<a/>' })).text()).toBe('<a/>');
});

test('Swagger 2.0 has its own ways to give a server, a list, a form and a body', async () => {
  const strings = { type: 'array', items: text };
  const swagger = await serve({
    ...documentOf({
      find: {
        at: 'GET /find',
        parameters: [undefined, 'multi', 'tsv'].map((collectionFormat, index) => ({
          name: `p${index}`,
          in: 'query',
          collectionFormat,
          ...strings,
        })),
      },
      send: {
        at: 'POST /send',
        parameters: [
          { name: 'token', in: 'formData', required: true, description: 'Authentication token.', ...text },
          { name: 'to', in: 'formData', required: true, ...strings },
        ],
      },
      attach: { at: 'POST /attach', parameters: [{ name: 'file', in: 'formData', type: 'file' }] },
      add: { at: 'POST /add', parameters: [{ name: 'it', in: 'body', schema: { $ref: '#/definitions/Colour' } }] },
    }),
    openapi: undefined,
    swagger: '2.0',
    host: 'old.example',
    basePath: '/api/',
    schemes: ['http', 'https'],
    definitions: { Colour: { properties: { R: { type: 'integer', 'x-nullable': true } } } },
    securityDefinitions: { login: { type: 'basic' } },
  });
  const ab = ['a', 'b'];
  expect((await swagger.request('find', { p0: ab, p1: ab, p2: ab })).url).toBe(
    'https://old.example/api/find?p0=a,b&p1=a&p1=b&p2=a%09b',
  );
  expect(await (await swagger.request('send', { to: ab })).text()).toBe('to=a,b');
  expect((await (await swagger.request('attach', { file: { base64: 'YQ==' } })).formData()).get('file')).toMatchObject({
    size: 1,
  });
  expect(await (await swagger.request('add', { R: null })).json()).toEqual({ R: null });
});
