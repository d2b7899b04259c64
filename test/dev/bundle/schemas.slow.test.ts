import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build, type Build } from '../../../src/dev/bundle/build.js';
import { createMcpClient } from '../../../src/dev/client/mcp.js';
import { post } from '../../../src/dev/cli/post.js';
import { startLocal } from '../../../src/dev/local/service.js';
import { mcpEvent } from '../../bench/events.js';
import { runInstance } from '../../bench/lambda.js';
import { entrySource, project } from './project.js';

const zod = createRequire(import.meta.url).resolve('zod');

async function built(operations: Record<string, string>, preamble?: string): Promise<Build> {
  const folder = await project({ 'handler.ts': entrySource(operations, preamble) });
  return build({ entry: join(folder, 'handler.ts'), outdir: join(folder, 'out') });
}

const translation =
  /src\/schema\/(reading\/(dialects|relink|inline-references|patterns|nullable|keywords)|compiler\/defaults)\.ts|leven/;

test('a bundle serves older dialects and zod, and holds no code that translates them', async () => {
  const { file, inputs } = await built(
    {
      old: `run: (input) => input, input: {
        $schema: 'http://json-schema.org/draft-07/schema#', type: 'object',
        properties: { name: { $ref: '#/definitions/name' }, pay: { anyOf: [{ $ref: '#/definitions/card' }] } },
        definitions: {
          name: { type: 'string', nullable: true, pattern: '^[a-z\\\\_]+$', format: 'nickname', default: 'no_one' },
          card: { type: 'object', properties: { months: { type: 'integer', default: 1 } } },
        } }`,
      zod: `run: ({ id, on }) => ({ id, day: on.getUTCDate(), secret: 1 }),
        input: z.object({
          id: z.string().default(() => String(process.pid)),
          on: z.iso.date().transform((text) => new Date(text)).refine((on) => on.getUTCDate() < 9, 'Too late.'),
        }),
        output: z.object({ id: z.string(), day: z.number() })`,
    },
    `import { z } from ${JSON.stringify(zod)};`,
  );
  const call = (name: string, given: object) => mcpEvent('tools/call', { name: `notes_${name}`, arguments: given });
  const events = [
    mcpEvent('tools/list', {}),
    call('old', { pay: {} }),
    call('old', { name: 'A' }),
    call('zod', { on: '2026-01-02' }),
    call('zod', { on: '2026-01-20' }),
  ];
  const { answers } = await runInstance({ file, events, environment: { POWERTOOLS_TRACE_ENABLED: 'false' } });
  const [list, filled, mismatch, parsed, refined] = answers.map(({ body }) => JSON.parse(body).result);
  expect(list.tools[0].inputSchema.properties.name.anyOf[0].pattern).toBe('^[a-z_]+$');
  expect(list.tools[1].inputSchema.required).toEqual(['on']);
  expect(filled.structuredContent).toEqual({ name: 'no_one', pay: { months: 1 } });
  expect(mismatch.content[0].text).toContain('Must match pattern');
  expect(parsed.structuredContent).toEqual({ id: expect.stringMatching(/^\d+$/), day: 2 });
  expect(parsed.structuredContent.id).not.toBe(String(process.pid));
  expect(refined.content[0].text).toContain('Too late.');
  expect(inputs).toContainEqual(expect.stringContaining('src/schema/read-ahead.ts'));
  expect(inputs.filter((input) => translation.test(input))).toEqual([]);
});

test('a bundle serves events whose schemas are of zod or of an older dialect', async () => {
  const folder = await project({
    'handler.ts': `import { defineApp, defineEvent, defineModule, defineOperation } from 'gatehouse-mcp';
      import { lambdaHandler } from 'gatehouse-mcp/lambda';
      import { z } from ${JSON.stringify(zod)};
      const open = { description: 'A test.', access: 'authenticated' };
      const old = {
        $schema: 'http://json-schema.org/draft-07/schema#', type: 'object',
        properties: { tag: { $ref: '#/definitions/tag' } }, definitions: { tag: { type: 'string', nullable: true } },
      };
      const events = {
        paid: defineEvent({ ...open,
          input: z.object({ tags: z.string().transform((text) => text.split(',')) }),
          payload: z.object({ tag: z.string().default('new') }),
          matches: ({ tag }, { tags }) => tags.indexOf(tag) === 1 }),
        old: defineEvent({ ...open, input: old, payload: old }),
      };
      const pay = defineOperation({ ...open, async run(_input, { emit }) {
        await emit(events.paid, {});
        await emit(events.old, { tag: null });
        return {};
      } });
      const modules = [defineModule({ name: 'notes', operations: { pay }, events })];
      export const handler = lambdaHandler(defineApp({ name: 'notes', version: '1.0.0', modules }));`,
  });
  const service = await startLocal({ entry: join(folder, 'handler.ts'), port: 0, dataDirectory: join(folder, 'data') });
  try {
    const authorization = `Bearer ${await service.token()}`;
    const client = createMcpClient((headers, body) => post(service.url, { ...headers, authorization }, body));
    const paid = { name: 'notes.paid', arguments: { tags: 'old,new' } };
    const old = { name: 'notes.old', arguments: { tag: null } };
    const { cursor } = await client.request('events/poll', paid);
    await client.request('tools/call', { name: 'notes_pay' });
    expect((await client.request('events/poll', { ...paid, cursor })).events).toMatchObject([{ data: { tag: 'new' } }]);
    expect((await client.request('events/poll', { ...old, cursor })).events).toMatchObject([{ data: { tag: null } }]);
    expect((await client.list('events/list', 'events'))[0]).toMatchObject({
      inputSchema: { required: ['tags'] },
      payloadSchema: { properties: { tag: { type: 'string' } } },
    });
  } finally {
    await service.close();
  }
});

test('a bundle starts with another name than it was built with, and beside an app that it does not serve', async () => {
  const folder = await project({
    'handler.ts': `import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
      import { lambdaHandler } from 'gatehouse-mcp/lambda';
      import { z } from ${JSON.stringify(zod)};
      const open = { description: 'A test.', access: 'authenticated', run: (input) => input };
      const appOf = (name, operations) =>
        defineApp({ name, version: '1.0.0', modules: [defineModule({ name: 'notes', operations })] });
      const input = (whose) => z.object({ id: z.string(), whose: z.string().default(whose) });
      const get = (whose) => defineOperation({ ...open, rest: 'GET /notes/{id}', input: input(whose) });
      export const handler = lambdaHandler(appOf(process.env.SERVICE ?? 'notes', { get: get('served') }));
      const old = defineOperation({ ...open, input: { $ref: '#/definitions/a', definitions: { a: { type: 'object' } } } });
      appOf('admin', { get: get('other'), old });
      appOf('archive', { find: get('other') });`,
  });
  const { file } = await build({ entry: join(folder, 'handler.ts'), outdir: join(folder, 'out') });
  const events = [mcpEvent('tools/call', { name: 'notes_get', arguments: { id: 'a' } })];
  const environment = { POWERTOOLS_TRACE_ENABLED: 'false', SERVICE: 'notes-prod' };
  const { answers } = await runInstance({ file, events, environment });
  expect(JSON.parse(answers[0]!.body).result.structuredContent).toEqual({ id: 'a', whose: 'served' });
});

test('an app of plain schemas starts with no code for dialects or libraries, and lists one that it was not built with', async () => {
  const late = (schema: string) => `input: process.env.LATE ? ${schema} : { type: 'object' }, run: () => null`;
  const { file, inputs, metafile } = await built({
    library: late(`{ '~standard': {} }`),
    referred: late(`{ $ref: '#/$defs/a', $defs: { a: { type: 'object' } } }`),
  });
  expect(inputs.filter((input) => translation.test(input) || /read-ahead|node_modules\/zod/.test(input))).toEqual([]);
  const environment = { POWERTOOLS_TRACE_ENABLED: 'false', LATE: '1' };
  const { answers } = await runInstance({ file, events: [mcpEvent('tools/list', {})], environment });
  const listed = { inputSchema: { type: 'object' } };
  expect(JSON.parse(answers[0]!.body).result.tools).toMatchObject([listed, listed]);
  const atStart = new Set(Object.keys(metafile.outputs).filter((path) => path.endsWith('index.mjs')));
  for (const chunk of atStart) {
    for (const { path, kind } of metafile.outputs[chunk]?.imports ?? [])
      if (kind === 'import-statement') atStart.add(path);
  }
  const sources = [...atStart].flatMap((chunk) => Object.keys(metafile.outputs[chunk]?.inputs ?? {}));
  expect(sources).toContain('src/pipeline/input/validate.ts');
  expect(sources.filter((source) => /^src\/.*library/.test(source))).toEqual([]);
});
