import { execFile } from 'node:child_process';
import { readFile, symlink } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { build, type Build } from '../../../src/dev/bundle/build.js';
import { bundle } from '../../../src/dev/bundle/esbuild.js';
import { xraySdk } from '../../../src/dev/bundle/xray-sdk.js';
import { mcpEvent } from '../../bench/events.js';
import { runInstance, type Report } from '../../bench/lambda.js';
import { entrySource, linesOf, project } from './project.js';

// What an author's own code sees of the libraries that Gatehouse also uses.
const ownCode = `import http from 'node:http';
  import { Logger } from '@aws-lambda-powertools/logger';
  import cls from 'cls-hooked/context.js';
  import xray from 'aws-xray-sdk-core';
  function tracesAwsSdk(VERSION) {
    try { return Boolean(xray.captureAWS({ VERSION })); } catch { return false; }
  }
  export function look() {
    const logger = new Logger({ serviceName: 'mine' });
    logger.info('mine', { count: 10n, nested: { error: Object.assign(new Error('failed'), { stack: '' }) } });
    return {
      printsThroughNodeConsole: logger.console instanceof console.Console,
      http: http === process.getBuiltinModule('http'),
      clsHooked: Object.keys(cls).sort(),
      tracesAwsSdk: ['2.7.9', '2.10.0'].map(tracesAwsSdk),
    };
  }`;

describe('an author’s own imports', () => {
  let folder: string;
  let built: Build;
  let report: Report;
  beforeAll(async () => {
    folder = await project({
      'handler.ts': entrySource({ look: 'run: look' }, `import { look } from './own.mjs';`),
      // The very name that the X-Ray SDK imports.
      'own.mjs': ownCode.replace('context.js', 'context'),
      'unbundled.mjs': `${ownCode} console.log(JSON.stringify(look()));`,
    });
    await symlink(resolve('node_modules'), join(folder, 'node_modules'));
    built = await build({ entry: join(folder, 'handler.ts'), outdir: join(folder, 'out') });
    report = await runInstance({ file: built.file, events: [mcpEvent('tools/call', { name: 'notes_look' })] });
  });

  it('give the published Logger, cls-hooked and node:http, as they do without a bundle', async () => {
    const { stdout } = await promisify(execFile)(process.execPath, [join(folder, 'unbundled.mjs')], { env: {} });
    const [line, seen] = linesOf(stdout);
    expect(seen).toEqual({
      printsThroughNodeConsole: true,
      http: true,
      clsHooked: expect.arrayContaining(['reset']),
      tracesAwsSdk: [false, true],
    });
    expect(JSON.parse(report.answers[0]!.body).result.structuredContent).toEqual(seen);
    expect(linesOf(report.output).find(({ message }) => message === 'mine')).toEqual({
      ...line,
      timestamp: expect.any(String),
      xray_trace_id: report.segments[0].trace_id,
    });
  });

  it('are bundled from the files on disk, as is every other library', async () => {
    // esbuild records the size of the text that it was given, so a plugin's edit would show.
    const libraries = Object.entries(built.metafile.inputs).filter(([path]) => /^[^:]*node_modules\//.test(path));
    expect(libraries.map(([path]) => path)).toContainEqual(expect.stringMatching(/logger\/lib\/esm\/Logger\.js$/));
    for (const [path, { bytes }] of libraries) expect([path, bytes]).toEqual([path, (await readFile(path)).length]);
  });
});

it('waits on the emitter of Tracer’s X-Ray SDK, when a project holds two copies', async () => {
  const emitter = 'aws-xray-sdk-core/dist/lib/segment_emitter.js';
  const folder = await project({
    'node_modules/@aws-lambda-powertools/tracer/index.js': '',
    [`node_modules/${emitter}`]: '',
    'node_modules/gatehouse-mcp/package.json': '{ "name": "gatehouse-mcp" }',
    'node_modules/gatehouse-mcp/xray.js': `import '${emitter}';`,
    [`node_modules/gatehouse-mcp/node_modules/${emitter}`]: '',
  });
  const entryPoints = [join(folder, 'node_modules/gatehouse-mcp/xray.js')];
  const { metafile } = await bundle({ entryPoints, outdir: join(folder, 'out'), plugins: [xraySdk] });
  const emitters = Object.keys(metafile.inputs).filter((path) => path.endsWith(emitter));
  expect(emitters.map((path) => relative(folder, path))).toEqual([`node_modules/${emitter}`]);
});
