import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { startLocal, type LocalOptions, type LocalService } from '../../../src/dev/local/service.js';
import { removeScratch, scratch, until } from '../../support/scratch.js';

const source = (operations: string, head = '') => `${head}
import { existsSync } from 'node:fs';
import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { lambdaHandler } from 'gatehouse-mcp/lambda';
const get = (path, run, more) => defineOperation({ description: 'A probe.', access: 'authenticated', rest: 'GET ' + path, run, ...more });
export const handler = lambdaHandler(defineApp({ name: 'probe', version: '1', modules: [
  defineModule({ name: 'probe', operations: { ${operations} } }),
  defineModule({ name: 'extra', operations: { extra: get('/extra', () => 'extra') } }),
] }));`;

const probes = `
  caller: get('/caller', (_input, { caller }) => caller),
  table: get('/table', () => process.env.GATEHOUSE_TABLE ?? 'none'),
  exit: get('/exit', () => process.exit(1)),
  slow: get('/slow', async () => {
    while (!existsSync(process.env.GO)) await new Promise((resolve) => setTimeout(resolve, 10));
    console.log('ran on');
  }),`;

const services: LocalService[] = [];
afterAll(() => Promise.all(services.map((service) => service.close())).then(removeScratch));

async function start(code: string, options: Partial<LocalOptions> = {}) {
  const directory = scratch();
  const entry = join(directory, 'handler.ts');
  const dataDirectory = join(directory, '.gatehouse');
  writeFileSync(entry, code);
  const lines: string[] = [];
  const service = await startLocal({ entry, port: 0, dataDirectory, onOutput: (line) => lines.push(line), ...options });
  services.push(service);
  const get = async (path: string, token?: string) =>
    fetch(service.origin + path, { headers: { authorization: `Bearer ${token ?? (await service.token())}` } });
  const printed = (text: string) => until(() => lines.find((line) => line.includes(text)));
  return { ...service, directory, entry, dataDirectory, get, printed };
}

describe('a running service', () => {
  let service: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    service = await start(source(probes), { environment: { Modules__Extra__Enabled: 'false' } });
  });

  const mint = (headers = {}, body = '{"sub":"ada","roles":["not admin"]}') =>
    new Promise<{ status?: number; body: any }>((resolve) => {
      request(`${service.origin}/_local/token`, { method: 'POST', headers }, async (response) => {
        resolve({ status: response.statusCode, body: JSON.parse((await response.toArray()).join('')) });
      }).end(body);
    });

  test('is on loopback, and healthy as soon as it has started', async () => {
    expect(service.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    expect((await fetch(`${service.origin}/health`)).status).toBe(200);
  });

  test('mints tokens that it accepts', async () => {
    const { body } = await mint();
    expect(await (await service.get('/caller', body.token)).json()).toMatchObject({
      subject: 'ada',
      roles: ['not admin'],
    });
  });

  test.each([{ origin: 'http://127.0.0.1' }, { 'sec-fetch-site': 'same-origin' }, { host: 'rebound.test' }])(
    'mints none for a request with %j',
    async (headers) => expect(await mint(headers)).toEqual({ status: 403, body: { message: expect.any(String) } }),
  );

  test.each(['{', '[]', '{"roles":"a"}', '{"sub":1}'])('refuses to mint from %s', async (body) =>
    expect((await mint({}, body)).status).toBe(400),
  );

  test('has no table unless the app needs one, and no route for a module that is off', async () => {
    expect(await (await service.get('/table')).json()).toBe('none');
    expect(await (await service.get('/extra')).json()).toEqual({ message: 'Not Found' });
  });

  test('answers 500 for an instance that dies, and replaces it', async () => {
    expect(await (await service.get('/exit')).json()).toEqual({ message: 'Internal Server Error' });
    await service.printed('exited with code 1');
    expect((await service.get('/caller')).status).toBe(200);
  });

  test('answers 413 to a body of any size', async () => {
    const response = await fetch(service.url, { method: 'POST', body: Buffer.alloc(11 * 1024 * 1024) });
    expect([response.status, await response.json()]).toEqual([413, { message: 'Request Entity Too Large' }]);
  });

  test('keeps another from taking its port', () =>
    expect(start(source(''), { port: Number(new URL(service.origin).port) })).rejects.toThrow(/is in use\..*PORT/));
});

test('after the timeout the caller gets 503, and the function runs on', async () => {
  const GO = join(scratch(), 'go');
  const service = await start(source(probes), { timeoutMs: 100, environment: { GO } });
  expect((await service.get('/slow')).status).toBe(503);
  writeFileSync(GO, '');
  expect(await service.printed('ran on')).toBe('ran on');
});

test('a fixed caller needs no token', async () => {
  const service = await start(source(probes), { fixedCaller: { sub: 'suite', roles: ['a b'] } });
  expect(await (await fetch(`${service.origin}/caller`)).json()).toMatchObject({ subject: 'suite', roles: ['a b'] });
});

test('a function that cannot start gives the cause', () =>
  expect(start(source(''), { environment: { Modules__Nope__Enabled: 'false' } })).rejects.toThrow(/module "Nope"/));

test('a change is served, and a broken one leaves the last good build in place', async () => {
  const service = await start(source(`word: get('/word', () => 'old'), cwd: get('/cwd', () => process.cwd())`), {
    watch: true,
  });
  const token = await service.token();
  const read = async (path: string) => (await service.get(path, token)).json();
  const firstBuild = (await read('/cwd')) as string;
  expect(existsSync(join(firstBuild, 'index.mjs'))).toBe(true);

  const changed = `word: get('/word', () => word), table: get('/table', () => process.env.GATEHOUSE_TABLE, { rateLimit: { calls: 9, perSeconds: 9 } })`;
  writeFileSync(service.entry, source(changed, `import { word } from './words/word.js';`));
  expect(await service.printed('The rebuild failed')).toContain('./words/word.js');
  expect(await read('/word')).toBe('old');

  mkdirSync(join(service.directory, 'words'));
  writeFileSync(join(service.directory, 'words/word.ts'), `export const word = 'new';`);
  await service.printed('Rebuilt.');
  expect([await read('/word'), await read('/table')]).toEqual(['new', 'gatehouse']);
  await until(() => !existsSync(firstBuild));
});
