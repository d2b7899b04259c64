// released-project/ holds what `gatehouse init billing --from 0.1.0` wrote at commit 2d2671c. Never edit those files.
// Their suffix keeps this repository's compiler, linters and jest from taking them for its own.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeScratch, scratch } from '../support/scratch.js';
import { run, tarball } from './shell.js';

const [templates, suffix] = ['test/package/released-project', '.template'];
const project = scratch();

beforeAll(async () => {
  for (const path of readdirSync(templates, { recursive: true, encoding: 'utf8' })) {
    if (path.endsWith(suffix)) cpSync(join(templates, path), join(project, path.slice(0, -suffix.length)));
  }
  await run(project, ['npm', 'pkg', 'set', `dependencies.gatehouse-mcp=file:${tarball}`]);
  await run(project, ['npm', 'install']);
}, 900_000);
afterAll(removeScratch, 900_000);

test('a project that the first release made passes its type check', async () => {
  expect((await run(project, ['npm', 'run', '-s', 'typecheck'])).stdout).toBe('');
}, 300_000);

test('it passes its tests', async () => {
  expect((await run(project, ['npm', 'test'])).stderr).toMatch(/Tests: +4 passed, 4 total/);
}, 300_000);

test('it builds without a warning', async () => {
  expect(JSON.parse((await run(project, ['npm', 'run', '-s', 'build', '--', '--json'])).stdout).warnings).toEqual([]);
}, 300_000);

test('it can export generic wrappers of the define functions, with declarations', async () => {
  const wrappers = readFileSync('test/core/typed-wrappers.ts', 'utf8');
  writeFileSync(join(project, 'wrappers.ts'), wrappers);
  const flags = ['--ignoreConfig', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  const emit = ['--declaration', '--emitDeclarationOnly', '--outDir', 'dist/types'];
  await run(project, ['npx', 'tsc', ...flags, ...emit, 'wrappers.ts']);
  expect(readFileSync(join(project, 'dist/types/wrappers.d.ts'), 'utf8')).toContain('function clerkOperation<');
}, 300_000);
