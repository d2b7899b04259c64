import { content, defineApp, defineModule, definePrompt, defineResource, defineView } from '../../../src/index.js';
import { testClient } from '../../../src/dev/testing/index.js';
import { appOf, operation } from '../../support/apps.js';
import { connect, eras, modern, modernMeta } from '../../support/mcp.js';

const file = 'test/features/views/plain.html';
const view = defineView({
  name: 'plain',
  file,
  csp: { connectDomains: ['https://api.example.com'] },
  permissions: ['clipboardWrite'],
  prefersBorder: false,
  _meta: { 'openai/widgetDomain': 'https://example.com' },
});
const app = appOf({
  show: { view, access: { roles: ['clerk'] }, _meta: { 'example.com/hint': 1 } },
  audit: { view, access: { roles: ['auditor'], scopes: ['books:read'] } },
  refresh: { visibility: ['app'] },
  bare: { access: { roles: ['clerk'] } },
});
const withApps = { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } } };
const clerk = { roles: ['clerk'] };
const uriOf = async (given = app): Promise<string> =>
  ((await testClient(given).as(clerk).listTools())[0] as any)._meta.ui.resourceUri;

describe.each(eras)('on %s', (era) => {
  const read = (uri: string, identity: object = clerk) =>
    connect(app, era, identity).send('resources/read', { uri }, { 'mcp-name': uri });

  async function toolsFor(capabilities: object) {
    const client = connect(app, era, clerk);
    const _meta = { ...modernMeta, 'io.modelcontextprotocol/clientCapabilities': capabilities };
    if (era === modern) return (await client.send('tools/list', { _meta })).result.tools as any[];
    const { headers } = await client.send('initialize', { protocolVersion: era, capabilities });
    return (await client.send('tools/list', {}, { 'mcp-session-id': headers['mcp-session-id'] })).result.tools as any[];
  }

  test('a tool names its view beside its own _meta, and the view is read with what it declares', async () => {
    const [show, refresh, bare] = await toolsFor(withApps);
    const uri = expect.stringMatching(/^ui:\/\/view\/plain\/[0-9a-f]{16}\.html$/);
    expect(show._meta).toEqual({ 'example.com/hint': 1, ui: { resourceUri: uri } });
    expect(refresh._meta).toEqual({ ui: { visibility: ['app'] } });
    expect(bare).not.toHaveProperty('_meta');
    expect((await read(show._meta.ui.resourceUri)).result.contents).toEqual([
      {
        uri,
        mimeType: 'text/html;profile=mcp-app',
        text: '<!DOCTYPE html><html><head></head><body><p>A plain view</p>\n</body></html>',
        _meta: {
          'openai/widgetDomain': 'https://example.com',
          ui: {
            csp: { connectDomains: ['https://api.example.com'] },
            permissions: { clipboardWrite: {} },
            prefersBorder: false,
          },
        },
      },
    ]);
  });

  test('a client without Apps is not shown a tool that is only for views, and gets the same results', async () => {
    expect((await toolsFor({})).map(({ name }) => name)).toEqual(['t_show', 't_bare']);
    const client = connect(appOf({ show: { view }, bare: {} }, { resultText: 'bare' }), era);
    expect((await client.call('t_show')).result).toEqual((await client.call('t_bare')).result);
  });

  test('the server says that it has resources', async () => {
    const { result } = await connect(app, era).send(era === modern ? 'server/discover' : 'initialize');
    expect(result.capabilities.resources).toEqual({});
  });

  test('any one of its tools opens a view, and a caller who lacks only a scope is asked to step up', async () => {
    const uri = await uriOf();
    expect((await read(uri, { roles: ['auditor'] })).result.contents).toHaveLength(1);
    expect((await read(uri, {})).error.data.code).toBe('FORBIDDEN');
    const lacking = await read(uri, { roles: ['auditor'], scopes: [] });
    expect([lacking.status, lacking.headers['www-authenticate']]).toEqual([403, expect.stringContaining('books:read')]);
  });

  test.each(['ui://view/other/0.html', 'ui://view/constructor/0.html', 'ui://view/plain/../x', 'ui://'])(
    '%s is not found',
    async (uri) => expect((await read(uri)).error.message).toMatch(/^There is no resource/),
  );
});

test('a 2025 client that sends no session id, and so may have Apps, is shown every tool', async () => {
  const { result } = await connect(app, '2025-11-25').send('tools/list', {}, { 'mcp-session-id': undefined });
  expect(result.tools.map(({ name }: any) => name)).toEqual(['t_refresh']);
});

test("another build's address gives this build's view, which must not be cached", async () => {
  const read = async (uri: string) =>
    (await connect(app, modern, clerk).send('resources/read', { uri }, { 'mcp-name': uri })).result;
  const [current, stale] = [await read(await uriOf()), await read('ui://view/plain/0123456789abcdef.html')];
  expect([current.ttlMs, stale.ttlMs]).toEqual([86_400_000, 0]);
  expect(stale.contents[0].text).toBe(current.contents[0].text);
});

test('the address changes with what the view declares', async () => {
  const of = (more: object) => uriOf(appOf({ show: { view: defineView({ name: 'plain', file, ...more }) } }));
  expect(await of({})).toBe(await of({}));
  expect(await of({ permissions: ['camera'] })).not.toBe(await of({}));
});

test('a view goes with its module when that is switched off', async () => {
  const caller = testClient(app, { deployment: { modules: { t: false } } }).as(clerk);
  await expect(caller.readResource(await uriOf())).rejects.toThrow(/no resource/);
});

test("an author's own ui:// resource is still served, and definitions carry their _meta", async () => {
  const common = { description: 'For a test.', access: 'authenticated', _meta: { a: 1 }, run: () => 'text' } as const;
  const module = defineModule({
    name: 't',
    operations: { tool: operation({ _meta: { a: 1 }, run: () => content([], 1, { _meta: 'no' as never }) }) },
    resources: { own: defineResource({ ...common, uri: 'ui://view/own/0.html' }) },
    prompts: { own: definePrompt(common) },
  });
  const own = defineApp({ name: 'test', version: '1', modules: [module] });
  const client = connect(own);
  for (const list of ['tools', 'resources', 'prompts'])
    expect((await client.send(`${list}/list`)).result[list][0]._meta).toEqual({ a: 1 });
  expect(await testClient(own).as().readResource('ui://view/own/0.html')).toMatchObject([{ _meta: { a: 1 } }]);
  expect((await client.call('t_tool')).result.isError).toBe(true);
  expect(JSON.stringify(client.logs)).toContain('_meta must be an object');
});

const named = (more: object) => ({ view: defineView({ name: 'v', file, ...more }) });

test.each([
  [{ view: 'a.html' }, 'The operation t.a: view is "a.html". Give what defineView gives.'],
  [{ visibility: 'app' }, `visibility is "app". Give a list of one or more.`],
  [{ visibility: [] }, 'visibility is [].'],
  [named({ name: 'a b' }), 'The view "a b": name is "a b". A name is a letter'],
  [named({ file: 'main.ts' }), 'Give the path of an HTML file'],
  [named({ file: 'gone.html' }), `The view "v": there is no file ${process.cwd()}/gone.html.`],
  [named({ permission: [] }), 'Did you mean "permissions"?'],
  [named({ permissions: ['usb'] }), `Write 'camera', 'microphone'`],
  [named({ csp: { connectDomain: [] } }), 'Did you mean "connectDomains"?'],
  [named({ csp: { connectDomains: 'https://a.test' } }), 'csp.connectDomains is "https://a.test". Give a list'],
  [named({ csp: { connectDomains: ['https://a.test; script-src *'] } }), 'Give an origin'],
  [named({ name: 'plain' }), 'Two different views have the name "plain".'],
])('%j is refused', async (definition, message) => {
  const list = async () =>
    testClient(appOf({ a: definition as never, b: { view } }))
      .as()
      .listTools();
  await expect(list()).rejects.toThrow(message);
});
