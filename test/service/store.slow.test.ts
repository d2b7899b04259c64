import fc from 'fast-check';
import { isProblem, type Storage } from 'gatehouse-mcp';
import { createTable } from '../../src/aws/dynamodb.js';
import type { Table } from '../../src/core/ports.js';
import { randomId } from '../../src/json/identifiers.js';
import { startDynamoDb, type LocalDynamoDb } from '../../src/dev/local/dynamodb.js';
import { clientsIn } from '../../src/service/clients/store.js';
import { createStorage } from '../../src/storage/collections.js';

type Store = ReturnType<typeof clientsIn>;

let database: LocalDynamoDb;
let table: Table;
beforeAll(async () => {
  database = await startDynamoDb();
  table = createTable(database.environment, new AbortController().signal);
});
afterAll(() => database.close());

/** Gives views of one empty register. `before` runs ahead of each request that a view makes. */
function register() {
  const module = randomId();
  const storage = (before?: () => Promise<unknown>): Storage =>
    createStorage(async () => (await before?.(), table), module);
  return (before?: () => Promise<unknown>) => clientsIn(storage(before));
}

/** Checks that names are unique, that search agrees with the list, and that just the names in use are refused. */
async function expectSound(store: Store, names: string[]) {
  const inUse = (await store.list(100)).map(({ displayName }) => displayName).sort();
  expect(inUse).toEqual([...new Set(inUse)]);
  expect((await store.search('', 100)).map(({ displayName }) => displayName)).toEqual(inUse);
  const added = await Promise.all(names.map((displayName) => store.add(randomId(), { displayName })));
  expect(names.filter((_name, index) => isProblem(added[index]))).toEqual(inUse);
}

const writes: [string, (store: Store) => Promise<unknown>, number][] = [
  ['a creation', (store) => store.add('new', { displayName: 'B' }), 2],
  ['a rename', (store) => store.change('old', { displayName: 'B' }), 7],
  ['a deletion', (store) => store.remove('old'), 6],
];

/** Starts the write, and holds it before its request number `at`. */
async function interrupted(write: (store: Store) => Promise<unknown>, at: number) {
  const view = register();
  await view().add('old', { displayName: 'A' });
  let resume!: () => void;
  let outcome!: Promise<unknown>;
  await new Promise<void>((held, fail) => {
    let count = 0;
    outcome = write(view(async () => count++ === at && new Promise<void>((go) => ((resume = go), held()))));
    outcome.then(() => fail(new Error(`The write made only ${count} requests.`)), fail);
  });
  return { store: view(), finish: () => (resume(), outcome) };
}

const atEachRequest = (requests: number, check: (at: number) => Promise<void>) =>
  Promise.all(Array.from({ length: requests }, (_, at) => check(at)));

test.each(writes)('a crash at any point of %s loses no client and blocks no name', async (name, write, requests) => {
  await atEachRequest(requests, async (at) => {
    const { store } = await interrupted(write, at);
    if (name !== 'a deletion') expect(await store.get('old')).toBeDefined();
    await expectSound(store, ['A', 'B']);
  });
});

test.each(writes)('%s that stalls at any point and then goes on makes no duplicate', async (_name, write, requests) => {
  await atEachRequest(requests, async (at) => {
    const { store, finish } = await interrupted(write, at);
    const rivals = await Promise.all(['A', 'B'].map((displayName) => store.add(randomId(), { displayName })));
    await finish();
    for (const rival of rivals) if (!isProblem(rival)) expect(await store.get(rival.id)).toEqual(rival);
    await expectSound(store, ['A', 'B']);
  });
});

test('renaming back while the old name is being freed keeps that name guarded', async () => {
  await atEachRequest(7, async (at) => {
    const { store, finish } = await interrupted((view) => view.change('old', { displayName: 'B' }), at);
    await store.change('old', { displayName: 'A' });
    await finish();
    await expectSound(store, ['A', 'B']);
  });
});

test('adding an id again, after a crash at any point or a rename, gives one client', async () => {
  await atEachRequest(2, async (at) => {
    const { store } = await interrupted(writes[0]![1], at);
    expect(await store.add('new', { displayName: 'B' })).toMatchObject({ id: 'new', version: 1 });
    await store.change('new', { displayName: 'C' });
    expect(await store.add('new', { displayName: 'B' })).toMatchObject({ displayName: 'C' });
    await expectSound(store, ['A', 'B', 'C']);
  });
});

test('names stay unique under racing creations, renames and deletions', async () => {
  const names = ['A', 'B', 'C'];
  const move = fc.record({
    kind: fc.constantFrom('add', 'rename', 'rename', 'remove'),
    id: fc.constantFrom('first', 'second'),
    displayName: fc.constantFrom(...names),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(move, { minLength: 3, maxLength: 6 }), fc.scheduler(), async (moves, scheduler) => {
      const view = register();
      await Promise.all([view().add('first', { displayName: 'A' }), view().add('second', { displayName: 'B' })]);
      const store = view(() => scheduler.schedule(Promise.resolve()));
      const racing = moves.map(({ kind, id, displayName }) => {
        if (kind === 'add') return store.add(randomId(), { displayName });
        return kind === 'rename' ? store.change(id, { displayName }) : store.remove(id);
      });
      await scheduler.waitFor(Promise.all(racing));
      await expectSound(view(), names);
    }),
    { seed: 4, numRuns: 40 },
  );
});

test('a page is filled past deleted clients', async () => {
  const store = register()();
  await Promise.all([...'abcdef'].map((id) => store.add(id, { displayName: id })));
  await Promise.all([...'abd'].map((id) => store.remove(id)));
  expect((await store.list(2)).map(({ id }) => id)).toEqual(['c', 'e']);
});
