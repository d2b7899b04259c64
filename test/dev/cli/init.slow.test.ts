import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { dependencyOn } from '../../../src/dev/cli/package-source.js';
import { projectName } from '../../../src/dev/cli/starter.js';
import { removeScratch, scratch } from '../../support/scratch.js';
import { expectFailure, gatehouse } from './command.js';

const manifestIn = (project: string) => JSON.parse(readFileSync(join(project, 'package.json'), 'utf8'));

afterAll(removeScratch);

test('it writes a project named after the folder, whose app is sound', async () => {
  const home = scratch();
  writeFileSync(join(home, 'gatehouse.tgz'), '');
  const { code, stdout } = await gatehouse(['init', 'new/My Billing', '--from', 'gatehouse.tgz'], {}, home);
  expect([code, stdout]).toEqual([0, expect.stringContaining("cd 'new/My Billing'\n  npm install\n  npm start")]);
  const project = join(home, 'new/My Billing');
  expect(readdirSync(project).sort().join(' ')).toBe(
    '.gitignore README.md bin cdk.json jest.config.js lib package.json src test tsconfig.json',
  );
  expect(manifestIn(project)).toMatchObject({
    name: 'my-billing',
    dependencies: { 'gatehouse-mcp': `file:${join(home, 'gatehouse.tgz')}` },
  });
  expect(readFileSync(join(project, 'bin/app.ts'), 'utf8')).toContain("'MyBilling'");
  const { tools } = JSON.parse((await gatehouse(['export', 'tools'], {}, project)).stdout);
  expect(tools.map(({ name }: any) => name).sort()).toEqual(['hello_greet', 'ping', 'read_result']);
});

test('from a checkout, the project depends on a copy of that checkout', async () => {
  const project = scratch();
  const { stdout } = await gatehouse(['init', '.', '--json'], {}, project);
  expect(JSON.parse(stdout)).toMatchObject({ directory: project, files: expect.arrayContaining(['.npmrc']) });
  expect(manifestIn(project).dependencies['gatehouse-mcp']).toBe(`file:${process.cwd()}`);
});

test('it refuses a folder that is not empty, and a file, and changes neither', async () => {
  const folder = scratch();
  const file = join(folder, '.hidden');
  writeFileSync(file, 'mine');
  expectFailure(await gatehouse(['init', folder]), 1, /is not empty\. Name a new or empty folder/);
  expectFailure(await gatehouse(['init', file]), 1, /is not a folder/);
  expect([readdirSync(folder), readFileSync(file, 'utf8')]).toEqual([['.hidden'], 'mine']);
});

test.each([
  ['missing.tgz', 1, /There is no .*missing\.tgz/],
  ['not a spec', 1, /is not an npm spec/],
  ['', 2, /It is empty/],
])('--from %j is refused before anything is written', async (spec, code, message) => {
  const project = join(scratch(), 'new');
  expectFailure(await gatehouse(['init', project, '--from', spec]), code, message);
  expect(existsSync(project)).toBe(false);
});

test.each([
  ['1.2.3', '1.2.3'],
  ['gatehouse-mcp', 'latest'],
  ['gatehouse-mcp@^1.2', '^1.2'],
  ['git+file:///srv/gatehouse#main', 'git+file:///srv/gatehouse#main'],
  ['git+ssh://git@git.example.com/gatehouse.git', 'git+ssh://git@git.example.com/gatehouse.git'],
  ['.', `file:${process.cwd()}`],
  ['file:.', `file:${process.cwd()}`],
])('the spec %s becomes the dependency %s', (spec, dependency) => expect(dependencyOn(spec)).toBe(dependency));

test.each([
  ['Café_Crème', 'cafe-creme'],
  ['2026', 'service-2026'],
  ['請求', 'service'],
  ['gatehouse-mcp', 'service-gatehouse-mcp'],
])('the folder %s gives the name %s', (folder, name) => expect(projectName(folder)).toBe(name));

test('any folder gives a name that is safe in code, in npm and as a stack', () => {
  const safe = (folder: string) => /^(?=.{1,48}$)[a-z][a-z\d]*(-[a-z\d]+)*$/.test(projectName(folder));
  fc.assert(fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.string({ maxLength: 200, size: 'max' })), safe), {
    seed: 8,
  });
});
