import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMock } from '../../features/connections/mock.js';
import { documentOf, fromFiles, json, newFolder, serve, text, write } from './imported.js';

const to = ($ref: string, rest = {}) => ({ $ref, ...rest });
const query = (name: string) => ({ name, in: 'query', schema: text });
const argumentsOf = (tool: any) => Object.keys(tool.inputSchema.properties);

test('references are followed into other files, wherever they stand', async () => {
  const document = await fromFiles(
    {
      'api.yaml': documentOf({}, { paths: to('paths.yaml'), components: { schemas: to('my models/all.json') } }),
      'paths.yaml': { '/a/{id}': { delete: to('operations/remove.yml') }, '/b': to('operations/b.yaml#/item') },
      'operations/remove.yml':
        'operationId: remove\ndescription: { $ref: "b.yaml#/words" }\nparameters: { $ref: "b.yaml#/list" }',
      'operations/b.yaml': {
        words: 'Removes it.',
        list: [query('force'), to('#/why')],
        why: query('why'),
        item: { post: { operationId: 'add', requestBody: json(to('../api.yaml#/components/schemas/Node')) } },
      },
      'my models/all.json': { Node: to('node.yaml') },
      'my models/node.yaml': {
        type: 'object',
        properties: {
          id: to('../my%20models/name.yaml', { readOnly: true }),
          name: to('name.yaml', { description: 'Its name.' }),
          children: { type: 'array', items: to('node.yaml') },
        },
      },
      'my models/name.yaml': { type: 'string', maxLength: 3 },
    },
    join(newFolder(), 'Zürich 100%'),
  );
  const { tools, skipped, request, call } = await serve(document);
  expect(skipped).toEqual([]);
  expect([tools.crm_remove.description, ...argumentsOf(tools.crm_remove)]).toEqual([
    'Removes it.',
    'id',
    'force',
    'why',
  ]);
  expect(argumentsOf(tools.crm_add)).toEqual(['name', 'children']);
  expect((await request('remove', { id: '1', why: 'old' })).url).toBe('https://crm.example/v2/a/1?why=old');
  await expect(call('add', { children: [{ name: 'long' }] })).rejects.toThrow('/children/0/name');
});

test('an operation may be a reference inside its own document', async () => {
  const shared = { operationId: 'find', parameters: [query('q')] };
  const { tools } = await serve(documentOf({}, { paths: { '/a': { get: to('#/x-find') } }, 'x-find': shared }));
  expect(argumentsOf(tools.crm_find)).toEqual(['q']);
});

test('what cannot be followed is named with its cause, and nothing is fetched or imported hollow', async () => {
  const server = await startMock(() => Response.json(text));
  const [folder, outside] = [newFolder(), join(newFolder(), 'private.yaml')];
  writeFileSync(outside, 'type: string');
  symlinkSync(outside, join(folder, 'link.yaml'));
  const bodies = {
    url: to(`${server.url}/a.json`),
    urlInFile: to('onward.yaml'),
    missing: to('gone.yaml'),
    pointer: to('fine.yaml#/gone'),
    latin: to('latin.yaml'),
    empty: to('empty.yaml'),
    absolute: to(outside),
    linked: to('link.yaml'),
    settings: to('.env'),
    loop: to('loop.yaml'),
    members: { properties: to('gone.yaml') },
  };
  const document = documentOf({
    ...Object.fromEntries(
      Object.entries(bodies).map(([id, schema]) => [id, { at: `PUT /${id}`, requestBody: json(schema) }]),
    ),
    fine: { at: 'PUT /fine', requestBody: json(to('fine.yaml')) },
    list: { at: 'GET /list', parameters: to('gone.yaml') },
    content: { at: 'PUT /content', requestBody: { content: to('gone.yaml') } },
    media: { at: 'PUT /media', requestBody: { content: { 'application/json': to('gone.yaml') } } },
  });
  const files = {
    'api.yaml': { ...document, paths: { ...document.paths, '/a': { delete: to('gone.yaml'), put: 'put.yaml' } } },
    'fine.yaml': text,
    'onward.yaml': to(`${server.url}/b.json`),
    'latin.yaml': Buffer.from('enum: [Zürich]', 'latin1'),
    'empty.yaml': '',
    'loop.yaml': to('loop.yaml'),
    '.env': 'description: secret',
  };
  const { imported, skipped } = await fromFiles(files, folder).then(write).finally(server.close);
  expect(server.seen).toEqual([]);
  expect(imported).toEqual(['fine']);
  const [gone, far] = ['"gone.yaml" cannot be read, as there is no such file', "neither the document's folder"];
  const causes = {
    'DELETE /a': gone,
    'PUT /a': 'where the document should describe it',
    url: 'nothing is fetched',
    urlInFile: 'nothing is fetched',
    missing: gone,
    pointer: '"fine.yaml#/gone" leads nowhere',
    latin: 'not UTF-8',
    empty: 'it is empty',
    absolute: far,
    linked: far,
    settings: 'does not end in .json',
    loop: 'leads nowhere',
    members: gone,
    list: gone,
    content: gone,
    media: gone,
  };
  expect(skipped).toEqual(Object.entries(causes).map(([id, cause]) => ({ id, cause: expect.stringContaining(cause) })));
});
