import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { documentOf, fromFiles, json, newFolder, serve, text, write } from './imported.js';

const two = documentOf({ listContacts: { at: 'GET /contacts' }, 'deals/add': { at: 'POST /deals', tags: ['deals'] } });
const only = (...operation: string[]) => ({ all: false, operation });

describe('choosing', () => {
  const faulty = documentOf({
    fine: { at: 'GET /fine', responses: { 200: json({ $ref: 'other.yaml' }) } },
    outside: { at: 'POST /a', requestBody: json({ $ref: 'https://schemas.example/a.json' }) },
    nowhere: { at: 'GET /b', parameters: [{ $ref: '#/components/parameters/gone' }] },
    badType: { at: 'GET /c', parameters: [{ name: 'n', in: 'query', schema: { type: 'money' } }] },
    getWithBody: { at: 'GET /d', requestBody: json(text) },
    climbs: { at: 'GET /../admin' },
    elsewhere: { at: 'GET /e', servers: [{ url: 'http://uploads.example' }] },
    certified: { at: 'GET /f', security: [{ tls: [] }] },
  });

  test('writes only what was chosen', async () => {
    const { imported, directory } = await write(two, { all: false, tag: ['deals'] });
    expect(imported).toEqual(['deals/add']);
    expect(readdirSync(join(directory, 'operations'))).toEqual(['deals-add.ts']);
  });

  test('refuses a name that the document does not have', async () => {
    await expect(write(two, only('listContact'))).rejects.toThrow('Did you mean "listContacts"?');
    await expect(write(two, { tag: ['people'] })).rejects.toThrow('has no tag "people"');
  });

  test('minds no fault in an operation that was not chosen, nor in an answer', async () => {
    expect(await write(faulty, only('fine'))).toMatchObject({
      imported: ['fine'],
      skipped: [],
      notes: [expect.stringContaining('no output schema')],
    });
  });

  test('names the cause for each operation that cannot be imported', async () => {
    const { imported, skipped } = await write(faulty);
    expect(imported).toEqual(['fine']);
    expect(Object.fromEntries(skipped.map(({ id, cause }) => [id, cause]))).toEqual({
      outside: expect.stringContaining('outside the document'),
      nowhere: expect.stringContaining('leads nowhere'),
      badType: expect.stringContaining('#/properties/n/type'),
      getWithBody: expect.stringContaining('GET with a body'),
      climbs: expect.stringContaining('does not stay under'),
      elsewhere: expect.stringContaining('http://uploads.example'),
      certified: expect.stringContaining('security scheme tls'),
    });
  });
});

test('names are short, distinct and fit for a tool, a constant and a file', async () => {
  const long = 'a-very-long-name-'.repeat(5);
  const ids = ['delete', 'getURL', 'get_url', '../2fa', `${long}1`, `${long}2`, ''];
  const { tools } = await serve(
    documentOf(Object.fromEntries(ids.map((id, index) => [id, { at: `GET /p${index}/{id}` }]))),
  );
  const cut = expect.stringMatching(/^crm_aVeryLong.{28}_[0-9a-f]{6}$/);
  expect(Object.keys(tools).sort()).toEqual([
    cut,
    cut,
    'crm_deleteOperation',
    'crm_getP6ById',
    'crm_getURL',
    'crm_getUrl2',
    'crm_operation2fa',
  ]);
});

test('a document’s text stays text', async () => {
  const awkward = '*/ \' " ` ${globalThis.ran = 1} \\ \u2028 \u202e {"__proto__":1}\n// end';
  const schema = JSON.parse(
    `{"properties":{"nested":{"properties":{"__proto__":{"const":${JSON.stringify(awkward)}}}}}}`,
  );
  const { tools, directory, request } = await serve(
    documentOf(
      { [awkward]: { at: "POST /it's/`$a`", description: awkward, requestBody: json(schema) } },
      { info: { title: awkward } },
    ),
  );
  const [tool] = Object.values(tools);
  expect(tool.description).toBe(awkward);
  expect(Object.entries(tool.inputSchema.properties.nested.anyOf[0].properties)).toEqual([
    ['__proto__', { type: 'string', const: awkward }],
  ]);
  expect((await request(tool.name.slice(4))).url).toBe("https://crm.example/v2/it's/%60$a%60");
  expect(readFileSync(join(directory, 'connection.ts'), 'utf8')).toContain('\\u2028 \\u202e');
  expect('ran' in globalThis).toBe(false);
});

describe('the connection', () => {
  const secured = (scheme: object) =>
    documentOf(
      { read: { at: 'GET /a', security: [{ it: ['read'] }] }, change: { at: 'PUT /a', security: [{ it: ['write'] }] } },
      { components: { securitySchemes: { it: scheme } } },
    );
  const bearer = { kind: 'secret', header: 'authorization', prefix: 'Bearer ' };
  const urls = { authorizationUrl: 'https://id.example/authorize', tokenUrl: '/token' };

  test.each([
    [{ type: 'http', scheme: 'Bearer' }, bearer],
    [
      { type: 'http', scheme: 'basic' },
      { kind: 'secret', basic: true },
    ],
    [
      { type: 'apiKey', in: 'header', name: 'X-Key' },
      { kind: 'secret', header: 'X-Key' },
    ],
    [
      { type: 'apiKey', in: 'query', name: 'key' },
      { kind: 'secret', query: 'key' },
    ],
    [
      { type: 'oauth2', flows: { clientCredentials: urls } },
      { kind: 'client', tokenUrl: '/token', scopes: ['read'] },
    ],
    [
      { type: 'oauth2', flows: { authorizationCode: urls } },
      { kind: 'user', ...urls, scopes: ['read'] },
    ],
    [
      { type: 'oauth2', flow: 'accessCode', ...urls },
      { kind: 'user', ...urls, scopes: ['read'] },
    ],
    [{ type: 'oauth2', flows: { implicit: urls } }, bearer],
  ])('follows the scheme %j, with only the scopes that are needed', async (scheme, auth) => {
    expect((await write(secured(scheme), only('read'))).connections[0]?.auth).toEqual(auth);
  });

  test('keeps a key in a cookie, and then takes no operation with a cookie of its own', async () => {
    const document = documentOf(
      { plain: { at: 'GET /a' }, themed: { at: 'GET /b', parameters: [{ name: 'theme', in: 'cookie' }] } },
      {
        security: [{ it: [] }],
        components: { securitySchemes: { it: { type: 'apiKey', in: 'cookie', name: 'sid' } } },
      },
    );
    expect(await write(document)).toMatchObject({
      connections: [{ auth: { kind: 'secret', header: 'cookie', prefix: 'sid=' } }],
      skipped: [{ id: 'themed', cause: expect.stringContaining('own cookie') }],
    });
  });

  test('follows --security where the document names no scheme', async () => {
    expect((await write(two)).connections[0]?.auth).toEqual({ kind: 'none' });
    expect((await write(two, { security: 'bearer' })).connections[0]?.auth).toEqual(bearer);
    await expect(write(two, { security: 'key' })).rejects.toThrow('Give one of: bearer, basic, none.');
  });

  test('has the defaults of the server’s variables', async () => {
    const servers = [
      { url: 'https://{region}.crm.example/{v}', variables: { region: { default: 'eu' }, v: { default: 2 } } },
    ];
    expect((await write({ ...two, servers })).connections[0]?.baseUrl).toBe('https://eu.crm.example/2');
  });

  test.each([[[]], [[{ url: '/v2' }]], [[{ url: 'http://crm.example' }]]])(
    'needs --base-url for the servers %j',
    async (servers) => {
      const directory = newFolder();
      await expect(write({ ...two, servers }, { directory })).rejects.toThrow('--base-url');
      expect(readdirSync(directory)).toEqual([]);
      expect((await write({ ...two, servers }, { baseUrl: 'https://b.example' })).connections[0]?.baseUrl).toBe(
        'https://b.example',
      );
    },
  );
});

describe('importing again', () => {
  test('adds operations, and keeps the connection and what was there', async () => {
    const { directory } = await write(two, { ...only('listContacts'), baseUrl: 'https://own.example' });
    const { tools, request } = await serve(two, { ...only('deals/add'), directory });
    expect(Object.keys(tools).sort()).toEqual(['crm_dealsAdd', 'crm_listContacts']);
    expect((await request('dealsAdd')).url).toBe('https://own.example/deals');
  });

  test('renews a file that is unedited, and replaces an edited one only by force', async () => {
    const { directory } = await write(two);
    const file = (name: string) => join(directory, name);
    const read = (name: string) => readFileSync(file(name), 'utf8');
    const mine = ['connection.ts', 'index.ts', 'operations.ts', 'operations/deals-add.ts'];
    for (const name of mine) appendFileSync(file(name), '// mine\n');
    writeFileSync(file('operations/list-contacts.ts'), read('operations/list-contacts.ts').replaceAll('\n', '\r\n'));
    const again = { directory, access: { roles: ['lead'] } };
    expect(await write(two, again)).toMatchObject({
      imported: ['listContacts'],
      edited: [file('operations/deals-add.ts')],
    });
    expect(read('operations/list-contacts.ts')).toContain("'lead'");
    expect(mine.filter((name) => read(name).endsWith('// mine\n'))).toEqual(mine);
    await write(two, { ...again, force: true });
    expect(mine.filter((name) => read(name).endsWith('// mine\n'))).toEqual(mine.slice(0, 3));
  });

  test('leaves a module that was written by hand alone', async () => {
    const directory = newFolder();
    writeFileSync(join(directory, 'index.ts'), '');
    await expect(write(two, { directory })).rejects.toThrow('was not imported');
    expect(readdirSync(directory)).toEqual(['index.ts']);
  });
});

describe('reading a file', () => {
  const read = (contents: string | Buffer) => fromFiles({ 'api.yaml': contents });

  test.each([
    ['JSON with a byte order mark', '\ufeff{"openapi":"3.0"}'],
    ['UTF-16', Buffer.from('\ufeff{"openapi":"3.0"}', 'utf16le')],
    ['big-endian UTF-16', Buffer.from('\ufeffopenapi: 3.0', 'utf16le').swap16()],
    ['YAML whose lines end in CR alone', '# Saved on a Mac\ropenapi: 3.0\r'],
    ['YAML with an unquoted version', 'openapi: 3.0\r\n'],
  ])('takes %s', async (_kind, contents) => {
    expect(await read(contents)).toEqual({ openapi: '3.0' });
  });

  test.each([
    ['Windows-1252', Buffer.from('openapi: 3.0.3\nx-city: Zürich', 'latin1')],
    ['UTF-16 with no byte order mark', Buffer.from('openapi: 3.0.3', 'utf16le')],
  ])('refuses %s with that cause', async (_kind, contents) => {
    await expect(read(contents)).rejects.toThrow(/api\.yaml: it is not UTF-8.*Save it as UTF-8/);
  });

  test.each([
    ['', 'has no "openapi" or "swagger" field'],
    ['openapi: 3.2.0', 'has the version "3.2.0"'],
    ['{"openapi": [', 'as JSON or YAML'],
    ['a: &a [*a]', 'as JSON or YAML'],
  ])('refuses %j', async (contents, message) => {
    await expect(read(contents)).rejects.toThrow(message);
  });
});
