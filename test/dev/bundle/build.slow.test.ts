import { existsSync } from 'node:fs';
import { readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { build as transpile } from 'esbuild';
import { build } from '../../../src/dev/bundle/build.js';
import { mcpEvent } from '../../bench/events.js';
import { runInstance } from '../../bench/lambda.js';
import { entrySource, linesOf, project } from './project.js';

const mail = `input: { type: 'object', properties: { to: { type: 'string', format: 'email', maxLength: 50 } }, additionalProperties: false }, run: (input) => input`;
const call = (name: string, input: object = {}) => mcpEvent('tools/call', { name, arguments: input });
const builtIn = (folder: string, entry = 'handler.ts') =>
  build({ entry: join(folder, entry), outdir: join(folder, 'out') });

async function expectValidation(file: string) {
  const events = [call('notes_mail', { to: 'a@example.com' }), call('notes_mail', { to: 'nobody' })];
  const { answers, segments } = await runInstance({ file, events });
  const [good, bad] = answers.map(({ body }) => JSON.parse(body).result);
  expect(good.structuredContent).toEqual({ to: 'a@example.com' });
  expect(JSON.parse(bad.content[0].text).error.errors).toEqual([
    { pointer: '/to', detail: 'Must match format "email", such as name@example.com.' },
  ]);
  expect(segments).toHaveLength(2);
}

describe('a TypeScript entry outside the repository', () => {
  let folder: string;
  let built: Awaited<ReturnType<typeof build>>;
  beforeAll(async () => {
    const operations = {
      mail,
      moody: `input: { type: 'object', title: process.env.MOOD, properties: { a: true }, additionalProperties: false }, run: () => null`,
      broken: `run: async () => (await import('./ledger.js')).default()`,
    };
    folder = await project({
      'handler.ts': entrySource(operations),
      'ledger.ts': `export default function postToLedger(): never { throw new Error('No ledger.'); }`,
    });
    built = await builtIn(folder);
  });

  it('is built, with its app, warnings and source files', async () => {
    expect(built).toMatchObject({ app: { name: 'notes' }, file: join(folder, 'out/index.mjs') });
    expect(built.warnings).toEqual([expect.stringContaining('notes.moody')]);
    expect(built.inputs).toEqual(expect.arrayContaining([join(folder, 'handler.ts'), join(folder, 'ledger.ts')]));
    expect(built.inputs.filter((input) => !existsSync(input))).toEqual([]);
    await expectValidation(built.file);
  });

  it('says so in the log when a schema is not the one that was built', async () => {
    const { output } = await runInstance({
      file: built.file,
      events: [call('notes_moody')],
      environment: { MOOD: 'new' },
    });
    const { error, problem } = linesOf(output).find(({ message }) => message === 'call');
    expect([problem, error.message]).toEqual([
      'internal-error',
      expect.stringMatching(/did not see the schema .*"new"/),
    ]);
  });

  it.each([
    ['the function', {}, /at .*postToLedger.*ledger-\w+\.mjs/],
    ['the source line, with source maps on', { NODE_OPTIONS: '--enable-source-maps' }, /postToLedger.*ledger\.ts:1:/],
  ])('logs a stack that names %s', async (_name, environment, frame) => {
    const { output } = await runInstance({ file: built.file, events: [call('notes_broken')], environment });
    expect(linesOf(output).find(({ message }) => message === 'call').error.stack).toMatch(frame);
  });

  it('starts up on import, so that a wrong setting fails the init phase', async () => {
    const job = { file: built.file, events: [call('notes_mail')], environment: { Modules__Other__Enabled: 'false' } };
    await expect(runInstance(job)).rejects.toThrow(/Cannot switch the module "Other".*at async file:\S+index\.mjs/s);
  });
});

it('builds a CommonJS project against the compiled package', async () => {
  const manifest = {
    name: 'gatehouse-mcp',
    type: 'module',
    exports: { '.': './dist/src/index.js', './lambda': './dist/src/aws/index.js' },
  };
  const folder = await project({
    'package.json': '{ "name": "billing" }',
    'node_modules/gatehouse-mcp/package.json': JSON.stringify(manifest),
    'handler.js': entrySource({ mail })
      .replace(/import (.*) from (.*);/g, 'const $1 = require($2);')
      .replace('export const ', 'exports.'),
  });
  const installed = join(folder, 'node_modules/gatehouse-mcp');
  await symlink(resolve('node_modules'), join(installed, 'node_modules'));
  await transpile({ entryPoints: ['src/**/*.ts'], outdir: join(installed, 'dist/src'), logLevel: 'silent' });
  const { file, inputs } = await builtIn(folder, 'handler.js');
  expect(inputs.filter((input) => input.startsWith(resolve('src')) || input.includes('/ajv/'))).toEqual([
    // The builder's own stand-in for cls-hooked, as this test builds with the source.
    resolve('src/aws/xray-namespace.ts'),
  ]);
  await expectValidation(file);
});

it('gives CommonJS code a whole require', async () => {
  const folder = await project({
    'handler.ts': entrySource({ loads: `run: async () => (await import('./loads.cjs')).default` }),
    'late.cjs': 'module.exports = 7;',
    'loads.cjs': `const name = ['..', 'late.cjs'].join('/');
      module.exports = { sep: require('path').posix.sep, late: require(name), found: require.resolve('./late.cjs') };`,
  });
  const { file } = await builtIn(folder);
  const { answers } = await runInstance({ file, events: [call('notes_loads')] });
  expect(JSON.parse(answers[0]!.body).result.structuredContent).toEqual({
    sep: '/',
    late: 7,
    found: join(folder, 'out/late.cjs'),
  });
});

describe('the output folder', () => {
  it('is refused, untouched, if it holds anything else', async () => {
    const folder = await project({ 'handler.ts': entrySource({ mail }), 'out/index.mjs': 'mine' });
    await expect(builtIn(folder)).rejects.toThrow(/out holds files that Gatehouse did not build/);
    expect(await readFile(join(folder, 'out/index.mjs'), 'utf8')).toBe('mine');
  });

  it('loses only the chunks of the last build, and nothing when a build fails', async () => {
    const folder = await project({ 'handler.ts': entrySource({ mail }) });
    const chunks = () => readdir(join(folder, 'out/chunks'));
    await builtIn(folder);
    await writeFile(join(folder, 'out/chunks/mine.mjs'), '');
    const first = await chunks();
    await writeFile(join(folder, 'handler.ts'), entrySource({ mail: mail.replace('format', 'fromat') }));
    await expect(builtIn(folder)).rejects.toThrow('The operation notes.mail, input: "fromat"');
    expect(await chunks()).toEqual(first);
    await writeFile(join(folder, 'handler.ts'), entrySource({ mail: mail.replace('50', '60') }));
    await builtIn(folder);
    const second = await chunks();
    expect(second).not.toEqual(first);
    expect(second).toHaveLength(first.length);
    expect(second).toContain('mine.mjs');
  });
});

it.each([
  ['is missing', undefined, /There is no file .*handler\.ts/],
  ['does not parse', 'const = 1', /Expected identifier.*handler\.ts:1:6/s],
  ['exports no handler', 'export const other = 1', /exports no handler/],
  ['exports another handler', 'export const handler = () => 1', /is not lambdaHandler's/],
  [
    'has a wrong definition',
    entrySource({ mail: '' }),
    /handler\.ts failed: The operation notes\.mail: run is missing/,
  ],
])('explains an entry that %s', async (_name, source, message) => {
  await expect(builtIn(await project(source === undefined ? {} : { 'handler.ts': source }))).rejects.toThrow(message);
});
