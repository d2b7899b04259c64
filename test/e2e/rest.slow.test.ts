import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { removeScratch, scratch, until } from '../support/scratch.js';

const gatehouse = ['--import', 'tsx', 'bin/gatehouse.ts'];
const data = scratch();
let dev: ChildProcess;
let origin: string;
let token: string;

const node = (args: string[], env = {}) =>
  promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } }).then(
    ({ stdout }) => stdout,
    (error) => Promise.reject(new Error(`${error.stdout}${error.stderr}`)),
  );

async function start(PORT = '0') {
  let output = '';
  const env = { ...process.env, PORT, GATEHOUSE_DATA: data };
  dev = spawn(process.execPath, [...gatehouse, 'dev', '--no-watch'], { env });
  for (const stream of [dev.stdout, dev.stderr]) stream!.on('data', (chunk) => (output += chunk));
  const url = await until(() => {
    if (dev.exitCode !== null) throw new Error(output);
    return /is ready at (\S+)\s/.exec(output)?.[1];
  });
  ({ origin } = new URL(url));
  const body = JSON.stringify({ sub: 'ada', roles: ['clients-writer'], scopes: ['clients:write'] });
  ({ token } = (await (await fetch(`${origin}/_local/token`, { method: 'POST', body })).json()) as { token: string });
}

const kill = () => (dev.kill('SIGKILL'), once(dev, 'exit'));

beforeAll(() => start());
afterAll(() => kill().then(removeScratch));

const typedClient = `
import createClient from 'openapi-fetch';
import type { paths } from './api.js';
declare const process: { env: Record<string, string> };
const api = createClient<paths>({ baseUrl: process.env.ORIGIN, headers: { authorization: 'Bearer ' + process.env.TOKEN } });
const created = await api.POST('/clients', { body: { displayName: 'Typed' }, params: { header: { 'Idempotency-Key': 'k' } } });
const path: { id: string } = { id: created.data!.id };
const updated = await api.PATCH('/clients/{id}', { params: { path }, body: { version: 1, email: 'a@typed.test' } });
const listed = await api.GET('/clients', { params: { query: { limit: 1 } } });
const missing = await api.GET('/clients/{id}', { params: { path: { id: 'no one' } } });
// @ts-expect-error A name is required.
const invalid = await api.POST('/clients', { body: {} });
const version: number = updated.data!.version;
const codes: unknown[] = [missing.error, invalid.error].map((error) => error && 'code' in error && error.code);
console.log(JSON.stringify({ status: created.response.status, version, listed: listed.data!.items.length, codes }));`;

test('a client typed from the exported OpenAPI document compiles, and calls the service', async () => {
  const folder = scratch();
  const [contract, types, client] = ['openapi.json', 'api.d.ts', 'client.mts'].map((name) => join(folder, name));
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  writeFileSync(client!, typedClient);
  await node([...gatehouse, 'export', 'openapi', '--out', contract!]);
  await node(['node_modules/openapi-typescript/bin/cli.js', contract!, '--output', types!]);
  const options = '--ignoreConfig --strict --skipLibCheck --module nodenext --target es2023'.split(' ');
  await node(['node_modules/typescript/bin/tsc', ...options, client!]);
  expect(JSON.parse(await node([join(folder, 'client.mjs')], { ORIGIN: origin, TOKEN: token }))).toEqual({
    status: 201,
    version: 2,
    listed: 1,
    codes: ['NOT_FOUND', 'VALIDATION_FAILED'],
  });
});

test.each(['GET /clients', 'POST /clients', 'PATCH /clients/a', 'GET /_tasks/a', 'POST /rpc'])(
  '%s is behind the authorizer',
  async (route) => {
    const [method, path] = route.split(' ');
    const response = await fetch(origin + path!, { method });
    expect([response.status, await response.json()]).toEqual([401, { message: 'Unauthorized' }]);
  },
);

test('records and idempotency keys outlast kill -9', async () => {
  const request = async (path: string, init?: RequestInit): Promise<any> =>
    (
      await fetch(origin + path, { ...init, headers: { authorization: `Bearer ${token}`, 'idempotency-key': 'kept' } })
    ).json();
  const create = () => request('/clients', { method: 'POST', body: '{"displayName":"Kept"}' });
  const created = await create();
  expect(created).toMatchObject({ displayName: 'Kept' });
  await kill();
  await start(new URL(origin).port);
  expect(await request(`/clients/${created.id}`)).toEqual(created);
  expect(await create()).toEqual(created);
});
