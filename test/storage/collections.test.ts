import { createTable } from '../../src/aws/dynamodb.js';
import type { Table } from '../../src/core/ports.js';
import type { Collection } from '../../src/core/storage.js';
import { randomId } from '../../src/json/identifiers.js';
import { startDynamoDb, type LocalDynamoDb } from '../../src/dev/local/dynamodb.js';
import { createStorage } from '../../src/storage/collections.js';

let database: LocalDynamoDb;
let table: Table;
let name: string;
let notes: Collection<unknown>;
const storageOf = (module: string) => createStorage(async () => table, module);

beforeAll(async () => {
  database = await startDynamoDb();
  table = createTable(database.environment, new AbortController().signal);
});
beforeEach(() => void (notes = storageOf('desk').collection((name = randomId()))));
afterAll(() => database.close());

test('a write that names a revision needs it to be the stored one', async () => {
  const first = (await notes.create('a', 1))!;
  expect(await notes.create('a', 2)).toBeUndefined();
  const second = await notes.put('a', 2, { revision: first.revision });
  for (const revision of [first.revision, '', 'x'.repeat(500_000)]) {
    expect(await notes.put('a', 3, { revision })).toBeUndefined();
    expect(await notes.delete('a', { revision })).toBe(false);
  }
  expect(await notes.get('a')).toEqual(second);
  expect(await notes.delete('a', { revision: second!.revision })).toBe(true);
  expect(await notes.get('a')).toBeUndefined();
});

test('a revision that is present and undefined means that the key must be free', async () => {
  const read = await notes.get('a');
  const written = await Promise.all([1, 2].map((value) => notes.put('a', value, { revision: read?.revision })));
  expect(written.filter(Boolean)).toEqual([await notes.get('a')]);
  expect([await notes.delete('a', { revision: undefined }), await notes.delete('b', { revision: undefined })]).toEqual([
    false,
    true,
  ]);
  expect((await notes.put('a', 3, { ttlSeconds: 60 }))?.value).toBe(3);
});

test('each collection of each module has a partition of its own, and a TTL becomes an expiry', async () => {
  const before = Date.now();
  await notes.put('a', null, { ttlSeconds: 600 });
  const item = await table.get({ partition: `module#desk#${name}`, sort: 'a' });
  expect(item!.data).toBeNull();
  expect(item!.expiresAt! - 600_000).toBeGreaterThanOrEqual(before);
  expect(item!.expiresAt! - 600_000).toBeLessThanOrEqual(Date.now());
  expect(await storageOf('other').collection(name).list()).toEqual([]);
});

test('a list has every value unless it is given a limit', async () => {
  await Promise.all(Array.from({ length: 52 }, (_, index) => notes.put(String(100 + index), index)));
  expect(await notes.list()).toHaveLength(52);
  expect(await notes.list({ limit: 50 })).toHaveLength(50);
  expect(await notes.list({ prefix: '11', after: '117' })).toMatchObject([{ key: '118', value: 18 }, { key: '119' }]);
});

test('the largest key and value fit in one item', async () => {
  const [key, value] = ['é'.repeat(512), 'x'.repeat(399_998)];
  const largest = storageOf('desk').collection('n'.repeat(1024));
  await largest.put(key, value, { ttlSeconds: 1e10 });
  expect((await largest.get(key))?.value).toBe(value);
});

test.each([
  ['', /the key is 0 bytes long/],
  ['é'.repeat(513), /the key is 1026 bytes long/],
  ['\ud800', /half of a surrogate pair/],
])('a key that cannot be stored is refused in a write, and finds nothing (%#)', async (key, message) => {
  await expect(notes.put(key, 1)).rejects.toThrow(message);
  expect([await notes.get(key), await notes.delete(key), await notes.list({ prefix: key })]).toEqual([
    undefined,
    true,
    [],
  ]);
});

test('other mistakes are named, with their collection', async () => {
  await expect(notes.put('a', 'é'.repeat(200_000))).rejects.toThrow(
    `"${name}" of the module desk: the value is 400002 bytes`,
  );
  await expect(notes.put('a', undefined)).rejects.toThrow('the value is not JSON');
  await expect(notes.create('a', 1, { ttlSeconds: NaN })).rejects.toThrow('ttlSeconds is NaN');
  await expect(notes.list({ limit: 0 })).rejects.toThrow('limit is 0');
  await expect(notes.list({ after: 'x'.repeat(1025) })).rejects.toThrow('in "after", the key is 1025 bytes');
  expect(() => storageOf('desk').collection('')).toThrow('cannot name a collection ""');
});
