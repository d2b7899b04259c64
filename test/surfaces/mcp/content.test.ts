import { content, defineApp, defineModule, defineOperation, definePrompt, defineResource } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { revisions, mcpClient } from '../../support/mcp.js';

const icons = [
  { src: 'https://example.test/light.png', mimeType: 'image/png', sizes: ['48x48'], theme: 'light' },
  { src: 'https://example.test/dark.svg', sizes: ['any'], theme: 'dark' },
] as const;
const looks = { description: 'A thing.', access: 'authenticated', title: 'Thing', icons } as const;
const annotations = { audience: ['user'], priority: 1, lastModified: '2026-01-01T00:00:00Z' } as const;
const image = { type: 'image', data: 'AA==', mimeType: 'image/png' } as const;
const audio = { type: 'audio', data: 'AQ==', mimeType: 'audio/wav' } as const;
const embedded = { type: 'resource', resource: { uri: 'docs://a', text: 'a' } } as const;
const link = { type: 'resource_link', uri: 'docs://b', name: 'b', title: 'Bee', description: 'About bees.' } as const;

const operations = {
  blocks: defineOperation({
    ...looks,
    run: () => content([{ ...image, annotations }, audio, embedded, { ...link, icons }]),
  }),
  chart: defineOperation({
    ...looks,
    output: { type: 'object', properties: { points: { type: 'integer' } }, required: ['points'] },
    run: () => content([image], { points: 3 }),
  }),
  malformed: defineOperation({ ...looks, run: () => content([{ type: 'image' } as any]) }),
};

const server = testClient(
  defineApp({
    name: 'gallery',
    version: '1',
    title: 'Gallery',
    icons,
    websiteUrl: 'https://example.test',
    instructions: 'Look first.',
    modules: [
      defineModule({
        name: 'show',
        operations,
        resources: {
          fixed: defineResource({ ...looks, uri: 'docs://a', annotations, run: () => 'a' }),
          template: defineResource({ ...looks, uri: 'docs://a/{id}', run: () => 'a' }),
        },
        prompts: { plain: definePrompt({ ...looks, run: () => 'a' }) },
      }),
    ],
  }),
);
afterAll(() => server.close());

describe.each(revisions)('a client of %s', (revision) => {
  const client = mcpClient(server.as(), revision);
  const call = async (name: string) => (await client.send('tools/call', { name })).result;
  const since = <T>(first: string, value: T) => (revision >= first ? value : undefined);
  const known = { ...annotations, lastModified: since('2025-06-18', annotations.lastModified) };

  test('gets every block in a form that it knows', async () => {
    const linked =
      revision === '2025-03-26'
        ? { type: 'text', text: 'Bee: docs://b\nAbout bees.' }
        : { ...link, icons: since('2025-11-25', icons) };
    expect((await call('show_blocks')).content).toEqual([{ ...image, annotations: known }, audio, embedded, linked]);
  });

  test('gets data in the envelope, before the blocks', async () => {
    const result = await call('show_chart');
    expect(JSON.parse(result.content[0].text).data).toEqual({ points: 3 });
    expect(result.content.slice(1)).toEqual([image]);
    expect(result.structuredContent).toEqual(since('2025-06-18', { points: 3 }));
  });

  test('never gets a malformed block', async () => {
    const result = await call('show_malformed');
    expect([result.isError, result.content.length]).toEqual([true, 1]);
    expect(JSON.parse(result.content[0].text).error.code).toBe('INTERNAL_ERROR');
  });

  test.each([
    ['tools/list', 'tools'],
    ['resources/list', 'resources'],
    ['resources/templates/list', 'resourceTemplates'],
    ['prompts/list', 'prompts'],
  ])('gets titles and icons in %s if it knows them', async (method, member) => {
    const [first] = (await client.send(method)).result[member];
    expect([first.title, first.icons]).toEqual([since('2025-06-18', 'Thing'), since('2025-11-25', icons)]);
  });

  test("gets a resource's annotations as far as it knows them", async () => {
    expect((await client.send('resources/list')).result.resources[0].annotations).toEqual(known);
  });

  test("gets the server's identity as far as it knows it", async () => {
    const { result } = await client.open();
    expect(result.instructions).toBe('Look first.');
    expect(result.serverInfo ?? result._meta['io.modelcontextprotocol/serverInfo']).toEqual({
      name: 'gallery',
      version: '1',
      title: since('2025-06-18', 'Gallery'),
      icons: since('2025-11-25', icons),
      websiteUrl: since('2025-11-25', 'https://example.test'),
    });
  });
});
