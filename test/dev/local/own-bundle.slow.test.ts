import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startLocal, type LocalService } from '../../../src/dev/local/service.js';
import { entrySource, packageFiles, project } from '../bundle/project.js';
import { until } from '../../support/scratch.js';

const operations = {
  see: `rest: 'GET /see', rateLimit: { calls: 1000, perSeconds: 1 }, run: async () => ({
    assets: readdirSync('templates'),
    files: [existsSync('private.txt'), existsSync(new URL('../private.txt', import.meta.url))],
    packages: await Promise.all(['installed', 'in-a-layer', 'forgotten'].map((name) => import(name).then(() => 'found', (error) => error.code))),
    greeting: process.env.GREETING,
    emulator: process.env.AWS_ENDPOINT_URL_DYNAMODB,
  })`,
};

let folder: string;
let service: LocalService;
const lines: string[] = [];
const see = async (): Promise<any> =>
  (await fetch(`${service.origin}/see`, { headers: { authorization: `Bearer ${await service.token()}` } })).json();

async function afterWriting(file: string, text: string) {
  lines.length = 0;
  await writeFile(join(folder, file), text);
  await until(() => lines.includes('Rebuilt.'));
  return see();
}

beforeAll(async () => {
  const gatehouse = { install: ['installed'], external: ['in-a-layer'], assets: ['templates'] };
  folder = await project({
    'package.json': JSON.stringify({ name: 'notes', gatehouse }),
    'src/handler.ts': entrySource(operations, `import { existsSync, readdirSync } from 'node:fs';`),
    'templates/a.txt': '',
    'private.txt': '',
    ...packageFiles('installed', { 'index.js': '' }),
    ...packageFiles('in-a-layer', { 'index.js': '' }),
    ...packageFiles('forgotten', { 'index.js': '' }),
  });
  service = await startLocal({
    entry: join(folder, 'src/handler.ts'),
    port: 0,
    dataDirectory: join(folder, '.gatehouse'),
    envFile: join(folder, '.env'),
    watch: true,
    onOutput: (line) => lines.push(line),
  });
});
afterAll(() => service.close());

test("the local function sees its bundle and its layer's packages, and nothing else of the project", async () =>
  expect(await see()).toEqual({
    assets: ['a.txt'],
    files: [false, false],
    packages: ['found', 'found', 'ERR_MODULE_NOT_FOUND'],
  }));

test('a new asset is served', async () =>
  expect((await afterWriting('templates/b.txt', '')).assets).toEqual(['a.txt', 'b.txt']));

test("a new .env is read, and its emulator does not take the place of Gatehouse's table", async () =>
  expect(await afterWriting('.env', 'GREETING="Hi there"\nAWS_ENDPOINT_URL_DYNAMODB=http://127.0.0.1:9')).toMatchObject(
    {
      greeting: 'Hi there',
      emulator: 'http://127.0.0.1:9',
    },
  ));

test.each([
  [
    'a new skill',
    'skills/guide/SKILL.md',
    '---\nname: guide\ndescription: A guide.\n---\n',
    `skills: ['skills/guide'],`,
    '',
  ],
  ['a file beside the sources', 'shared/word.ts', '', '', `import '../shared/word.js';`],
])('a build that failed is tried again when %s is mended', async (_what, file, mended, members, preamble) => {
  await mkdir(dirname(join(folder, file)), { recursive: true });
  await writeFile(join(folder, file), 'Not yet {');
  const source = entrySource(operations, preamble).replace(`name: 'notes',`, `name: 'notes', ${members}`);
  lines.length = 0;
  await writeFile(join(folder, 'src/handler.ts'), source);
  await until(() => lines.some((line) => line.startsWith('The rebuild failed')));
  // The project is watched from a moment after that line, so the file is saved until it is seen.
  await until(async () => {
    await writeFile(join(folder, file), mended);
    await sleep(1000);
    return lines.includes('Rebuilt.');
  });
});
