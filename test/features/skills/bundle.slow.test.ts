import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build, type Build } from '../../../src/dev/bundle/build.js';
import { startDynamoDb } from '../../../src/dev/local/dynamodb.js';
import { mcpEvent } from '../../bench/events.js';
import { runInstance } from '../../bench/lambda.js';
import { project } from '../../dev/bundle/project.js';

const manifest = '---\nname: letters\ndescription: Writes letters.\n---\nSign with a quill.\n';
const source = `import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
  import { lambdaHandler } from 'gatehouse-mcp/lambda';
  const text = (length) => defineOperation({ description: 'A test.', access: 'authenticated', run: () => 'x'.repeat(length) });
  const modules = [defineModule({ name: 'm', skills: ['skills/letters'], operations: { short: text(3), long: text(9000) } })];
  export const handler = lambdaHandler(defineApp({ name: 'm', version: '1', modules, limits: { resultCharacters: 4000 } }));`;

async function answers({ file }: Build, events: object[], environment = {}) {
  const report = await runInstance({
    file,
    events,
    environment: { POWERTOOLS_TRACE_ENABLED: 'false', ...environment },
  });
  return report.answers.map(({ body }) => JSON.parse(body));
}

describe('the bundle of an app with a skill and a budget', () => {
  const read = mcpEvent('resources/read', { uri: 'skill://letters/SKILL.md' });
  let root: string;
  let bundle: Build;
  beforeAll(async () => {
    root = await project({
      'package.json': '{"name":"m"}',
      'src/handler.ts': source,
      'skills/letters/SKILL.md': manifest,
    });
    bundle = await build({ entry: join(root, 'src/handler.ts'), outdir: join(root, 'out') });
    rmSync(join(root, 'skills'), { recursive: true });
  });

  it('serves the skill without its folder or a YAML parser, and has dev watch the folder', async () => {
    const [listed, file] = await answers(bundle, [mcpEvent('skills/list'), read]);
    expect(listed.result.skills).toMatchObject([
      { frontmatter: { name: 'letters' }, resources: [{ size: manifest.length }] },
    ]);
    expect(file.result.contents[0].text).toBe(manifest);
    expect(Object.keys(bundle.metafile.inputs).filter((input) => /yaml|read-skills/.test(input))).toEqual([]);
    expect(bundle.inputs).toContain(join(root, 'skills/letters'));
  });

  it('keeps a result in one instance, and reads it in another', async () => {
    const { environment, close } = await startDynamoDb();
    try {
      const [kept] = await answers(bundle, [mcpEvent('tools/call', { name: 'm_long' })], environment);
      const input = { id: kept.result.structuredContent.keptResult.id, offset: '8990' };
      const [part] = await answers(
        bundle,
        [mcpEvent('tools/call', { name: 'read_result', arguments: input })],
        environment,
      );
      expect(part.result.structuredContent).toEqual({ value: 'x'.repeat(10), total: 9000 });
    } finally {
      await close();
    }
  });

  it('answers a plain call with every chunk of skills and of read_result deleted', async () => {
    const unwanted = /^chunk:skill-|\/skills\/(?!feature)|budget\/(read-result|part|tool)/;
    const chunks = Object.entries(bundle.metafile.outputs).filter(([path]) => path.endsWith('.mjs'));
    for (const [path, { inputs }] of chunks) {
      if (Object.keys(inputs).some((input) => unwanted.test(input))) rmSync(path);
      else expect(readFileSync(path, 'utf8')).not.toMatch(/quill|Writes letters/);
    }
    const [called, file] = await answers(bundle, [mcpEvent('tools/call', { name: 'm_short' }), read]);
    expect(called.result.structuredContent).toBe('xxx');
    expect(file.error).toBeDefined();
  });
});
