import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { listen, stop } from '../../../src/dev/local/loopback.js';
import { removeScratch, scratch, until } from '../../support/scratch.js';
import { expectFailure, gatehouse, program } from './command.js';

const fixture = join(scratch(), 'handler.ts');
writeFileSync(
  fixture,
  `import { lambdaHandler } from 'gatehouse-mcp/lambda';
   import { app } from ${JSON.stringify(join(process.cwd(), 'test/dev/testing/app.ts'))};
   export const handler = lambdaHandler(app);`,
);

/** An entry that prints, as dotenv does, and that would keep a process alive. */
const restless = join(scratch(), 'handler.ts');
writeFileSync(restless, `${readFileSync(fixture, 'utf8')} console.log('Loaded.'); setInterval(() => {}, 1000);`);

afterAll(removeScratch);

test('--version is that of the package, and --help has examples', async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await gatehouse(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  expect(await gatehouse(['call', '--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Examples:') });
});

test.each([
  [['biuld'], 2, /Did you mean build/],
  [['token', '--claims', '[1]'], 2, /Give a JSON object/],
  [['call', 'ping', '{"id":9007199254740993}'], 2, /at \/id has too many digits/],
  [['dev', '--port', '70000'], 2, /65535 at most/],
  [['export', 'wsdl'], 2, /openrpc, openapi, tools/],
  [['export'], 2, /name a contract/],
  [['export', '--check', 'nowhere.json'], 1, /nowhere\.json cannot be read \(ENOENT\)/],
  [['export', 'tools', '--check', 'package.json'], 1, /holds no tools contract/],
  [['build', '--entry', 'nowhere.ts'], 1, /There is no file .*nowhere\.ts/],
])('%j fails with exit code %i', async (args, code, message) => expectFailure(await gatehouse(args), code, message));

test.each(['dev', 'build'])('%s names the operation whose schema is broken', async (command) => {
  const project = scratch();
  writeFileSync(
    join(project, 'handler.ts'),
    `import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
     import { lambdaHandler } from 'gatehouse-mcp/lambda';
     setInterval(() => {}, 1000);
     const input = { type: 'object', properties: { name: { type: 'strnig' } } };
     const add = defineOperation({ description: 'Adds.', access: 'authenticated', input, run: () => null });
     const modules = [defineModule({ name: 'notes', operations: { add } })];
     export const handler = lambdaHandler(defineApp({ name: 'notes', version: '1', modules }));`,
  );
  expectFailure(await gatehouse([command, '--entry', 'handler.ts'], { PORT: '0' }, project), 1, /notes\.add[^]*name/);
});

test('build writes the bundle and ends, with none of the app’s output in its own', async () => {
  const out = join(scratch(), 'out');
  const { code, stdout } = await gatehouse(['build', '--entry', restless, '--out', out, '--json']);
  expect([code, JSON.parse(stdout).file, existsSync(join(out, 'index.mjs'))]).toEqual([
    0,
    join(out, 'index.mjs'),
    true,
  ]);
});

test('export prints or writes each contract, without the modules that are off', async () => {
  const out = join(scratch(), 'new/openapi.json');
  await gatehouse(['export', 'openapi', '--entry', fixture, '--out', out, '--origin', 'https://notes.test']);
  expect(JSON.parse(readFileSync(out, 'utf8'))).toMatchObject({
    servers: [{ url: 'https://notes.test' }],
    paths: { '/notes': {} },
  });
  const printed = async (contract: string, env = {}) =>
    JSON.parse((await gatehouse(['export', contract, '--entry', restless], env)).stdout);
  expect((await printed('openrpc')).methods).toContainEqual(expect.objectContaining({ name: 'notes.read' }));
  expect(await printed('tools', { Modules__Notes__Enabled: 'false' })).toMatchObject({ tools: [] });
});

test('export --check names a rename that would fail runs in flight, though the tool is the same', async () => {
  const project = scratch();
  function write(key: string, more = '') {
    writeFileSync(
      join(project, 'handler.ts'),
      `import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
       import { lambdaHandler } from 'gatehouse-mcp/lambda';
       const ${key} = defineOperation({ description: 'Pays.', access: 'authenticated', toolName: 'pay', task: 'required', ${more} run: () => null });
       const modules = [defineModule({ name: 'orders', operations: { ${key} } })];
       export const handler = lambdaHandler(defineApp({ name: 'orders', version: '1', modules }));`,
    );
  }
  const run = (...args: string[]) => gatehouse(['export', 'tools', '--entry', 'handler.ts', ...args], {}, project);
  write('pay');
  await run('--out', 'tools.json');
  write('settle');
  expectFailure(await run('--check', 'tools.json'), 1, /would fail runs in flight:\n.*formerly: \['orders.pay'\]/);
  write('settle', "formerly: ['orders.pay'],");
  expect((await run('--check', 'tools.json')).stderr).not.toContain('in flight');
});

test('export --check passes for the file that export wrote, and fails once an access rule has changed', async () => {
  const file = join(scratch(), 'tools.json');
  const check = () => gatehouse(['export', '--check', file, '--entry', fixture]);
  await gatehouse(['export', 'tools', '--entry', fixture, '--out', file]);
  expect(await check()).toMatchObject({ code: 0, stdout: '' });
  const saved = JSON.parse(readFileSync(file, 'utf8'));
  saved.tools[0]['x-access'].roles = ['auditor'];
  writeFileSync(file, JSON.stringify(saved));
  expectFailure(await check(), 1, /x-access > roles was \["auditor"\][^]*export tools with --out/);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual(saved);
});

test('token says what to do when the port is not a local service', async () => {
  const other = createServer((_request, response) => response.end('hello'));
  const PORT = new URL(await listen(other, 0)).port;
  expectFailure(await gatehouse(['token'], { PORT }), 1, /is not a local Gatehouse/);
  expectFailure(await gatehouse(['dev', '--data', scratch()], { PORT }), 1, /is in use/);
  await stop(other);
  expectFailure(await gatehouse(['token'], { PORT }), 1, /Nothing answers.*npm start/);
});

describe('with dev running', () => {
  let dev: ChildProcess;
  let output = '';
  let url: string;
  const local = (...args: string[]) => gatehouse(args, { PORT: new URL(url).port });

  beforeAll(async () => {
    const flags = ['--allow-origin', 'https://app.test', '--verify-in-function', '--rename-challenge'];
    const env = { ...process.env, PORT: '0', GATEHOUSE_DATA: scratch() };
    dev = spawn(process.execPath, [...program, 'dev', '--entry', fixture, '--no-watch', ...flags], { env });
    for (const stream of [dev.stdout, dev.stderr]) stream!.on('data', (chunk) => (output += chunk));
    url = await until(() => {
      if (dev.exitCode !== null) throw new Error(output);
      return /^In a browser, open http:[^/]*\/\/[^/]+\/\n.*is ready at (\S+)[^]*mcpServers/m.exec(output)?.[1];
    });
  });
  afterAll(() => dev.kill('SIGKILL'));

  test('the request in its curl line works', async () => {
    const line = /curl -s .*/.exec(output)![0];
    const headers = [...line.matchAll(/-H '([^:]+): ([^']+)'/g)].map(([, name, value]) => [name!, value!]);
    const response = await fetch(line.split(' ')[2]!, { method: 'POST', headers, body: /-d '([^']+)'/.exec(line)![1] });
    expect(await response.text()).toContain('notes_make');
  });

  test('its flags reach the gateway and the function', async () => {
    const { status, headers } = await fetch(url, { method: 'POST', headers: { origin: 'https://app.test' } });
    expect([status, headers.get('access-control-allow-origin')]).toEqual([401, 'https://app.test']);
    expect(headers.get('x-amzn-remapped-www-authenticate')).toMatch(/scope="mcp:tools notes:read"/);
  });

  test('token prints only a token', async () => {
    const { stdout } = await local(
      'token',
      '--sub',
      'ada',
      '--role',
      'a',
      '--role',
      'b',
      '--scope',
      'x',
      '--claims',
      '{"n":1}',
    );
    expect(stdout).toMatch(/^[\w.-]+\n$/);
    expect(decodeJwt(stdout.trim())).toMatchObject({
      sub: 'ada',
      roles: ['a', 'b'],
      scope: 'mcp:tools x',
      n: 1,
      aud: url,
    });
    expect((await gatehouse(['call', '--url', url], { GATEHOUSE_TOKEN: stdout.trim() })).stdout).toMatch(
      /^notes_make +For a test\.$/m,
    );
  });

  test('call prints the data, and dev one line for it and no metrics', async () => {
    const { code, stdout } = await local(
      'call',
      'notes_read',
      '{"id":"é"}',
      '--role',
      'reader',
      '--scope',
      'notes:read',
    );
    expect([code, JSON.parse(stdout)]).toEqual([0, { id: 'é', size: 1 }]);
    await until(() => /^\d\d:\d\d:\d\d {2}mcp +notes\.read {2}ok {2}\d+ ms$/m.test(output));
    expect(output).not.toContain('_aws');
  });

  test('call fails on a problem, and dev shows the stack', async () => {
    expectFailure(await local('call', 'notes_crash'), 1, /INTERNAL_ERROR/);
    await until(() => /internal-error.*\n +Error: out of ink\n +at /.test(output));
    expectFailure(await local('call', 'notes_read', '{"id":"a"}', '--role', 'reader'), 1, /scope.*notes:read/);
  });

  test('call follows a task, and answers its forms', async () => {
    expectFailure(
      await local('call', 'notes_confirmTwice'),
      1,
      /One\? Call again with --answers '{"confirm":{"sure":…}}'/,
    );
    const { stdout, stderr } = await local('call', 'notes_confirmTwice', '--answers', '{"confirm":{"sure":true}}');
    expect(JSON.parse(stdout)).toEqual({ actions: ['accept', 'accept'] });
    expect(stderr).toMatch(/Task \S+: completed/);
  });

  test('call gives a repeated question its own answer, and does not send a refused one again', async () => {
    const answers = '{"confirm":{"sure":true},"confirm#2":{"sure":"yes"}}';
    expectFailure(await local('call', 'notes_confirmTwice', '--answers', answers), 1, /Two\?.*--answers '{"confirm#2"/);
  });

  test('it stops cleanly on a signal', async () => {
    dev.kill('SIGTERM');
    expect(await once(dev, 'exit')).toEqual([0, null]);
  });
});
