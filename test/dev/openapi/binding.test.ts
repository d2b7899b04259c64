import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { documentOf, json, newFolder, serve, text, write } from './imported.js';

const parameter = (location: string, name: string, schema: object = text) => ({ name, in: location, schema });
const header = parameter('header', 'X-Tenant-Id');
const securitySchemes = {
  key: { type: 'apiKey', in: 'header', name: 'X-Key' },
  person: { type: 'oauth2', flows: { authorizationCode: { authorizationUrl: '/a', tokenUrl: '/t' } } },
};
const keyed = (operations: Parameters<typeof documentOf>[0], scheme = 'key') =>
  documentOf(operations, { security: [{ [scheme]: [] }], components: { securitySchemes } });
const taking = (one: object, scheme?: string) => keyed({ list: { at: 'GET /a', parameters: [one] } }, scheme);
const bind = ['X-Tenant-Id=tenant'];
const only = (...operation: string[]) => ({ all: false, operation });

describe('with the service’s credential', () => {
  test.each([
    ...['X-Tenant-Id', 'OpenAI-Organization', 'X-Org-ID', 'orgid', 'Stripe-Account'].map((name) =>
      parameter('header', name),
    ),
    parameter('query', 'tenantId'),
    parameter('cookie', 'TENANT'),
    parameter('query', 'filter', { properties: { tenant_id: text } }),
    parameter('body', 'body', { type: 'array', items: { properties: { owner: { properties: { tenant: text } } } } }),
  ])('$name in the $in stops the import, and nothing is written', async (one) => {
    const directory = newFolder();
    const document = keyed({ list: { at: 'POST /a', parameters: [one] } });
    await expect(write(document, { directory })).rejects.toThrow(/as in "list"\n.*--bind.*--argument/);
    expect(readdirSync(directory)).toEqual([]);
  });

  test.each([parameter('query', 'account'), parameter('header', 'X-Forget'), parameter('query', 'maintenance')])(
    '$name in the $in does not',
    async (one) => {
      expect((await write(taking(one))).imported).toEqual(['list']);
    },
  );

  test.each([
    ['/tenants/{id}/users', 'tenant_id'],
    ['/v1/Tenant/:slug', 'tenant_slug'],
    ['/tenants({customer})/users', 'customer'],
  ])('the path %s stops the import, as "%s"', async (path, name) => {
    const document = keyed({ list: { at: `GET ${path}`, parameters: [parameter('path', 'slug')] } });
    await expect(write(document)).rejects.toThrow(`"${name}", as in "list"`);
  });

  test('the id after /tenants is bound apart from other ids', async () => {
    const document = keyed({ users: { at: 'GET /tenants/{id}/users' }, item: { at: 'GET /items/{id}' } });
    const { request, call } = await serve(document, { bind: ['tenant_id=tenant'] });
    expect((await request('users')).url).toBe('https://crm.example/v2/tenants/acme/users');
    expect((await request('item', { id: '7' })).url).toBe('https://crm.example/v2/items/7');
    await expect(call('users', { id: 'globex' })).rejects.toMatchObject({ problem: { status: 400 } });
  });

  test.each(['filter[org]', 'org[ne]', 'scope.org', 'org__in'])('%s stops the import if org is bound', async (name) => {
    const document = keyed({ list: { at: 'GET /{org}', parameters: [parameter('query', name)] } });
    await expect(write(document, { bind: ['org=tenant'] })).rejects.toThrow(`"${name}", as in "list"`);
  });

  test('a tenant in an input that is too large to describe stops the import, and can be bound', async () => {
    const wordy = Array.from({ length: 60 }, (_, n) => [`p${n}`, { ...text, description: 'word '.repeat(100) }]);
    const rule = { properties: { ...Object.fromEntries(wordy), scope: { properties: { tenantId: text } } } };
    const document = keyed({ add: { at: 'POST /a', requestBody: json({ properties: { rule } }) } });
    await expect(write(document)).rejects.toThrow('"tenantId", as in "add"');
    const { request } = await serve(document, { bind: ['tenantId=tenant'] });
    expect(await (await request('add')).json()).toEqual({ rule: { scope: { tenantId: 'acme' } } });
  });

  test('a tenant below the levels that can be written out stops the import, and the model cannot set it', async () => {
    const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`p${n}`, text]));
    const rule = { properties: { scope: { properties: { ...wide, tenantId: text } } } };
    const document = keyed({ add: { at: 'POST /a', requestBody: json({ properties: { rule } }) } });
    await expect(write(document)).rejects.toThrow('"tenantId", as in "add"');
    const { request } = await serve(document, { bind: ['tenantId=tenant'] });
    await expect(request('add', { rule: { scope: { tenantId: 'globex' } } })).rejects.toThrow('which the service sets');
  });

  test('a bound name in the server’s URL does not get its default for every caller', async () => {
    const servers = [{ url: 'https://crm.example/{tenantId}', variables: { tenantId: { default: 'demo' } } }];
    await expect(write({ ...taking(header), servers }, { bind })).rejects.toThrow('{tenantId}" cannot be a base URL');
  });

  test('--argument lets the model choose', async () => {
    const { request } = await serve(taking(header), { argument: ['x-tenant-id'] });
    expect((await request('list', { 'X-Tenant-Id': 'globex' })).headers.get('x-tenant-id')).toBe('globex');
  });
});

test('with the caller’s own credential, the API decides what they reach', async () => {
  expect((await write(taking(header, 'person'))).imported).toEqual(['list']);
});

test.each([
  [{ bind: ['X-Tenant-Id'] }, 'must be NAME=tenant or NAME=subject'],
  [{ bind: ['X-Tenant-Id=role'] }, 'must be NAME=tenant or NAME=subject'],
  [{ bind: ['X-Tenent-Id=tenant'] }, 'Did you mean "X-Tenant-Id"?'],
  [{ bind, argument: ['tenant_id'] }, 'both --bind and --argument'],
])('%j is refused', async (options, message) => {
  await expect(write(taking(header), options)).rejects.toThrow(message);
});

const open = { type: 'object' };
const { request, call, tools, api, skipped, client } = await serve(
  keyed({
    list: {
      at: 'GET /tenants/{tenant_id}/items',
      parameters: [
        header,
        parameter('header', 'x_tenant_id'),
        parameter('query', 'TENANTID'),
        parameter('query', 'author'),
        parameter('query', 'cursor'),
        parameter('query', 'more', open),
        parameter('cookie', 'prefs', open),
      ],
    },
    add: { at: 'POST /items', requestBody: json({ properties: { tenantId: text, name: text, extra: open } }) },
    search: {
      at: 'POST /search',
      requestBody: json({ properties: { filter: { properties: { tenant_id: text, q: text } } } }),
    },
    batch: {
      at: 'POST /batch',
      requestBody: json({ type: 'array', items: { properties: { tenantId: text }, required: ['tenantId'] } }),
    },
    free: { at: 'POST /free', requestBody: json(open) },
    xml: {
      at: 'POST /xml',
      requestBody: { content: { 'application/xml': { schema: { properties: { tenantId: text } } } } },
    },
  }),
  { bind: [...bind, 'author=subject'] },
);

describe('a bound value', () => {
  test('is no argument, in any spelling or place', () => {
    expect(Object.keys(tools.crm_list.inputSchema.properties)).toEqual(['cursor', 'more', 'prefs']);
    expect(JSON.stringify(Object.values(tools).map(({ inputSchema }) => inputSchema))).not.toMatch(/tenant/i);
  });

  test('is the caller’s', async () => {
    const { url, headers } = await request('list');
    expect(url).toBe('https://crm.example/v2/tenants/acme/items?TENANTID=acme&author=ada');
    expect(headers.get('x-tenant-id')).toBe('acme');
    await (client.as({ tenant: 'globex', roles: ['sales'] }).call as any)('crm.add', { name: 'A' });
    const sent = api.sent.at(-1)!;
    expect([sent.headers.get('x-tenant-id'), await sent.json()]).toEqual(['globex', { tenantId: 'globex', name: 'A' }]);
  });

  test('is filled in inside a body, even where its object was left out', async () => {
    expect(await (await request('search')).json()).toEqual({ filter: { tenant_id: 'acme' } });
    expect(await (await request('batch', { body: [{}, { tenantId: 'acme' }] })).json()).toEqual([
      { tenantId: 'acme' },
      { tenantId: 'acme' },
    ]);
  });

  test.each([
    ['list', { 'X-Tenant-Id': 'globex' }],
    ['list', { more: { tenantid: 'globex' } }],
    ['list', { more: { 'tenantId[0]': 'globex' } }],
    ['list', { prefs: { 'x-tenant-id': 'globex' } }],
    ['add', { extra: { deep: [{ Tenant_ID: 'globex' }] } }],
    ['search', { filter: { TENANT_ID: 'globex' } }],
    ['batch', { body: [{ tenantId: 'globex' }] }],
    ['free', { body: { tenantId: ['acme', 'globex'] } }],
    ['free', { body: { tenant: { id: 'globex' } } }],
  ])('cannot be overridden in %s by %j', async (key, input) => {
    api.sent.length = 0;
    await expect(call(key, input)).rejects.toMatchObject({ problem: { status: 400 } });
    expect(api.sent).toEqual([]);
  });

  test('cannot be overridden by the link to a next page', async () => {
    api.reply = () => Response.json([], { headers: { link: '<?cursor=c&TENANTID=globex>; rel="next"' } });
    const { nextPage } = await call('list');
    expect(nextPage).toEqual({ cursor: 'c' });
    expect((await request('list', nextPage)).url).toMatch(/\?TENANTID=acme&author=ada&cursor=c$/);
  });

  test.each(['..', ' globex', 'a\r\nb'])('of %j is not sent', async (tenant) => {
    api.sent.length = 0;
    await expect((client.as({ tenant, roles: ['sales'] }).call as any)('crm.list', {})).rejects.toThrow();
    expect(api.sent).toEqual([]);
  });

  test('in a body that the model writes as text costs the operation', () => {
    expect(skipped).toEqual([{ id: 'xml', cause: expect.stringContaining('"tenantId" cannot be bound') }]);
  });
});

test('a header that the document calls a key can be bound', async () => {
  const schemes = { ...securitySchemes, tenant: { type: 'apiKey', in: 'header', name: 'X-Tenant-Id' } };
  const document = documentOf(
    { list: { at: 'GET /a' } },
    { security: [{ key: [], tenant: [] }], components: { securitySchemes: schemes } },
  );
  const served = await serve(document, { bind });
  expect(served.connections[0]?.auth).toEqual({ kind: 'secret', header: 'X-Key' });
  expect((await served.request('list')).headers.get('x-tenant-id')).toBe('acme');
});

describe('a second import', () => {
  const two = keyed({
    first: { at: 'GET /a', parameters: [header] },
    second: { at: 'GET /b', parameters: [parameter('query', 'tenant_id')] },
  });

  test('keeps the binding without the flag, and does not undo it', async () => {
    const { directory } = await write(two, { ...only('first'), bind });
    await expect(write(two, { directory, argument: ['X-Tenant-Id'] })).rejects.toThrow(
      "is bound to the caller's tenant",
    );
    const again = await serve(two, { directory, force: true });
    expect(again.tools.crm_first.inputSchema.properties).toEqual({});
    expect((await again.request('second')).url).toBe('https://crm.example/v2/b?tenant_id=acme');
    expect(JSON.parse(readFileSync(join(directory, 'parameters.json'), 'utf8'))).toEqual({ 'X-Tenant-Id': 'tenant' });
  });

  test('keeps a binding that the first had no use for', async () => {
    const three = { ...two, paths: { ...two.paths, ...keyed({ ping: { at: 'GET /ping' } }).paths } };
    const { directory } = await write(three, { ...only('ping'), bind });
    const { request } = await serve(three, { ...only('first'), directory });
    for (const key of ['ping', 'first']) expect((await request(key)).headers.get('x-tenant-id')).toBe('acme');
  });

  test('stops at a tenant if the connection that is there has the service’s credential', async () => {
    const document = keyed({ ping: { at: 'GET /ping' }, list: { at: 'GET /a', parameters: [header] } }, 'person');
    const { directory } = await write(document, { ...only('ping'), security: 'bearer' });
    await expect(write(document, { ...only('list'), directory })).rejects.toThrow('"X-Tenant-Id", as in "list"');
    const asCaller = await write(document, only('ping'));
    expect((await write(document, { ...only('list'), directory: asCaller.directory })).imported).toEqual(['list']);
  });

  test('cannot bind a name and leave it an argument of an earlier tool', async () => {
    const { directory } = await write(two, { ...only('first'), argument: ['X-Tenant-Id'] });
    await expect(write(two, { ...only('second'), directory, bind })).rejects.toThrow(
      'again too, or remove them: "first"',
    );
  });
});
