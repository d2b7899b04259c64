// Documents as people write them.
import { documentOf, fromFiles, json, serve, text, write } from './imported.js';

const fromYaml = (source: string) => fromFiles({ 'api.yaml': source });

test('text that YAML would read as a number is kept as it is written', async () => {
  const { tools, request } = await serve(
    await fromYaml(`openapi: 3.0.3
x-months: &months [01, 02]
servers: [{ url: 'https://crm.example/v{v}', variables: { v: { default: 1.0 } } }]
paths:
  /a:
    put:
      operationId: put
      parameters:
        - { name: code, in: query, schema: { type: string, enum: [01, 1.10, 1e3, 0x1F, True, 12345678901234567891] } }
        - { name: month, in: query, schema: { type: string, enum: *months } }
        - { name: day, in: query, schema: { type: string, oneOf: [{ const: 01 }, { enum: [02] }] } }
        - { name: count, in: query, schema: { type: integer, enum: *months } }
        - { name: Version, in: header, schema: { type: string, default: 2.0 } }
      requestBody: { content: { application/json: { schema: { properties: { 007: { type: string } } } } } }`),
  );
  expect(tools.crm_put.inputSchema.properties).toMatchObject({
    code: { enum: ['01', '1.10', '1e3', '0x1F', 'True', '12345678901234567891'] },
    month: { enum: ['01', '02'] },
    count: { enum: [1, 2] },
    '007': text,
  });
  for (const day of ['01', '02']) expect((await request('put', { day })).url).toMatch(`day=${day}`);
  const { url, headers } = await request('put', { code: '1.10' });
  expect([url, headers.get('version')]).toEqual(['https://crm.example/v1.0/a?code=1.10', '2.0']);
});

test('one YAML anchor may serve every operation', async () => {
  const paths = Array.from({ length: 300 }, (_, n) => `  /p${n}: { get: { responses: { 400: *bad } } }`);
  const document = await fromYaml(`openapi: 3.0.3\nx-bad: &bad { description: Bad }\npaths:\n${paths.join('\n')}`);
  expect(document.paths).toHaveProperty('/p299.get.responses.400.description', 'Bad');
});

test('YAML anchors that multiply without end are refused', async () => {
  const levels = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join()}]`);
  await expect(fromYaml(`openapi: 3.0.3\nx-0: &a0 [1]\n${levels.join('\n')}`)).rejects.toThrow('alias');
});

test('a tag that YAML reads as a number can be chosen', async () => {
  const document = await fromYaml(
    'openapi: 3.0.3\nservers: [{ url: https://a.example }]\npaths: { /a: { get: { tags: [2024] } } }',
  );
  expect((await write(document, { all: false, tag: ['2024'] })).imported).toEqual(['getA']);
});

test.each([
  [{ host: 'api.example.co', basePath: 'm1' }, 'https://api.example.co/m1'],
  [{ host: 'https://api.example', basePath: '/v1' }, 'https://api.example/v1'],
  [{ host: 'api.example/', basePath: '/v1/' }, 'https://api.example/v1'],
])('Swagger’s %j leads to the host that was meant', async (where, baseUrl) => {
  const {
    connections: [connection],
  } = await write({ swagger: '2.0', ...where, paths: { '/a': { get: {} } } });
  expect(connection?.baseUrl).toBe(baseUrl);
});

const bodies: [name: string, schema: object, value: unknown][] = [
  ['unquoted choices of a string', { type: 'string', enum: [1, 2.5, true] }, '2.5'],
  ['quoted choices of a number', { type: 'integer', enum: ['1', '2'] }, 2],
  ['the choices of a list, beside its items', { type: 'array', items: text, enum: ['a', 'b'] }, ['a']],
  ['no choices', { type: 'string', enum: [] }, 'a'],
  ['a repeated choice', { type: 'string', enum: ['a', 'a'] }, 'a'],
  ['`required` as a flag', { type: 'string', required: true }, 'a'],
  ['a type in capitals', { type: 'String' }, 'a'],
  ['another language’s type', { type: 'list', items: { type: 'Int' } }, [1]],
  ['any type', { type: 'any' }, 1],
  ['an unquoted null among its types', { type: ['string', null] }, null],
  ['keywords left empty', { type: 'string', description: null, enum: null, maxLength: null, format: null }, 'a'],
  ['a property left empty', { type: 'object', properties: { a: null } }, { a: 1 }],
  ['a pattern between slashes', { type: 'string', pattern: '/^[a-z]+$/i' }, 'Ab'],
  ['a pattern with Ruby’s anchors', { type: 'string', pattern: '\\A[a-z]+\\z' }, 'ab'],
  ['a POSIX class', { type: 'string', pattern: '^[[:alpha:]]+$' }, 'ab'],
  ['a bound of 64 bits', { type: 'integer', format: 'int64', maximum: 2 ** 63 }, 5],
  ['a multiple of a cent', { type: 'number', multipleOf: 0.01 }, 19.99],
  ['the format `url`', { type: 'string', format: 'url' }, 'http://localhost:3000/back'],
  ['described choices, narrowed', { enum: [1], oneOf: [{ const: 1 }, { const: 2 }] }, 1],
  ['a constant of null', { const: null }, null],
];
const id = { name: 'id', in: 'path', schema: text };
const named = { type: 'object', properties: { name: text } };
const requests: [name: string, at: string, fields: object, input: object, sent: string][] = [
  ['a path of Express', 'GET /a/:id/:all', { parameters: [id] }, { id: '7' }, '/a/7/:all '],
  ['a path of Flask', 'GET /b/<int:id>', { parameters: [id] }, { id: '7' }, '/b/7 '],
  ['a path of Postman', 'GET /c/{{id}}', {}, { id: '7' }, '/c/7 '],
  ['a query in its path', 'GET /d{?id}', { parameters: [{ ...id, in: 'query' }] }, { id: '7' }, '/d?id=7 '],
  [
    'Swagger’s type',
    'GET /e',
    { parameters: [{ name: 'n', in: 'query', type: 'array', items: text }] },
    { n: '["a"]' },
    '/e?n=a ',
  ],
  [
    'Swagger’s body',
    'PUT /f',
    { parameters: [{ name: 'b', in: 'body', schema: named }] },
    { name: 'A' },
    '/f {"name":"A"}',
  ],
  ['Swagger’s form', 'PUT /g', { parameters: [{ ...id, in: 'formData' }] }, { id: '7' }, '/g id=7'],
  [
    'a form that requires a field it does not describe',
    'PUT /i',
    { requestBody: { content: { 'application/x-www-form-urlencoded': { schema: { ...named, required: ['kind'] } } } } },
    { kind: 'a' },
    '/i kind=a',
  ],
  ['a body with no media type', 'PUT /h', { requestBody: { schema: named } }, { name: 'A' }, '/h {"name":"A"}'],
];
const untidy = await serve(
  documentOf({
    ...Object.fromEntries(
      bodies.map(([, field], n) => [`b${n}`, { at: `POST /b${n}`, requestBody: json({ properties: { field } }) }]),
    ),
    ...Object.fromEntries(requests.map(([, at, fields], n) => [`r${n}`, { at, ...fields }])),
    emptyBody: { at: 'GET /empty', requestBody: { content: {} } },
    ...Object.fromEntries(
      ['constructor', 'toString', 'then', 'input', 'index'].map((id) => [id, { at: `GET /${id}` }]),
    ),
  }),
);

test.each(bodies.map(([name, , value], n) => ({ name, value, id: `b${n}` })))(
  'a field with $name can be sent',
  async ({ id, value }) => {
    expect(untidy.skipped.filter((one) => one.id === id)).toEqual([]);
    await untidy.call(id, { field: value }, { surface: 'rpc' });
    expect(await untidy.api.sent.at(-1)!.json()).toEqual({ field: value });
  },
);

test.each(requests.map(([name, , , input, sent], n) => ({ name, input, sent, key: `r${n}` })))(
  'an operation with $name sends what was meant',
  async ({ key, input, sent }) => {
    const request = await untidy.request(key, input);
    expect(`${request.url} ${await request.text()}`).toBe(`https://crm.example/v2${sent}`);
  },
);

test('a method may be in capitals', async () => {
  expect((await write(documentOf({}, { paths: { '/a': { GET: {} } } }))).imported).toEqual(['getA']);
});

test.each(['constructor', 'toString', 'thenOperation', 'input', 'index', 'emptyBody'])(
  '%s can be a key',
  async (id) => {
    expect((await untidy.request(id)).method).toBe('GET');
  },
);
