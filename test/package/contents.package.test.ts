import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { manifest, run, tarball } from './shell.js';

const here = process.cwd();
const files = (await run(here, ['tar', '-tzf', tarball])).stdout
  .trim()
  .split('\n')
  .map((path) => path.replace('package/', ''));

test('it holds the compiled code and the manual, and neither tests nor the reference service', () => {
  expect(files).toEqual(expect.arrayContaining(['LICENSE', 'README.md', 'CHANGELOG.md', manifest.bin.gatehouse]));
  const wanted =
    /^(LICENSE|(README|CHANGELOG)\.md|package\.json|docs\/(?!contributing).+|.+\/preview\/browser\/.+|dist\/(esm|cjs)\/.+\.(js|d\.ts|json|template))$/;
  const unwanted = /^dist\/\w+\/(test\/|src\/service\/|(src\/handler|lib\/stack|bin\/app|bin\/prepare)\.)/;
  expect(files.filter((path) => !wanted.test(path) || unwanted.test(path))).toEqual([]);
});

test('its pages link only to files that it holds', () => {
  const targets = files
    .filter((path) => path.endsWith('.md'))
    .flatMap((page) => {
      const prose = readFileSync(page, 'utf8').replace(/^```[^]*?^```/gm, '');
      return [...prose.matchAll(/\]\((?!\w+:)([^)#\s]+)/g)].map(([, link]) => join(dirname(page), link!));
    });
  expect(targets).toContain('docs/concepts.md');
  expect(targets.filter((path) => !files.includes(path))).toEqual([]);
});

test('it imports only what it depends on', () => {
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  const imported = files
    .filter((path) => /^dist\/esm\/.*\.(js|d\.ts)$/.test(path))
    .flatMap((path) => ts.preProcessFile(readFileSync(path, 'utf8')).importedFiles)
    .filter(({ fileName }) => !fileName.startsWith('.') && !isBuiltin(fileName))
    .map(({ fileName }) => /^(@[^/]+\/)?[^/]+/.exec(fileName)![0]);
  expect(imported).toContain('commander');
  expect(imported.filter((name) => !declared.includes(name) && !declared.includes(`@types/${name}`))).toEqual([]);
});

test('publint finds nothing to mend', async () => {
  const { stdout } = await run(here, ['npx', 'publint', 'run', '--strict', '--level', 'warning', tarball]);
  expect(stdout).toContain('All good');
});

test('its types are right under every module resolution', async () => {
  const { stdout } = await run(here, ['npx', 'attw', '--no-definitely-typed', tarball]);
  expect(stdout).toContain('No problems found');
});
