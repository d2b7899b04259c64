import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { mcpEvent } from '../bench/events.js';
import { runInstance } from '../bench/lambda.js';
import { removeScratch, scratch } from '../support/scratch.js';
import { manifest, run, tarball } from './shell.js';

const installingMs = 900_000;
const settings = { install: ['sharp', 'knex'], assets: ['templates'] };
const dependencies = {
  'gatehouse-mcp': `file:${tarball}`,
  knex: '3.3.0',
  pdfkit: '0.21.0',
  pg: '8.23.1',
  sharp: '0.35.6',
};

function write(file: string, contents: string | object) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof contents === 'string' ? contents : JSON.stringify(contents));
}

function writeProject(project: string, gatehouse: object, devDependencies = {}) {
  write(join(project, 'package.json'), { name: 'office', type: 'module', dependencies, devDependencies, gatehouse });
  for (const name of ['src/handler.ts', 'src/stack.ts', 'templates/letter.txt']) {
    write(join(project, name), readFileSync(`test/package/existing-code/${name}.template`, 'utf8'));
  }
}

const build = (project: string, ...flags: string[]) => run(project, ['npx', 'gatehouse', 'build', '--json', ...flags]);

/** Moves the built bundle away, hides all that it was built from, and calls each tool. */
async function expectEveryToolToWork(home: string, project: string) {
  const DATABASE_URL = process.env.GATEHOUSE_POSTGRES_URL;
  if (!DATABASE_URL) throw new Error('This test needs PostgreSQL. Run it through .ci/with-postgres.');
  const [away, hidden] = [join(scratch(), 'task'), join(scratch(), 'hidden')];
  renameSync(join(project, 'dist/lambda'), away);
  renameSync(home, hidden);
  const { answers, output } = await runInstance({
    file: join(away, 'index.mjs'),
    events: ['pdf', 'image', 'query', 'letter'].map((name) => mcpEvent('tools/call', { name: `office_${name}` })),
    environment: { DATABASE_URL, NODE_OPTIONS: '--no-experimental-require-module --no-experimental-detect-module' },
  }).finally(() => renameSync(hidden, home));
  const results = answers.map(({ body }) => JSON.parse(body).result);
  expect(results.map(({ isError, structuredContent }) => (isError ? output : structuredContent))).toEqual([
    { file: expect.stringMatching(/^%PDF-.*\/BaseFont \/Times-Bold.*%%EOF\n$/s) },
    { format: 'webp', width: 10, height: 5 },
    { total: 200, version: expect.stringMatching(/^PostgreSQL \d+/) },
    { text: 'Dear customer,\n' },
  ]);
}

function expectOnlyArm64Binaries(bundle: string) {
  const entries = readdirSync(bundle, { recursive: true, withFileTypes: true });
  const binaries = entries
    .filter(({ name }) => /\.(node|so[\d.]*)$/.test(name))
    .map((each) => join(each.parentPath, each.name));
  // An ELF header gives the machine at byte 18, and 183 is arm64.
  expect(binaries.sort().map((file) => [file, readFileSync(file).readUInt16LE(18)])).toEqual([
    [expect.stringMatching(/node_modules\/@img\/sharp-libvips-linux-arm64\/.*libvips/), 183],
    [expect.stringMatching(/node_modules\/@img\/sharp-linux-arm64\/.*\.node$/), 183],
  ]);
  expect(entries.filter((entry) => entry.isSymbolicLink())).toEqual([]);
}

afterAll(removeScratch, installingMs);

describe('a package of an npm workspace, with pdfkit, sharp, knex and a template', () => {
  const home = join(scratch(), 'workspace');
  const project = join(home, 'packages/office');
  const tools = { tsx: manifest.devDependencies.tsx };

  beforeAll(async () => {
    write(join(home, 'package.json'), { name: 'all', workspaces: ['packages/*'] });
    writeProject(project, settings, tools);
    await run(home, ['npm', 'install']);
  }, installingMs);

  test('is told which packages to list', async () => {
    try {
      writeProject(project, {}, tools);
      await expect(build(project)).rejects.toThrow(/knex cannot be bundled.*"gatehouse": \{ "install": \["knex"\] \}/s);
      writeProject(project, { install: ['knex'] }, tools);
      await expect(build(project)).rejects.toThrow(/sharp cannot be bundled.*"install": \["knex", "sharp"\]/s);
    } finally {
      writeProject(project, settings, tools);
    }
  });

  test('builds a bundle whose tools work away from it', async () => {
    expect(JSON.parse((await build(project)).stdout).warnings).toEqual([]);
    await expectEveryToolToWork(home, project);
  });

  test(
    "synthesizes an asset with sharp's arm64 binary, and the same again with no registry",
    async () => {
      const assets = () => readdirSync(join(project, 'cdk.out')).filter((name) => name.startsWith('asset.'));
      await run(project, ['npx', 'tsx', 'src/stack.ts']);
      const [asset] = assets();
      expectOnlyArm64Binaries(join(project, 'cdk.out', asset!));
      await run(project, ['npx', 'tsx', 'src/stack.ts'], { npm_config_offline: 'true', npm_config_cache: scratch() });
      expect(assets()).toEqual([asset]);
    },
    installingMs,
  );
});

describe('the same project under pnpm', () => {
  const project = join(scratch(), 'office');

  beforeAll(async () => {
    const tools = scratch();
    write(join(tools, 'package.json'), { dependencies: { pnpm: '10.34.10' } });
    await run(tools, ['npm', 'install']);
    writeProject(project, { ...settings, install: [...settings.install, 'pdfkit'] });
    // Only a stack needs the peers, which are CDK.
    const flags = ['--store-dir', join(tools, 'store'), '--config.auto-install-peers=false', '--no-frozen-lockfile'];
    await run(project, [resolve(tools, 'node_modules/.bin/pnpm'), 'install', ...flags]);
  }, installingMs);

  test('builds a bundle whose tools work away from it', async () => {
    await build(project);
    await expectEveryToolToWork(project, project);
  });

  test(
    "builds for Lambda with sharp's arm64 binary",
    async () => {
      await build(project, '--target', 'lambda');
      expectOnlyArm64Binaries(join(project, 'dist/lambda'));
    },
    installingMs,
  );
});
