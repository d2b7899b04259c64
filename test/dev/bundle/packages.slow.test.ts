import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rm, symlink, truncate, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { build } from '../../../src/dev/bundle/build.js';
import type { BuildTarget } from '../../../src/dev/bundle/packages/shipment.js';
import { mcpEvent } from '../../bench/events.js';
import { runInstance } from '../../bench/lambda.js';
import { entrySource, packageFiles, project } from './project.js';

const manifest = (gatehouse: unknown, more = {}) => JSON.stringify({ name: 'notes', gatehouse, ...more });
const builtIn = (folder: string, target?: BuildTarget) =>
  build({ entry: join(folder, 'src/handler.ts'), outdir: join(folder, 'out'), target });

/** Moves a bundle away, deletes all that it was built from, and calls each tool. */
async function callAway(outdir: string, sources: string, names: readonly string[]): Promise<Record<string, any>> {
  const away = join(await project(), 'an odd #place');
  await cp(outdir, away, { recursive: true, verbatimSymlinks: true });
  await rm(sources, { recursive: true });
  const events = names.map((name) => mcpEvent('tools/call', { name: `notes_${name}`, arguments: {} }));
  const environment = { NODE_OPTIONS: '--no-experimental-require-module' };
  const { answers, output } = await runInstance({ file: join(away, 'index.mjs'), events, environment });
  const results = answers.map(({ body }) => JSON.parse(body.replaceAll(away, '')).result);
  return Object.fromEntries(
    names.map((name, at) => [name, results[at].isError ? output : results[at].structuredContent]),
  );
}

describe('a bundle that is moved away from its project', () => {
  let results: Record<string, any>;
  let warnings: string[];
  let shipped: string[];
  beforeAll(async () => {
    const operations = {
      own: `run: async () => (await import('./deep/own.js')).default`,
      reader: `run: () => ({ reader: reader(), modern: modern() })`,
      whole: `run: async () => ({ driver: load('driver'), versions, esm, late: (await import('whole')).default.versions })`,
      shared: `run: () => ({ same: load('driver').state === state })`,
      unlisted: `run: () => ({ found: existsSync(new URL('../notes.txt', import.meta.url)) })`,
      joined: `run: async () => (await import('./deep/joined.js')).default`,
      layer: `run: async () => ({ code: await import('in-a-layer').catch((error) => error.code) })`,
    };
    const preamble = `import { existsSync } from 'node:fs'; import reader from 'reader'; import { modern } from '@acme/modern';
      import { load, versions } from 'whole'; import { esm } from 'esm-only'; import { state } from 'driver';
      import { unused } from 'shaken';`;
    const settings = { install: ['whole', 'esm-only'], external: ['in-a-layer'], assets: ['templates'] };
    const folder = await project({
      'package.json': manifest(settings, { dependencies: { driver: '1' } }),
      'templates/a b.txt': 'Dear all',
      'notes.txt': '',
      'data/a.txt': '',
      'data/b.txt': '',
      'data/c.txt': '',
      'src/deep/joined.ts': `import { existsSync, readFileSync } from 'node:fs'; import { dirname, join } from 'node:path';
        import { fileURLToPath } from 'node:url';
        const __dirname = dirname(fileURLToPath(import.meta.url));
        const unlisted = [join(__dirname, '../../data/a.txt'), __dirname + '/../../data/b.txt', \`\${__dirname}/../../data/c.txt\`];
        export default { text: readFileSync(__dirname + '/../../templates/a b.txt', 'utf8'), found: unlisted.some(existsSync) };`,
      'src/handler.ts': entrySource(operations, preamble),
      'src/deep/own.ts': `import { readFileSync } from 'node:fs'; import { createRequire } from 'node:module';
        const URL = globalThis.URL, require = createRequire(import.meta.url);
        const text: string = readFileSync(new URL('../../templates/a b.txt', import.meta.url), 'utf8');
        export default { text, names: [__dirname, __filename, import.meta.dirname, import.meta.filename],
          required: require('required'), font: readFileSync(new URL(import.meta.resolve('fonts/a.ttf')), 'utf8') };`,
      ...packageFiles('required', { 'index.js': `module.exports = 'required';` }),
      ...packageFiles('fonts', { 'a.ttf': 'glyphs' }),
      ...packageFiles('shaken', { 'index.js': 'export const unused = () => __dirname;' }, { sideEffects: false }),
      ...packageFiles(
        'reader',
        {
          'index.js': `#!/usr/bin/env node\n'use strict'; var process = require('process'); const { readFileSync: read } = require('fs');
          module.exports = () => [read(__dirname + '/data/a.txt', 'utf8'), read(require.resolve('words/b.txt'), 'utf8')];`,
          'data/a.txt': 'a',
        },
        { dependencies: { words: '1' } },
      ),
      ...packageFiles('words', { 'b.txt': 'b' }),
      ...packageFiles(
        '@acme/modern',
        {
          'index.js': `import { createRequire } from 'node:module'; import inner from 'reader';
          export const modern = () => [createRequire(import.meta.url)('./package.json').name, inner()];`,
        },
        { type: 'module', dependencies: { reader: '2' } },
      ),
      ...packageFiles(
        '@acme/modern/node_modules/reader',
        {
          'index.js': `module.exports = () => require('fs').readFileSync(__dirname + '/data/a.txt', 'utf8');`,
          'data/a.txt': 'second copy',
        },
        { name: 'reader', version: '2.0.0' },
      ),
      ...packageFiles(
        'whole',
        {
          'index.js': `Object.assign(exports, { load: (name) => require(name), versions: [require('one'), require('two')] });
          exports.never = () => require('not-installed');`,
        },
        { dependencies: { one: '1', two: '1' }, peerDependenciesMeta: { driver: {}, 'not-installed': {} } },
      ),
      ...packageFiles('one', { 'index.js': `module.exports = 'one 1';` }, { dependencies: { whole: '1' } }),
      ...packageFiles('two', { 'index.js': `module.exports = require('one');` }, { dependencies: { one: '2' } }),
      ...packageFiles('two/node_modules/one', { 'index.js': `module.exports = 'one 2';` }, { name: 'one' }),
      ...packageFiles('driver', { 'index.js': 'exports.state = {};' }),
      ...packageFiles('esm-only', { 'a.js': 'export const esm = true;' }, { type: 'module', exports: './a.js' }),
    });
    ({ warnings } = await builtIn(folder));
    shipped = await readdir(join(folder, 'out/node_modules'));
    results = await callAway(join(folder, 'out'), folder, Object.keys(operations));
  });

  it("tells the project's code where it is, and holds what that code names", () =>
    expect(results.own).toEqual({
      text: 'Dear all',
      names: ['/src/deep', '/src/deep/own.ts', '/src/deep', '/src/deep/own.ts'],
      required: 'required',
      font: 'glyphs',
    }));

  it('lets each dependency read its own files, with no setting', () =>
    expect(results.reader).toEqual({ reader: ['a', 'b'], modern: ['@acme/modern', 'second copy'] }));

  it('holds installed packages whole, each with the versions and peers that it had', () => {
    const versions = ['one 1', 'one 2'];
    expect(results.whole).toEqual({ driver: { state: {} }, versions, late: versions, esm: true });
  });

  it('has one copy of a package that the project and an installed package share', () =>
    expect(results.shared).toEqual({ same: true }));

  it('leaves out an external package, and one whose code is never used', () => {
    expect(results.layer).toEqual({ code: 'ERR_MODULE_NOT_FOUND' });
    expect(shipped).toContain('reader');
    expect(shipped).not.toContain('shaken');
  });

  it("finds an asset by a path that leads through its source file's folder", () =>
    expect(results.joined).toEqual({ text: 'Dear all', found: false }));

  it('lacks a file that is no asset, of which the build warned', () => {
    expect(results.unlisted).toEqual({ found: false });
    expect(warnings).toEqual([
      ...['a', 'b', 'c'].map((name) => expect.stringContaining(`joined.ts refers to data/${name}.txt`)),
      expect.stringMatching(/handler\.ts refers to notes\.txt.*"assets": \["templates", "notes\.txt"\]/s),
    ]);
  });
});

it("ships a workspace's packages without links or hidden files, and assets from above the project", async () => {
  const run = `run: () => ({ lib: lib(), text: readFileSync(new URL('../../../texts/a.txt', import.meta.url), 'utf8') })`;
  const root = await project({
    'package.json': JSON.stringify({ name: 'all', workspaces: ['packages/*'] }),
    'texts/a.txt': 'above',
    'packages/app/package.json': manifest({ assets: ['../../texts'] }),
    'packages/app/src/handler.ts': entrySource(
      { read: run },
      `import { readFileSync } from 'node:fs'; import lib from 'lib';`,
    ),
    'packages/lib/package.json': '{ "name": "lib" }',
    'packages/lib/index.js': `module.exports = () => require('fs').readFileSync(__dirname + '/b.txt', 'utf8');`,
    'packages/lib/b.txt': 'beside',
    'packages/lib/.env': 'SECRET=1',
  });
  await mkdir(join(root, 'node_modules'));
  await symlink('../packages/lib', join(root, 'node_modules/lib'));
  const outdir = dirname((await builtIn(join(root, 'packages/app'))).file);
  expect(await readdir(join(outdir, 'node_modules/lib'))).toEqual(['b.txt', 'index.js', 'package.json']);
  expect(await callAway(outdir, root, ['read'])).toEqual({ read: { lib: 'beside', text: 'above' } });
});

it('removes what it shipped before, and fails for Lambda when over the size limit', async () => {
  const folder = await project({
    'package.json': manifest({ install: ['@big/one'], assets: ['data'] }),
    'src/handler.ts': entrySource({ none: 'run: () => null' }),
    'data/model.bin': '',
    ...packageFiles('@big/one', { 'index.js': '' }),
  });
  await builtIn(folder);
  await truncate(join(folder, 'data/model.bin'), 100 << 20);
  await truncate(join(folder, 'node_modules/@big/one/index.js'), 150 << 20);
  await expect(builtIn(folder, 'lambda')).rejects.toThrow(
    /Lambda takes 250 MiB.*\n +150\.0 MiB +node_modules\/@big\/one\n +100\.0 MiB +data\n.*the bundled code/,
  );
  expect(await readFile(join(folder, 'out/data/model.bin'), 'utf8')).toBe('');
  await writeFile(join(folder, 'package.json'), manifest({}));
  await builtIn(folder);
  expect(['data', 'node_modules'].filter((name) => existsSync(join(folder, 'out', name)))).toEqual([]);
});

const uses = (name: string) => entrySource({ use: 'run: () => used' }, `import used from '${name}';`);

it('builds an app that imports an external package which only its layer has', async () => {
  const folder = await project({ 'package.json': manifest({ external: ['layer'] }), 'src/handler.ts': uses('layer') });
  const away = await project(packageFiles('layer', { 'index.js': 'module.exports = { from: "layer" };' }));
  await cp(dirname((await builtIn(folder)).file), join(away, 'task'), { recursive: true });
  const events = [mcpEvent('tools/call', { name: 'notes_use', arguments: {} })];
  const { answers } = await runInstance({ file: join(away, 'task/index.mjs'), events });
  expect(JSON.parse(answers[0]!.body).result.structuredContent).toEqual({ from: 'layer' });
});

const awkward = {
  ...packageFiles('dialects', { 'index.js': `module.exports = () => require('mysql');` }),
  ...packageFiles('addon', { 'index.js': `throw new Error('No binary.');`, 'binding.gyp': '' }),
  ...packageFiles('falls-back', { 'index.js': 'module.exports = 1;', 'binding.gyp': '' }),
  ...packageFiles('wrapper', { 'index.js': `module.exports = require('addon');` }, { dependencies: { addon: '1' } }),
  ...packageFiles('hollow', { 'index.js': '' }, { dependencies: { gone: '1' } }),
};

it.each([
  [
    'dialects',
    { assets: ['src'] },
    /^dialects cannot be bundled: .*"mysql".*\n.*package\.json:\n {2}"gatehouse": \{ "install": \["dialects"\], "assets": \["src"\] \}$/,
  ],
  [
    'addon',
    { install: ['dialects'] },
    /addon cannot be bundled: it has native code.*"install": \["dialects", "addon"\]/s,
  ],
  ['wrapper', {}, /addon cannot be bundled.*"install": \["addon"\]/s],
  ['in-a-layer', {}, /Could not resolve "in-a-layer".*"external": \["in-a-layer"\]/s],
  ['node:os', { install: ['shrap'] }, /lists shrap, which the project does not have/],
  ['hollow', { install: ['hollow'] }, /hollow needs gone, which is not installed/],
  ['node:os', [], /must be an object/],
  ['node:os', { instal: [] }, /unknown key "instal"/],
  ['node:os', { install: 'sharp' }, /"install" to be an array/],
  ['node:os', { install: ['sharp@1'] }, /no path or version/],
  ['node:os', { install: ['a'], external: ['a'] }, /a in both/],
  ['node:os', { assets: ['nowhere'] }, /no file or folder .*nowhere/],
  ['node:os', { assets: ['.'] }, /is the whole project/],
  ['node:os', { assets: ['index.mjs'] }, /the bundle has its own index\.mjs/],
])('explains what is wrong with importing %s under %j', async (name, settings, message) => {
  const files = { 'package.json': manifest(settings), 'src/handler.ts': uses(name), 'index.mjs': '', ...awkward };
  await expect(builtIn(await project(files))).rejects.toThrow(message);
});

it('builds a native package that imports without its binary, with a warning', async () => {
  const folder = await project({ 'package.json': manifest({}), 'src/handler.ts': uses('falls-back'), ...awkward });
  expect((await builtIn(folder)).warnings).toContainEqual(expect.stringMatching(/"install": \["falls-back"\]/));
});

describe('for Lambda, a package that gets its binary from an install script', () => {
  const elf = (machine: number) => `\x7fELF${'\0'.repeat(14)}${String.fromCharCode(machine)}\0`;
  const fetcher = `const fs = require('fs'), { npm_config_arch, npm_config_platform, npm_config_target } = process.env;
    fs.appendFileSync(LOG, [npm_config_platform, npm_config_arch, npm_config_target] + '\\n');
    fs.mkdirSync('build', { recursive: true });
    fs.writeFileSync('build/a.node', Buffer.from(BINARY, 'latin1'));`;

  async function projectWhoseScriptGives(machine: number, settings: object = { install: ['db'] }) {
    const log = join(await project(), 'log');
    const folder = await project({
      'package.json': manifest(settings),
      'src/handler.ts': uses('db'),
      ...packageFiles(
        'db',
        { 'index.js': 'module.exports = __dirname;', 'build/a.node': elf(62) },
        {
          scripts: { install: `node -e "require('fetcher')"` },
        },
      ),
      ...packageFiles('fetcher', {
        'index.js': fetcher.replace('LOG', JSON.stringify(log)).replace('BINARY', JSON.stringify(elf(machine))),
      }),
    });
    return { folder, log };
  }

  it('has the script run once, on a copy, asking for arm64', async () => {
    const { folder, log } = await projectWhoseScriptGives(183);
    await builtIn(folder, 'lambda');
    await builtIn(folder, 'lambda');
    expect(await readFile(log, 'utf8')).toBe('linux,arm64,24.0.0\n');
    expect(await readFile(join(folder, 'out/node_modules/db/build/a.node'), 'latin1')).toBe(elf(183));
    expect(await readFile(join(folder, 'node_modules/db/build/a.node'), 'latin1')).toBe(elf(62));
  });

  it('stops the build if the binary is for another machine', async () => {
    const { folder } = await projectWhoseScriptGives(62);
    await expect(builtIn(folder, 'lambda')).rejects.toThrow(/db 1\.0\.0 has no binary for Lambda.*"external"/);
  });

  it('is warned of, if the binary is a program for this machine', async () => {
    const folder = await project({
      'package.json': manifest({ install: ['video'] }),
      'src/handler.ts': uses('video'),
      ...packageFiles('video', { 'index.js': '', encoder: elf(62) }, { scripts: { postinstall: 'node fetch.js' } }),
    });
    const { warnings } = await builtIn(folder, 'lambda');
    expect(warnings).toEqual([expect.stringContaining('node_modules/video/encoder, which cannot run on Lambda')]);
  });

  it('is only warned of, if nothing in "install" needs it', async () => {
    const { folder } = await projectWhoseScriptGives(62, {});
    expect((await builtIn(folder, 'lambda')).warnings).toEqual([expect.stringContaining('db 1.0.0 has no binary')]);
    expect(await readdir(join(folder, 'out/node_modules/db'))).toEqual(['index.js', 'package.json']);
  });
});
