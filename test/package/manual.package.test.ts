import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run } from './shell.js';

const pages = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync('docs', { recursive: true, encoding: 'utf8' }).map((name) => join('docs', name)),
]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(path, 'utf8') }));

/**
 * Each ```ts block, below as many empty lines as make the compiler's line numbers those of the page. One that starts with
 * a file's name, as `// src/app.ts`, is also written under that name, so that the page's other blocks can import it.
 */
const blocks = pages.flatMap(({ path, text }) =>
  [...text.matchAll(/^( *)```(?:ts|typescript)\b.*\n([^]*?)^\1```/gm)].flatMap(({ 2: code, index }) => {
    const line = text.slice(0, index).split('\n').length;
    const name = /^\/\/ ([\w./-]+)\.ts\n/.exec(code!)?.[1];
    const files = name ? [`${path}/${name}.${line}.ts`, `${path}/${name}.ts`] : [`${path}.${line}.ts`];
    return files.map((file) => ({ file, source: '\n'.repeat(line) + code }));
  }),
);

// Inside the package, 'gatehouse-mcp' means its own exports: the declarations that users get.
async function compile(folder: string, sources: typeof blocks) {
  rmSync(folder, { recursive: true, force: true });
  for (const { file, source } of sources) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), source);
  }
  const compilerOptions = { paths: {}, moduleDetection: 'force', rootDir: '.' };
  writeFileSync(
    join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: '../../tsconfig.json', compilerOptions, include: ['.'] }),
  );
  return run(folder, ['npx', 'tsc', '-p', join(process.cwd(), folder)]);
}

test('every TypeScript block compiles against the package', async () => {
  expect(blocks.length).toBeGreaterThan(10);
  expect(await compile('dist/manual', blocks)).toMatchObject({ stdout: '' });
}, 300_000);

test('a block that uses an internal member does not', async () => {
  const source = "import type { Deployment } from 'gatehouse-mcp';\nexport type Hidden = Deployment['verify'];";
  await expect(compile('dist/manual-wrong', [{ file: 'wrong.ts', source }])).rejects.toThrow(/'verify' does not exist/);
});

const prose = (text: string) => text.replace(/^( *)```[^]*?^\1```/gm, '');

function leadsSomewhere(from: string, link: string): boolean {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(from), path) : from;
  if (!existsSync(target) || anchor === undefined) return existsSync(target);
  return [...prose(readFileSync(target, 'utf8')).matchAll(/^#+ (.*)/gm)].some(
    ([, heading]) =>
      heading!
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, '')
        .replaceAll(' ', '-') === anchor,
  );
}

test('every link between pages leads somewhere', () => {
  const broken = pages.flatMap(({ path, text }) =>
    [
      ...prose(text)
        .replace(/`[^`\n]*`/g, '')
        .matchAll(/\]\((?!\w+:)([^)\s]+)\)/g),
    ]
      .filter(([, link]) => !leadsSomewhere(path, link!))
      .map(([, link]) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});
