import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { mcpEvent } from '../../bench/events.js';
import { runInstance } from '../../bench/lambda.js';
import { startMock } from '../../features/connections/mock.js';
import { documentOf, json, text } from '../openapi/imported.js';
import { compile } from '../../support/compile.js';
import { expectFailure, gatehouse } from './command.js';

// Inside the repository, where `gatehouse-mcp` means the source.
mkdirSync('dist', { recursive: true });
const folder = mkdtempSync(resolve('dist/import-'));
afterAll(() => rmSync(folder, { recursive: true }));

const node = { $ref: '#/components/schemas/Node' };
const listOf = (items: object) => ({ type: 'array', items });
const grid = listOf(listOf(listOf(text)));
const document = documentOf(
  {
    addNode: {
      at: 'POST /trees/{id}',
      summary: 'Add \u001b[2Ja node',
      parameters: [{ name: 'X-Org-Id', in: 'header', schema: text }],
      requestBody: json(node),
      responses: { 200: json(node) },
    },
    broken: { at: 'GET /broken', parameters: [{ $ref: 'other.yaml' }] },
  },
  {
    openapi: '3.1.0',
    security: [{ key: [] }],
    components: {
      securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'x-key' } },
      schemas: {
        Node: {
          type: 'object',
          properties: {
            name: { type: ['string', 'null'] },
            constructor: text,
            children: { type: 'array', items: node },
            grid,
          },
        },
      },
    },
  },
);
writeFileSync(join(folder, 'api.yaml'), stringify(document));
const run = (...options: string[]) => gatehouse(['import', 'api.yaml', ...options], {}, folder);

test('with only a file, it lists the operations and writes nothing', async () => {
  expect(await run()).toMatchObject({
    code: 0,
    stdout: 'addNode  POST /trees/{id}  Add \\x1b[2Ja node\nbroken   GET /broken\n',
  });
  expect(readdirSync(folder)).toEqual(['api.yaml']);
});

test('it needs a choice and an access rule, and fails for a named operation that cannot be imported', async () => {
  expectFailure(await run('--name', 'crm', '--all'), 2, /--role or --scope/);
  expectFailure(await run('--name', 'crm', '--role', 'sales'), 2, /--operation, --tag or --all/);
  expectFailure(
    await run('--name', 'crm', '--role', 'sales', '--operation', 'broken'),
    1,
    /Cannot import broken: its reference "other.yaml" cannot be read, as there is no such file/,
  );
  expectFailure(await run('--name', 'crm', '--role', 'sales', '--all'), 1, /"X-Org-Id", as in "addNode"/);
  expect(readdirSync(folder)).toEqual(['api.yaml']);
});

test('what it writes compiles, builds with no warning, and calls the API with its key', async () => {
  expect(await run('--name', 'my-crm', '--role', 'sales', '--all', '--bind', 'X-Org-Id=subject')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('GATEHOUSE_CONNECTION_MY_CRM_SECRET'),
  });
  // An argument is fixed as the manual says, in an input that is too deep for its type to be inferred.
  const tool = join(folder, 'src/my-crm/operations/add-node.ts');
  const written = readFileSync(tool, 'utf8');
  expect(written).toContain(`as { type: 'object' }`);
  writeFileSync(tool, written.replace(', input,', `, { ...input, owner: 'acme' },`));
  const entry = join(folder, 'src/handler.ts');
  writeFileSync(
    entry,
    `import { defineApp } from 'gatehouse-mcp';
    import { lambdaHandler } from 'gatehouse-mcp/lambda';
    import { myCrm } from './my-crm/index.js';
    export const handler = lambdaHandler(defineApp({ name: 'app', version: '1.0.0', modules: [myCrm] }));`,
  );
  expect(await compile(entry, 'test/dev/openapi/released/crm/index.ts')).toBe('');
  const { file, warnings } = JSON.parse(
    (await gatehouse(['build', '--entry', entry, '--out', join(folder, 'out'), '--json'])).stdout,
  );
  expect(warnings).toEqual([]);

  const api = await startMock(() => Response.json({ name: 7 }));
  const events = [
    mcpEvent(
      'tools/call',
      { name: 'my-crm_addNode', arguments: { id: 'a b', name: null } },
      { roles: ['sales'], sub: 'ada' },
    ),
  ];
  const environment = { GATEHOUSE_CONNECTION_MY_CRM_URL: api.url, GATEHOUSE_CONNECTION_MY_CRM_SECRET: 'the-key' };
  const { answers } = await runInstance({ file, events, environment }).finally(api.close);
  expect(JSON.parse(answers[0]!.body).result.structuredContent).toEqual({ status: 200, body: { name: 7 } });
  expect(api.seen).toMatchObject([
    { method: 'POST', url: '/trees/a%20b', headers: { 'x-key': 'the-key', 'x-org-id': 'ada' }, body: '{"name":null}' },
  ]);
});
