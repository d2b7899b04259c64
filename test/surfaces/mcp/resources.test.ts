import { defineApp, defineModule, defineResource, problems } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { revisions, mcpClient } from '../../support/mcp.js';

const open = { description: 'A resource.', access: 'authenticated' } as const;
const echo = (input: unknown) => JSON.stringify(input);

const resources = {
  byName: defineResource({ ...open, uri: 'docs://pages/{name}', run: echo }),
  index: defineResource({
    ...open,
    uri: 'docs://pages/index',
    mimeType: 'text/plain',
    cacheSeconds: 60,
    run: () => 'héllo',
  }),
  bytes: defineResource({ ...open, uri: 'docs://bytes', run: () => new Uint8Array([9, 0, 255, 9]).subarray(1, 3) }),
  file: defineResource({ ...open, uri: 'file:///{+path}{?rev,lang}', run: echo }),
  year: defineResource({
    ...open,
    uri: 'docs://years/{year}',
    input: { type: 'object', properties: { year: { type: 'integer', minimum: 2000 } }, required: ['year'] },
    complete: { year: (typed) => ['2025', '2026', '2100'].filter((year) => year.startsWith(typed)) },
    run: (input) => (input.year > 2026 ? problems.notFound('That year is yet to come.') : echo(input)),
  }),
  folder: defineResource({
    ...open,
    uri: 'docs://folder',
    run: () => [
      { uri: 'docs://folder/a', text: 'a' },
      { uri: 'docs://folder/b', blob: 'Yg==' },
    ],
  }),
  staff: defineResource({ ...open, access: { roles: ['staff'] }, uri: 'docs://staff', run: () => 'for staff' }),
  scoped: defineResource({ ...open, access: { scopes: ['docs:read'] }, uri: 'docs://scoped', run: () => 'scoped' }),
  broken: defineResource({ ...open, uri: 'docs://broken', run: () => Promise.reject(new Error('password=hunter2')) }),
  malformed: defineResource({ ...open, uri: 'docs://malformed', run: () => [{ uri: 'docs://malformed' }] as any }),
};

const appOf = (members: Record<string, any>) =>
  defineApp({
    name: 'docs',
    version: '1',
    limits: { pageSize: 2 },
    modules: [defineModule({ name: 'docs', resources: members })],
  });
const app = appOf(resources);
const server = testClient(app);
afterAll(() => server.close());

describe.each(revisions)('on %s', (revision) => {
  const client = mcpClient(server.as({ scopes: [] }), revision);
  const read = (uri: unknown) => client.send('resources/read', { uri });
  const notFound = revision === '2026-07-28' ? -32602 : -32002;

  async function pages(method: string, member: string, from = client) {
    const found: string[][] = [];
    for (let cursor; found.length === 0 || cursor;) {
      const { result }: any = await from.send(method, { cursor });
      found.push(result[member].map((one: any) => one.uri ?? one.uriTemplate));
      cursor = result.nextCursor;
    }
    return found;
  }

  test('resources are advertised without subscriptions, and none is accepted', async () => {
    expect((await client.open()).result.capabilities.resources).toEqual({});
    expect((await client.send('resources/subscribe', { uri: 'docs://bytes' })).error.code).toBe(-32601);
  });

  test('lists come in pages, hide what needs a role, and show what needs a scope', async () => {
    expect(await pages('resources/list', 'resources')).toEqual([
      ['docs://pages/index', 'docs://bytes'],
      ['docs://folder', 'docs://scoped'],
      ['docs://broken', 'docs://malformed'],
    ]);
    expect(await pages('resources/templates/list', 'resourceTemplates')).toEqual([
      ['docs://pages/{name}', 'file:///{+path}{?rev,lang}'],
      ['docs://years/{year}'],
    ]);
    const staff = mcpClient(server.as({ roles: ['staff'] }), revision);
    expect((await pages('resources/list', 'resources', staff)).flat()).toContain('docs://staff');
    expect((await client.send('resources/list', { cursor: 'made-up' })).error.code).toBe(-32602);
  });

  test('text, bytes and several contents are read, and a fixed URI wins over a template', async () => {
    const contents = async (uri: string) => (await read(uri)).result.contents;
    expect(await contents('docs://pages/index')).toEqual([
      { uri: 'docs://pages/index', mimeType: 'text/plain', text: 'héllo' },
    ]);
    expect(await contents('docs://bytes')).toEqual([{ uri: 'docs://bytes', blob: 'AP8=' }]);
    expect(await contents('docs://folder')).toEqual([
      { uri: 'docs://folder/a', text: 'a' },
      { uri: 'docs://folder/b', blob: 'Yg==' },
    ]);
  });

  test('only 2026 is told how long to keep it', async () => {
    const { result } = await read('docs://pages/index');
    expect([result.ttlMs, result.cacheScope]).toEqual(
      revision === '2026-07-28' ? [60_000, 'private'] : [undefined, undefined],
    );
  });

  test.each(['docs://nothing', 'docs://pages/a/b', 'docs://pages/', 'docs://pages/%E0%A4', 'docs://years/2030'])(
    '%s is not found',
    async (uri) => expect((await read(uri)).error).toMatchObject({ code: notFound, data: { uri } }),
  );

  test('a variable that breaks its schema is named', async () => {
    for (const year of ['1999', 'soon']) {
      const { error } = await read(`docs://years/${year}`);
      expect(error).toMatchObject({
        code: -32602,
        data: { code: 'VALIDATION_FAILED', errors: [{ pointer: '/year' }] },
      });
    }
  });

  test('a missing role is named, and a missing scope is a challenge', async () => {
    expect((await read('docs://staff')).error).toMatchObject({
      message: expect.stringContaining('staff'),
      data: { status: 403 },
    });
    const { status, headers, result } = await read('docs://scoped');
    expect([status, result]).toEqual([403, undefined]);
    expect(headers['www-authenticate']).toContain('scope="mcp:tools docs:read"');
  });

  test.each(['docs://broken', 'docs://malformed'])('%s is an internal error that tells nothing', async (uri) => {
    const { error, body } = await read(uri);
    expect(error.code).toBe(-32603);
    expect(body).not.toContain('hunter2');
  });

  test("a template's variable is completed", async () => {
    const complete = (uri: string) =>
      client.send('completion/complete', {
        ref: { type: 'ref/resource', uri },
        argument: { name: 'year', value: '20' },
      });
    expect((await complete('docs://years/{year}')).result.completion).toEqual({
      values: ['2025', '2026'],
      total: 2,
      hasMore: false,
    });
    expect((await complete('docs://months/{year}')).error.code).toBe(-32602);
  });
});

const inputAt = async (uri: string) => JSON.parse(((await server.as().readResource(uri))[0] as any).text);

test.each([
  ['docs://pages/a%20b', { name: 'a b' }],
  ['docs://years/2026', { year: 2026 }],
  ['file:///src/a.ts', { path: 'src/a.ts' }],
  ['file:///a?lang=en&other=1', { path: 'a', lang: 'en' }],
])('%s gives its handler %j', async (uri, input) => expect(await inputAt(uri)).toEqual(input));

test('a URI that is not text is refused', async () => {
  expect((await mcpClient(server.as(), '2025-11-25').send('resources/read', { uri: 5 })).error.code).toBe(-32602);
});

test('a read is counted under its definition, never under the URI', async () => {
  await inputAt('docs://pages/private-name');
  expect(server.metrics.at(-1)?.dimensions).toMatchObject({ tool_name: 'resource:docs.byName' });
  expect(JSON.stringify([server.metrics, server.logs])).not.toContain('private-name');
});

test('a module that is off has no resources', async () => {
  const off = testClient(app, { deployment: { modules: { docs: false } } });
  await expect(off.as().readResource('docs://bytes')).rejects.toThrow('There is no resource');
  await off.close();
});

test.each(['no-scheme', 'docs://{a}{b}', 'docs://{+a}/{+b}', 'docs://{#a}'])(
  'the URI %s fails at definition',
  (uri) => {
    expect(() => appOf({ bad: defineResource({ ...open, uri, run: echo }) })).toThrow('The resource docs.bad');
  },
);
