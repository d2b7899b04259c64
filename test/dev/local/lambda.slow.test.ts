import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { signRequest } from '../../../src/aws/client/signing.js';
import { dynamoDb } from '../../../src/aws/dynamodb.js';
import { functionEnvironment } from '../../../src/dev/local/lambda/environment.js';
import { createPool, type Pool, type PoolOptions } from '../../../src/dev/local/lambda/pool.js';
import { removeScratch, scratch, until } from '../../support/scratch.js';

const program = `
const id = Math.random();
let busy = 0;
export async function handler({ act }, context) {
  if (act === 'throw') throw new Error('thrown');
  if (act === 'exit') process.exit(3);
  if (act === 'crash') await new Promise(() => setTimeout(() => { throw new Error('uncaught'); }));
  if (act === 'spin') for (;;);
  if (act === 'print') { console.log('one\\ntwo'); process.stderr.write('thr'); process.stdout.write('ee'); }
  const together = ++busy;
  await new Promise((resolve) => setTimeout(resolve, 5));
  busy -= 1;
  return { id, together, env: process.env, left: context.getRemainingTimeInMillis() };
}`;

const pools: Pool[] = [];
afterAll(() => Promise.all(pools.map((pool) => pool.stop())).then(removeScratch));

function start(options: Partial<PoolOptions> = {}, code = program) {
  const file = join(scratch(), 'index.mjs');
  writeFileSync(file, code);
  const lines: string[] = [];
  const settings = { file, environment: { A: 'b' }, timeoutMs: 60_000, concurrency: 2, backlog: 10 };
  const pool = createPool({ ...settings, onOutput: (line) => lines.push(line), ...options });
  pools.push(pool);
  const invoke = async (act?: string) => JSON.parse((await pool.invoke(JSON.stringify({ act }))) ?? '"throttled"');
  return { pool, lines, invoke };
}

test('each instance takes one invocation at a time, and past the backlog the function is throttled', async () => {
  const { invoke } = start();
  const results = await Promise.all(Array.from({ length: 13 }, () => invoke()));
  expect(results.pop()).toBe('throttled');
  expect(new Set(results.map(({ id }) => id)).size).toBe(2);
  expect(results.map(({ together }) => together)).toEqual(Array(12).fill(1));
});

test('an instance has its own environment and deadline, and its output comes before its result', async () => {
  const { invoke, lines } = start();
  const { env, left } = await invoke('print');
  expect(env).toEqual({
    A: 'b',
    _X_AMZN_TRACE_ID: expect.stringMatching(/^Root=1-\w{8}-\w{24};Parent=\w{16};Sampled=1$/),
  });
  expect(left > 0 && left < 60_000).toBe(true);
  expect(lines).toEqual(['one', 'two', 'three']);
});

test.each([
  ['throw', /^thrown$/, true],
  ['exit', /exited with code 3/, false],
  ['crash', /crashed: Error: uncaught/, false],
])('after a function does "%s", the next invocation is served', async (act, message, sameInstance) => {
  const { invoke } = start();
  const { id } = await invoke();
  await expect(invoke(act)).rejects.toThrow(message);
  expect((await invoke()).id === id).toBe(sameInstance);
});

test('an instance that never yields is ended at its timeout', () =>
  expect(start({ timeoutMs: 50 }).invoke('spin')).rejects.toThrow('timed out after 50 ms'));

test('with fresh instances, none is used twice', async () => {
  const { invoke } = start({ fresh: true });
  expect((await invoke()).id).not.toBe((await invoke()).id);
});

test('an event that was given up while it waited never runs', async () => {
  const { pool, invoke, lines } = start({ concurrency: 1 });
  const first = invoke();
  await expect(pool.invoke('{"act":"print"}', AbortSignal.abort('gone'))).rejects.toBe('gone');
  await Promise.all([first, invoke()]);
  expect(lines).toEqual([]);
});

test.each([
  ['throw new Error("bad setting")', /^bad setting$/],
  ['export const other = 1', /exports no function named handler/],
])('a bundle that cannot start gives the cause: %s', (code, message) =>
  expect(start({}, code).pool.warm()).rejects.toThrow(message),
);

test('a crash just after a result is printed', async () => {
  const { invoke, lines } = start(
    {},
    `export const handler = () => (setImmediate(() => { throw new Error('late'); }), 1);`,
  );
  expect(await invoke()).toBe(1);
  expect(await until(() => lines.find((line) => line.includes('crashed')))).toMatch(/crashed: Error: late/);
});

test('an instance that is killed, as by a fault in an addon, fails only its own invocation', async () => {
  const code = `export const handler = ({ act }) => act ? new Promise(() => process.kill(process.pid, 'SIGKILL')) : 1;`;
  const { invoke } = start({}, code);
  await expect(invoke('die')).rejects.toThrow('exited with SIGKILL');
  expect(await invoke()).toBe(1);
});

test.each([
  [{}, false],
  [{ NODE_OPTIONS: '--experimental-require-module' }, true],
])('as on Lambda, with %j it is %s that require loads an ES module', async (environment, loads) => {
  const code = `export const handler = () => [process.features.require_module, typeof require, typeof __dirname];`;
  expect(await start({ environment }, code).invoke()).toEqual([loads, 'undefined', 'undefined']);
});

describe("a function's environment", () => {
  const own = { name: 'demo', folder: '/task', fallbackEndpoint: 'http://127.0.0.1:1/aws' };

  test("has the developer's variables, but not their AWS identity or their deployed table", () => {
    const names = [
      'ACCESS_KEY_ID',
      'SECRET_ACCESS_KEY',
      'SESSION_TOKEN',
      'PROFILE',
      'WEB_IDENTITY_TOKEN_FILE',
      'CONTAINER_CREDENTIALS_FULL_URI',
    ];
    const shell = { ...Object.fromEntries(names.map((name) => [`AWS_${name}`, 'real'])), GATEHOUSE_TABLE: 'real' };
    const environment = functionEnvironment({ ...shell, Modules__X__Enabled: 'false' }, own, {});
    expect(Object.values(environment)).not.toContain('real');
    expect(environment).toMatchObject({
      Modules__X__Enabled: 'false',
      AWS_ACCESS_KEY_ID: 'local',
      AWS_ENDPOINT_URL: own.fallbackEndpoint,
      POWERTOOLS_TRACE_ENABLED: 'false',
    });
  });

  const standIns = {
    AWS_ENDPOINT_URL_DYNAMODB: 'http://127.0.0.1:2',
    AWS_ACCESS_KEY_ID: 'local',
    GATEHOUSE_TABLE: 't',
  };

  test.each([
    [{}, 'http://127.0.0.1:2'],
    [{ AWS_ENDPOINT_URL: '' }, 'http://127.0.0.1:2'],
    [{ AWS_ENDPOINT_URL: 'http://127.0.0.1:3' }, 'http://127.0.0.1:3'],
    [{ AWS_ENDPOINT_URL_DYNAMODB: 'http://127.0.0.1:4' }, 'http://127.0.0.1:4'],
  ])("with %j, leads the app's DynamoDB client to %s and Gatehouse's to the stand-in", (shell, url) => {
    const environment = functionEnvironment(shell, { ...own, standIns }, {});
    expect(environment.AWS_ENDPOINT_URL_DYNAMODB ?? environment.AWS_ENDPOINT_URL).toBe(url);
    expect(signRequest(dynamoDb, environment, 'GetItem', '{}').url.port).toBe('2');
  });

  test('on request has their AWS identity, which the stand-ins never get', () => {
    const shell = {
      AWS_ACCESS_KEY_ID: 'real',
      AWS_SESSION_TOKEN: 'real',
      AWS_PROFILE: 'work',
      AWS_REGION: 'eu-west-1',
    };
    const environment = functionEnvironment(shell, { ...own, standIns, awsIdentity: true }, {});
    expect(environment).toMatchObject({ ...shell, GATEHOUSE_TABLE: 't' });
    expect(Object.keys(environment).filter((name) => name.startsWith('AWS_ENDPOINT'))).toEqual([]);
    const { url, headers } = signRequest(dynamoDb, environment, 'GetItem', '{}');
    expect([url.port, JSON.stringify(headers).includes('real')]).toEqual(['2', false]);
  });

  test('has the variables of .env under those of the shell, and no credentials from there either', () => {
    const fromFile = { A: 'file', B: 'file', AWS_ACCESS_KEY_ID: 'real', AWS_REGION: 'eu-north-1' };
    expect(functionEnvironment({ B: 'shell' }, { ...own, fromFile }, {})).toMatchObject({
      A: 'file',
      B: 'shell',
      AWS_ACCESS_KEY_ID: 'local',
      AWS_REGION: 'eu-north-1',
    });
  });

  test('traces once it is given a daemon', () => {
    expect(functionEnvironment({}, own, { AWS_XRAY_DAEMON_ADDRESS: '127.0.0.1:1' }).POWERTOOLS_TRACE_ENABLED).toBe(
      'true',
    );
  });
});
