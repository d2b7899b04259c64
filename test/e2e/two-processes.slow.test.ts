import { cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from '../../src/dev/bundle/build.js';
import { startDynamoDb, type LocalDynamoDb } from '../../src/dev/local/dynamodb.js';
import { app } from '../../src/service/app.js';
import { removeScratch, scratch, until } from '../support/scratch.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { endings, problemOf, startProcess, surfaces } from '../support/instances.js';

let database: LocalDynamoDb;
let file: string;
let pair: Awaited<ReturnType<typeof startProcess<typeof app>>>[] = [];

beforeAll(async () => {
  database = await startDynamoDb();
  ({ file } = await build({ entry: 'src/handler.ts', outdir: scratch() }));
  pair = await Promise.all([0, 1].map(() => startProcess(app, file, database.environment)));
});
afterAll(async () => {
  await Promise.all([database.close(), ...pair.map(({ kill }) => kill())]);
  removeScratch();
});

const caller = (index = 0, sub = 'ada') => pair[index % 2]!.as({ sub });
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const named = async (name: string) =>
  (await caller().call('clients.list', {})).items.filter(({ displayName }) => displayName === name);

test('20 racing creates with one key make one record', async () => {
  const create = (index: number) =>
    caller(index).call(
      'clients.create',
      { displayName: 'Keyed' },
      { idempotencyKey: 'k', surface: surfaces[index % 3] },
    );
  const racing = times(20, create);
  const ends = await endings(racing);
  // A second run of the handler would have ended in NAME_TAKEN.
  expect(ends.filter((end) => end !== 'ok' && end !== 'CONFLICT')).toEqual([]);
  const records = await named('Keyed');
  expect(records).toHaveLength(1);
  const results = await Promise.all([...racing.filter((_, index) => ends[index] === 'ok'), create(0), create(1)]);
  expect(results).toEqual(results.map(() => records[0]));
});

test('20 racing creates of one name with no key make one record', async () => {
  const ends = await endings(times(20, (index) => caller(index).call('clients.create', { displayName: 'Bare' })));
  expect(ends.sort()).toEqual([...times(19, () => 'NAME_TAKEN'), 'ok']);
  expect(await named('Bare')).toHaveLength(1);
});

test('a limit of 60 admits 60', async () => {
  const search = (index: number, sub?: string) => caller(index, sub).call('clients.search', { prefix: 'none' });
  const ends = await endings(times(80, (index) => search(index)));
  expect(ends.sort()).toEqual([...times(20, () => 'RATE_LIMITED'), ...times(60, () => 'ok')]);
  expect(await endings([search(0, 'bob')])).toEqual(['ok']);
});

test("after a crash a retry is a conflict until the first call's deadline, and then runs", async () => {
  const proxy = await startFaultProxy(database.environment.AWS_ENDPOINT_URL_DYNAMODB);
  const doomed = await startProcess(app, file, { ...database.environment, AWS_ENDPOINT_URL_DYNAMODB: proxy.url });
  const create = (who = caller()) => who.call('clients.create', { displayName: 'Crash' }, { idempotencyKey: 'crash' });
  // It dies holding the key and the name, with no record written.
  proxy.fault = () => (proxy.requests.length > 2 ? 'stall' : undefined);
  const first = create(doomed.as({ remainingMs: 15_000 })).catch(() => 'died');
  await until(() => proxy.requests.length > 2);
  await doomed.kill();
  await proxy.close();
  expect(await first).toBe('died');
  expect(await problemOf(create())).toMatchObject({ code: 'CONFLICT', retryAfterSeconds: 1 });
  expect(await until(async () => (await endings([create()])).find((end) => end !== 'CONFLICT'))).toBe('ok');
  expect(await named('Crash')).toEqual([await create(caller(1))]);
});

test('a call that needs no table works without the code for one', async () => {
  const folder = scratch();
  const isKept = (path: string) => !path.endsWith('.mjs') || !readFileSync(path, 'utf8').includes('DynamoDB_20120810');
  cpSync(dirname(file), folder, { recursive: true, filter: isKept });
  const environment = { ...database.environment, POWERTOOLS_LOG_LEVEL: 'SILENT' };
  const bare = await startProcess(app, join(folder, 'index.mjs'), environment);
  const ends = await endings([bare.as().call('system.ping'), bare.as().call('clients.list', {})]).finally(bare.kill);
  expect(ends).toEqual(['ok', 'INTERNAL_ERROR']);
});
