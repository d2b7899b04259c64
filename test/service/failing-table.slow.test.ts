import { randomUUID } from 'node:crypto';
import { startDynamoDb, type LocalDynamoDb } from '../../src/dev/local/dynamodb.js';
import { app } from '../../src/service/app.js';
import { until } from '../support/scratch.js';
import { startFaultProxy, type Fault, type FaultProxy } from '../support/fault-proxy.js';
import { endings, problemOf, startHandler } from '../support/instances.js';

let database: LocalDynamoDb;
const proxies: FaultProxy[] = [];
beforeAll(async () => void (database = await startDynamoDb()));
afterAll(() => Promise.all([database, ...proxies].map((one) => one.close())));

/** One creation with a key, by an instance whose table is behind a proxy. `sound` reaches the table directly. */
async function scene() {
  const proxy = await startFaultProxy(database.environment.AWS_ENDPOINT_URL_DYNAMODB);
  proxies.push(proxy);
  const name = randomUUID();
  const faulty = startHandler(app, { ...database.environment, AWS_ENDPOINT_URL_DYNAMODB: proxy.url });
  const sound = startHandler(app, database.environment).as({ sub: name });
  const create = (caller: typeof sound) =>
    caller.call('clients.create', { displayName: name }, { idempotencyKey: name });
  const stored = async () => (await sound.call('clients.search', { prefix: name })).items;
  return { proxy, name, faulty, sound, create, stored };
}

/** A creation claims its key, claims its name, writes its record and stores its result. */
const writes = [0, 1, 2, 3];
const denied: Fault = { status: 400, body: { __type: 'AccessDeniedException', message: 'a private reason' } };

test('a call that needs no table makes no request, and a search never scans', async () => {
  const { proxy, faulty, create } = await scene();
  await faulty.as().call('system.ping');
  expect(proxy.requests).toEqual([]);
  await create(faulty.as());
  expect(proxy.requests.map(({ action }) => action)).toEqual(writes.map(() => 'PutItem'));
  await faulty.as().call('clients.search', { prefix: 'none' });
  expect(proxy.requests.slice(writes.length).map(({ action }) => action)).toEqual(['UpdateItem', 'Query']);
});

test.each<Fault>(['reset', 'throttle', 'fail', 'drop-reply', 'cut-reply'])(
  'one %s at any write is not noticed, and nothing happens twice',
  async (fault) => {
    for (const at of writes) {
      const { proxy, faulty, sound, create, stored } = await scene();
      proxy.next(...Array(at).fill(undefined), fault);
      const created = await create(faulty.as({ sub: `${fault}${at}` }));
      expect(proxy.requests).toHaveLength(writes.length + 1);
      expect(await stored()).toEqual([created]);
      expect(await create(faulty.as({ sub: `${fault}${at}` }))).toEqual(created);
      expect(await sound.call('clients.get', { id: created.id })).toEqual(created);
    }
  },
);

describe.each<[string, Fault]>([
  ['refuses', denied],
  ['resets', 'reset'],
  ['throttles', 'throttle'],
  ['stalls', 'stall'],
])('a table that %s from some write on', (_name, fault) => {
  test('gives a problem unless the client is stored, and a later retry leaves one client', () =>
    Promise.all(
      writes.map(async (at) => {
        const { proxy, name, faulty, sound, create, stored } = await scene();
        proxy.fault = () => (proxy.requests.length > at ? fault : undefined);
        const [ending] = await endings([create(faulty.as({ sub: name, remainingMs: 8000 }))]);
        // Only the result of the last write is missing, and the work is done without it.
        expect(ending).toMatch(at === 3 ? 'ok' : /INTERNAL_ERROR|DEADLINE_EXCEEDED/);
        expect(await stored()).toHaveLength(at === 3 ? 1 : 0);
        const retry = await until(async () => (await endings([create(sound)])).find((end) => end !== 'CONFLICT'));
        expect(retry).toBe(at === 3 ? 'NAME_TAKEN' : 'ok');
        expect(await stored()).toHaveLength(1);
      }),
    ));
});

test("the cause goes to the log, and the table's own words nowhere", async () => {
  const { proxy, faulty } = await scene();
  proxy.fault = () => denied;
  const problem = await problemOf(faulty.as().call('clients.list', {}));
  expect(problem).toMatchObject({ code: 'INTERNAL_ERROR', detail: expect.not.stringContaining('DynamoDB') });
  expect(faulty.logs.at(-1)?.error.message).toMatch(/DynamoDB Query failed: AccessDeniedException.*Grant/);
  expect(JSON.stringify(faulty.logs)).not.toContain('private');
});

test('a call that cannot be counted does not run', async () => {
  const { proxy, faulty } = await scene();
  proxy.next(denied);
  expect(await endings([faulty.as().call('clients.search', { prefix: 'a' })])).toEqual(['INTERNAL_ERROR']);
  expect(proxy.requests).toHaveLength(1);
});

test('an update whose reply is dropped counts once, even if another lands before the retry', async () => {
  const { proxy, faulty, sound, create } = await scene();
  const { id } = await create(sound);
  let puts = 0;
  proxy.fault = async ({ action }) => {
    if (action !== 'PutItem') return undefined;
    if (++puts === 1) return 'drop-reply';
    if (puts === 2) await sound.call('clients.update', { id, email: 'second@acme.test' });
    return undefined;
  };
  const first = faulty.as().call('clients.update', { id, email: 'first@acme.test' });
  expect(await endings([first])).toEqual(['ok']);
  expect(await sound.call('clients.get', { id })).toMatchObject({ version: 3, email: 'second@acme.test' });
});
