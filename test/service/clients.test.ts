import { randomUUID } from 'node:crypto';
import { testClient } from 'gatehouse-mcp/testing';
import { app } from '../../src/service/app.js';
import { endings, problemOf } from '../support/instances.js';
import { message } from '../support/mcp.js';
import { send } from '../surfaces/app.js';

let client: ReturnType<typeof testClient<typeof app>>;
const roles = ['clients-writer'];
const writer = (sub = 'ada') => client.as({ sub, roles });
const create = (displayName: string) => writer().call('clients.create', { displayName });

beforeEach(() => void (client = testClient(app)));
afterEach(() => client.close());

test('the register starts empty, and is shared by all callers and surfaces', async () => {
  expect((await send(writer(), 'GET /clients')).json).toEqual({ items: [] });
  const { status, json } = await send(writer(), 'POST /clients', { displayName: 'Acme', email: 'hi@acme.test' });
  expect([status, json]).toEqual([
    201,
    { id: expect.any(String), displayName: 'Acme', email: 'hi@acme.test', version: 1 },
  ]);
  for (const surface of ['mcp', 'rpc', 'rest'] as const)
    expect(await writer('bob').call('clients.get', { id: json.id }, { surface })).toEqual(json);
});

test('every operation needs the role, and writes need the scope', async () => {
  const { id } = await create('Acme');
  const all = (caller: ReturnType<typeof writer>) =>
    endings([
      caller.call('clients.create', { displayName: 'B' }),
      caller.call('clients.update', { id }),
      caller.call('clients.get', { id }),
      caller.call('clients.list', {}),
      caller.call('clients.search', { prefix: 'A' }),
    ]);
  expect(await all(client.as())).toEqual(Array(5).fill('FORBIDDEN'));
  expect(await all(client.as({ roles, scopes: [] }))).toEqual(['FORBIDDEN', 'FORBIDDEN', 'ok', 'ok', 'ok']);
});

test('list is not a tool, and search is nothing else', async () => {
  const tools = (await writer().listTools()).map(({ name }) => name);
  expect([tools.includes('clients_list'), tools.includes('clients_search')]).toEqual([false, true]);
  expect((await send(writer(), 'POST /rpc', message('clients.search', { prefix: 'a' }))).json.error.code).toBe(-32601);
});

test('a name is taken in any letter case, until its client is renamed', async () => {
  const [{ id }, other] = [await create('Zoë'), await create('Other')];
  expect(await problemOf(create('ZOË'.normalize('NFD')))).toMatchObject({ status: 409, code: 'NAME_TAKEN' });
  expect((await send(writer(), `PATCH /clients/${other.id}`, { displayName: 'zoë' })).status).toBe(409);
  await writer().call('clients.update', { id, displayName: 'Zed' });
  expect(await create('Zoë')).toMatchObject({ version: 1 });
});

test('of racing updates to one version, one wins', async () => {
  const { id } = await create('Acme');
  const updates = [...'abcde'].map((letter) =>
    writer().call('clients.update', { id, version: 1, displayName: letter }),
  );
  expect((await endings(updates)).sort()).toEqual([...Array(4).fill('STALE_VERSION'), 'ok']);
  expect(await send(writer(), `PATCH /clients/${id}`, { version: 1 })).toMatchObject({ status: 409 });
  expect((await send(writer(), `PATCH /clients/${id}`, { version: 2, email: 'a@b.test' })).json).toMatchObject({
    version: 3,
    displayName: expect.stringMatching(/^[a-e]$/),
  });
});

test('pages hold 50 by default, and give each client once', async () => {
  const ids = await Promise.all(Array.from({ length: 52 }, async (_, index) => (await create(`Client ${index}`)).id));
  const first = (await send(writer(), 'GET /clients')).json;
  const last = (await send(writer(), `GET /clients?limit=2&cursor=${first.nextCursor}`)).json;
  expect([first.items.length, last.nextCursor]).toEqual([50, undefined]);
  expect([...first.items, ...last.items].map(({ id }) => id)).toEqual(ids.sort());
});

test('search goes by prefix in any letter case, in name order', async () => {
  await Promise.all(['Beta', 'acorn', 'Acme', 'Pac'].map(create));
  const found = (limit: number) => writer().call('clients.search', { prefix: 'AC', limit });
  expect(await found(2)).toMatchObject({ items: [{ displayName: 'Acme' }, { displayName: 'acorn' }], more: false });
  expect(await found(1)).toMatchObject({ items: [{ displayName: 'Acme' }], more: true });
});

test.each([
  ['GET /clients?cursor=nonsense', undefined, '/cursor'],
  ['GET /clients?limit=ten', undefined, '/limit'],
  ['GET /clients?limit=0', undefined, '/limit'],
  ['PATCH /clients/a', { id: 'b' }, '/id'],
  ['POST /clients', { displayName: '  ' }, '/displayName'],
  ['POST /clients', { displayName: '\ud800' }, '/displayName'],
  ['POST /clients', { displayName: 'A', email: 'nowhere' }, '/email'],
])('%s with %j names %s', async (route, body, pointer) => {
  expect(await send(writer(), route, body)).toMatchObject({ status: 400, json: { errors: [{ pointer }] } });
});

test('an id that no client has is not found, however odd', async () => {
  for (const id of [randomUUID(), 'x'.repeat(3000), '\u0000', 'é#%']) {
    expect((await send(writer(), `GET /clients/${encodeURIComponent(id)}`)).json.code).toBe('NOT_FOUND');
    expect((await problemOf(writer().call('clients.update', { id }))).code).toBe('NOT_FOUND');
  }
});

test('an import over REST skips the names that are in use or repeated', async () => {
  await create('Client 0');
  const clients = [...Array(30).keys(), 5].map((index) => ({ displayName: `Client ${index}` }));
  expect(await writer().call('clients.import', { clients }, { surface: 'rest' })).toEqual({ created: 29, skipped: 2 });
  expect((await writer().call('clients.list', {})).items).toHaveLength(30);
});

test('null removes an email, no change keeps the version, and spacing makes no new name', async () => {
  const { id } = await writer().call('clients.create', { displayName: 'Zed Ltd', email: 'hi@zed.test' });
  const cleared = { id, displayName: 'Zed Ltd', version: 2 };
  expect(await writer().call('clients.update', { id, email: null })).toEqual(cleared);
  expect(await writer().call('clients.update', { id })).toEqual(cleared);
  expect((await send(writer(), 'POST /clients', { displayName: ' zed  Ltd ' })).status).toBe(409);
  expect((await send(writer(), 'GET /clients?cursor=')).json).toEqual({ items: [cleared] });
});
