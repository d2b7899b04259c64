import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { removeScratch, scratch, until } from '../support/scratch.js';
import { environment, manifest, run, synthesised } from './shell.js';

const installingMs = 900_000;

async function whileStarted(project: string, work: (url: URL) => Promise<void>) {
  // In a process group of its own, as a terminal would start it, so that Ctrl-C reaches npm and the service.
  const npm = spawn('npm', ['start'], { cwd: project, env: { ...environment, PORT: '0' }, detached: true });
  const closed = once(npm, 'close');
  let output = '';
  for (const stream of [npm.stdout, npm.stderr]) stream.on('data', (chunk) => (output += chunk));
  try {
    const url = await until(() => {
      if (npm.exitCode !== null) throw new Error(output);
      return /is ready at (\S+)\n/.exec(output)?.[1];
    });
    await work(new URL(url));
  } finally {
    if (npm.exitCode === null) process.kill(-npm.pid!, 'SIGINT');
    await closed;
  }
}

/** Installs Gatehouse outside the checkout, runs `init`, and tests the project as its README tells a user to. */
export function testNewProject(specOf: () => Promise<string>, flagsOf: (spec: string) => string[]) {
  const home = scratch();
  const project = join(home, 'billing');

  beforeAll(async () => {
    const spec = await specOf();
    writeFileSync(join(home, 'package.json'), '{ "private": true }');
    await run(home, ['npm', 'install', spec]);
    await run(home, ['npx', 'gatehouse', 'init', 'billing', ...flagsOf(spec)]);
    // The project must stand alone.
    await run(home, ['rm', '-rf', 'node_modules', 'package.json', 'package-lock.json']);
    await run(project, ['npm', 'install']);
  }, installingMs);
  afterAll(removeScratch, installingMs);

  test('the command is installed', async () => {
    expect((await run(project, ['npx', 'gatehouse', '--version'])).stdout).toBe(`${manifest.version}\n`);
  });

  test('npm start serves an official client, with a token from npm run token', () =>
    whileStarted(project, async (url) => {
      const { stdout } = await run(project, ['npm', 'run', '-s', 'token'], { PORT: url.port });
      const requestInit = { headers: { authorization: `Bearer ${stdout.trim()}` } };
      const client = new Client({ name: 'test', version: '1' });
      await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
      expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['ping', 'read_result']);
      expect(await client.callTool({ name: 'ping' })).toMatchObject({ structuredContent: { status: 'ok' } });
      await client.close();

      const greet = ['npx', 'gatehouse', 'call', 'hello_greet', '{"name":"Ada"}', '--role', 'greeter'];
      expect(JSON.parse((await run(project, greet, { PORT: url.port })).stdout)).toEqual({ text: 'Hello, Ada.' });
    }));

  test('its tests pass, and its types check', async () => {
    expect((await run(project, ['npm', 'test'])).stderr).toMatch(/Tests: +4 passed, 4 total/);
    expect((await run(project, ['npm', 'run', '-s', 'typecheck'])).stdout).toBe('');
  });

  test('it builds without a warning, and with its validators compiled', async () => {
    const { file, warnings } = JSON.parse((await run(project, ['npm', 'run', '-s', 'build', '--', '--json'])).stdout);
    expect([file, warnings]).toEqual([join(project, 'dist/lambda/index.mjs'), []]);
    expect(readFileSync(join(project, 'dist/lambda/.gatehouse-build'), 'utf8')).toMatch(/validator-/);
  });

  test('it synthesises', async () => {
    expect(await synthesised(project, 'Billing')).toEqual(
      expect.arrayContaining(['AWS::Lambda::Function', 'AWS::ApiGatewayV2::Authorizer', 'AWS::Cognito::UserPool']),
    );
    const template = readFileSync(join(project, 'cdk.out/Billing.template.json'), 'utf8');
    expect(template).toContain(String.raw`\"allScopesAtSignIn\":true`);
    expect(template).toContain('GET /.well-known/oauth-authorization-server');
  });

  test('it can export generic wrappers of the define functions, with declarations', async () => {
    writeFileSync(join(project, 'wrappers.ts'), readFileSync('test/core/typed-wrappers.ts', 'utf8'));
    const flags = ['--ignoreConfig', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
    const emit = ['--declaration', '--emitDeclarationOnly', '--outDir', 'dist/types'];
    await run(project, ['npx', 'tsc', ...flags, ...emit, 'wrappers.ts']);
    expect(readFileSync(join(project, 'dist/types/wrappers.d.ts'), 'utf8')).toContain('function clerkOperation<');
  });
}
