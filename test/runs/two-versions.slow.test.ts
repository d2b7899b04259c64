import { countingVersionErrors } from '../../src/aws/version-errors.js';
import type { HttpRequest } from '../../src/index.js';
import { createServer } from '../../src/app.js';
import { accept, questionClient } from '../support/questions.js';
import { appOf } from '../support/apps.js';
import { aws, createRig, skip } from '../support/rig.js';
import { eras } from '../support/mcp.js';

const asks = { sure: { form: { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] } } };
const text = { type: 'string' };
/** Each step that did its work, with the version that ran it. */
const worked: string[] = [];
beforeEach(() => void (worked.length = 0));

/** Version 2 has other code inside its steps, another optional argument and another operation. */
function versionOf(version: 1 | 2, more = {}) {
  const input = { type: 'object', properties: { text, ...(version === 2 && { note: { ...text, default: 'new' } }) } };
  const work = (context: any, name: string) =>
    context.step(name, () => (worked.push(`${name} v${version}`), `${name} v${version}`));
  const rounds = (wait: (context: any, n: number) => Promise<unknown>) => async (_input: unknown, context: any) => {
    const results = [];
    for (const n of [1, 2, 3]) results.push(await work(context, `step${n}`), await wait(context, n));
    return [...results, await work(context, 'last')];
  };
  const ask = async (context: any, n: number) => (await context.ask.form('sure', { message: `${n}?` })).content.n;
  const sleep = (context: any, n: number) => context.sleep(600).then(() => n);
  const operations = {
    asking: { input, asks, run: rounds(ask) },
    sleeping: { input, task: 'required', idempotent: true, run: rounds(sleep) },
    both: { input, task: 'required', asks, run: rounds(ask) },
    ...(version === 2 && { added: { task: 'required', run: () => 'added' } }),
    ...more,
  } as const;
  return appOf(operations as any, { version: `${version}.0.0` });
}

type Rig = ReturnType<typeof createRig>;

/** A client of one person whose requests all go to the version that `serving` gives. */
function gatewayTo(serving: () => Rig) {
  const claims = { iss: 'https://issuer.test', sub: 'ada', client_id: 'a', scope: 'mcp:tools' };
  const request = (given: HttpRequest) => {
    const { catalog, deployment, ...services } = serving().runtime;
    return createServer(catalog.app, deployment, services).handle(given, claims);
  };
  return { request };
}

async function playNext(worker: Rig) {
  const message = aws.queued.shift()!;
  skip(Math.max(0, (message.visibleAt ?? 0) - Date.now()) / 1000);
  expect(await worker.deliver([message])).toEqual([]);
}

describe.each(eras)('on %s', (era) => {
  describe.each([
    ['a shift', [1, 2]],
    ['a rollback', [2, 1]],
  ] as const)('across %s', (_name, [a, b]) => {
    const steps = [`step1 v${a}`, `step2 v${b}`, `step3 v${a}`, `last v${b}`];
    const result = [steps[0], 1, steps[1], 2, steps[2], 3, steps[3]];
    const rigs = () => [createRig(versionOf(a)), createRig(versionOf(b))] as const;
    const person = { sub: `${era} ${a}` };

    test('two versions take alternate rounds of a call that asks, and each step runs once', async () => {
      const both = rigs();
      let turn = 0;
      const client = await questionClient(
        gatewayTo(() => both[turn % 2]!),
        era,
      );
      let round = await client.start('tools/call', { name: 't_asking', arguments: { text: 'hello' } });
      while (++turn <= 3) round = await round.answer([accept({ n: turn })]);
      expect([round.data, worked]).toEqual([result, steps]);
    });

    test('two workers take alternate rounds of a task, which either version finds under its key', async () => {
      const both = rigs();
      const [first, second] = [await both[0].connect(era, person), await both[1].connect(era, person)];
      const key = { 'idempotency-key': 'once' };
      const id = await first.start('sleeping', { text: 'hello' }, {}, key);
      for (const turn of [0, 1, 0, 1]) {
        expect([(await first.get(id)).status, (await second.get(id)).status]).toEqual(['working', 'working']);
        expect(await second.start('sleeping', { text: 'hello' }, {}, key)).toBe(id);
        // A repeat of the call queues a spare message, which plays no round.
        const before = worked.length;
        while (worked.length === before) await playNext(both[turn]!);
      }
      expect([(await first.ending(id)).data, (await second.ending(id)).data, worked]).toEqual([result, result, steps]);
    });

    if (era === '2026-07-28')
      test("a task's questions are answered at one version and played by the other", async () => {
        const both = rigs();
        const clients = [await both[0].connect(era, person), await both[1].connect(era, person)];
        const id = await clients[0]!.start('both');
        for (const n of [1, 2, 3]) {
          await playNext(both[(n + 1) % 2]!);
          const [question] = Object.keys((await clients[n % 2]!.get(id)).inputRequests);
          await clients[(n + 1) % 2]!.ask('update', id, { inputResponses: { [question!]: accept({ n }) } });
        }
        await playNext(both[1]);
        expect([(await clients[0]!.ending(id)).data, worked]).toEqual([result, steps]);
      });
  });
});

test('a task of a new operation outlasts an old worker, and is read through the old version', async () => {
  const [older, newer] = [createRig(versionOf(1)), createRig(versionOf(2))];
  const id = await (await newer.connect(undefined, { sub: 'grace' })).start('added');
  await playNext(older);
  await playNext(newer);
  expect((await (await older.connect(undefined, { sub: 'grace' })).ending(id)).data).toBe('added');
});

test('a version that has renamed a recorded step fails the run, which counts against that version', async () => {
  const renamed = { sleeping: { task: 'required', run: (_input: unknown, { step }: any) => step('first', () => 1) } };
  const counted: object[] = [];
  const telemetry = {
    span: (_name: string, work: any) => work(() => undefined),
    log: () => undefined,
    flush: async () => undefined,
    measure: (values: any, dimensions?: object) => values['mcp.version.errors.count'] && counted.push(dimensions!),
  };
  const older = createRig(versionOf(1));
  const newer = createRig(versionOf(2, renamed), {
    telemetry: { ...telemetry, ...countingVersionErrors(telemetry, 'worker:2') },
  });
  const client = await older.connect();
  const id = await client.start('sleeping');
  await playNext(older);
  await playNext(newer);
  expect((await client.ending(id)).error.type).toMatch(/replay-mismatch$/);
  expect(counted).toEqual([{ function_version: 'worker:2' }]);
});
