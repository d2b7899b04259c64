import { setImmediate as tick } from 'node:timers/promises';
import { problems } from '../../src/index.js';
import { accept, questionClient } from '../support/questions.js';
import { appOf } from '../support/apps.js';
import { aws, createRig, latch } from '../support/rig.js';
import { eras } from '../support/mcp.js';
import { briefly, createTrail, idsIn } from './trail.js';

const secret = 'hunter2-planted';
const input = { type: 'object', properties: { order: { type: 'string' }, card: { type: 'string' } } } as const;
const form = { type: 'object', properties: { word: { type: 'string' } } } as const;
// The card is long enough for the input to be stored apart from its run.
const sent = { order: 'A-1', card: secret.repeat(3000) };

function setUp() {
  const trail = createTrail();
  const paid: string[] = [];
  const shared = { input, audit: ['/order'] } as const;
  const pay = ({ order }: any, { step }: any) => step('pay', () => (paid.push(order), { secret }));
  const definitions = {
    pay: { ...shared, task: 'optional', run: pay },
    refuse: { ...shared, task: 'optional', run: () => problems.conflict(secret) },
    crash: { ...shared, task: 'optional', run: () => Promise.reject(new Error(secret)) },
    confirm: {
      ...{ ...shared, toolName: 'ask_confirm', asks: { q: { form } } },
      run: async (given: any, context: any) => (await context.ask.form('q', { message: secret }), pay(given, context)),
    },
  } as const;
  const rig = createRig(appOf(definitions, { audit: { sink: trail.sink }, tenant: 'org' }));
  function take() {
    const records = trail.take();
    expect(JSON.stringify(records)).not.toContain(secret);
    return records;
  }
  const connect = async (era: (typeof eras)[number]) => {
    const client = await rig.connect(era, { org: 'acme', note: secret });
    trail.take();
    return client;
  };
  return { trail, paid, rig, take, connect };
}

describe.each(eras)('on %s', (era) => {
  test.each([
    ['pay', 'done', undefined],
    ['refuse', 'failed', 'conflict'],
    ['crash', 'failed', 'internal-error'],
  ])("the task %s has its start and its end under the task's id", async (key, verdict, slug) => {
    const { rig, take, connect } = setUp();
    const id = await (await connect(era)).start(key, sent);
    await rig.drain();
    const records = take();
    expect(briefly(records)).toEqual(['started', 'waiting', verdict].map((one) => `t.${key} ${one}`));
    expect(idsIn(records)).toEqual([id]);
    const [first, , end] = records;
    expect(end).toMatchObject({
      actor: first!.actor,
      metadata: { tenant_uid: 'acme', correlation_uid: first!.metadata.correlation_uid },
      src_endpoint: { name: 'worker' },
      unmapped: { surface: 'worker', input: { '/order': 'A-1' } },
    });
    expect(end!.status_detail).toBe(slug);
  });

  test('a cancel is recorded, and so is the end that it brings, once', async () => {
    const { rig, take, connect } = setUp();
    const client = await connect(era);
    const id = await client.start('pay', sent);
    take();
    await client.ask('cancel', id);
    await rig.drain();
    await client.get(id);
    const records = take();
    expect(briefly(records)).toEqual(['t.pay cancelled', 'tasks/cancel done', 'tasks/get done']);
    expect(records.map(({ activity_id }) => activity_id)).toEqual([3, 4, 2]);
    for (const { resources } of records) expect(resources).toEqual([{ type: 'run', uid: id, name: 't.pay' }]);
  });

  test("a try at another's task is recorded as unknown", async () => {
    const { take, connect } = setUp();
    const id = await (await connect(era)).start('pay', sent);
    await (await connect(era)).ask('cancel', id);
    expect(take()).toMatchObject([{ status_code: 'unknown', resources: [{ uid: id }] }]);
  });

  test('the rounds of a call that asks share an id, and hold neither question nor answer', async () => {
    const { take, connect } = setUp();
    const asked = await (await questionClient(await connect(era), era)).call('confirm', sent);
    await asked.answer([accept({ word: secret })]);
    const records = take().filter(({ api }) => api.operation === 't.confirm');
    expect(records.map(({ status_code }) => status_code)).toEqual(['started', 'waiting', 'started', 'done']);
    expect(idsIn(records)).toHaveLength(1);
    for (const { unmapped } of records) expect(unmapped.input).toEqual({ '/order': 'A-1' });
  });

  test('a sink that fails stops a later round, which can be tried again', async () => {
    const { trail, paid, connect } = setUp();
    const asked = await (await questionClient(await connect(era), era)).call('confirm', sent);
    trail.isDown = true;
    expect((await asked.answer([accept({})])).problem).toMatchObject({ code: 'AUDIT_UNAVAILABLE' });
    expect(paid).toEqual([]);
    trail.isDown = false;
    expect((await asked.answer([accept({})])).data).toEqual({ secret });
    expect(paid).toEqual(['A-1']);
  });

  test('a sink that fails stops a new task, but neither one that has begun nor a cancel', async () => {
    const { trail, paid, rig, connect } = setUp();
    const client = await connect(era);
    const [begun, unwanted] = [await client.start('pay', sent), await client.start('pay', { order: 'A-2' })];
    trail.isDown = true;
    expect((await client.call('pay', { order: 'A-3' })).body).toContain('AUDIT_UNAVAILABLE');
    await client.ask('cancel', unwanted);
    expect(await rig.deliver(aws.queued)).toHaveLength(2);
    expect(paid).toEqual(['A-1']);
    expect((await client.get(begun)).status).toBe('completed');
    const lost = rig.logs.filter(({ message }) => message === 'audit record not written').map(({ record }) => record);
    expect(briefly(lost)).toEqual(expect.arrayContaining(['t.pay done', 't.pay cancelled']));
    trail.isDown = false;
    await rig.drain();
    const ends = trail.records.filter(({ src_endpoint }) => src_endpoint.name === 'worker');
    expect(briefly(ends).sort()).toEqual(['t.pay cancelled', 't.pay done']);
  });
});

test.each([
  // A task waits out a rate limit.
  ['rate-limited', problems.rateLimited('Over the plan.'), ['t.guarded denied']],
  ['validation-failed', problems.validationFailed('Not for this plan.'), ['t.guarded denied', 't.job denied']],
])(
  'a refusal with %s is a denial, from middleware, and from the policy if it ends a task',
  async (slug, problem, denials) => {
    const trail = createTrail();
    const decisions: (typeof problem)[] = [];
    const definitions = { job: { task: 'required' }, guarded: { middleware: [() => problem] } } as const;
    const rig = createRig(
      appOf(definitions, { audit: { sink: trail.sink }, policy: () => () => decisions.shift() ?? true }),
    );
    const client = await rig.connect();
    await client.start('job');
    await client.call('guarded');
    decisions.push(problem);
    await rig.drain();
    const ends = trail.take().filter(({ status_detail }) => status_detail === slug);
    expect(briefly(ends)).toEqual(denials);
  },
);

describe('a round that two requests ask for at once is recorded as done only once', () => {
  async function asked(era: (typeof eras)[number], hooks: { work?: () => unknown; onStarted?: () => unknown }) {
    const trail = createTrail();
    const sink: typeof trail.sink = async (records) => {
      await trail.sink(records);
      if (records.at(-1)?.status_code === 'started') await hooks.onStarted?.();
    };
    async function run(_input: unknown, { ask }: any) {
      await ask.form('q', { message: 'Sure?' });
      await hooks.work?.();
    }
    const rig = createRig(
      appOf({ confirm: { toolName: 'ask_confirm', asks: { q: { form } }, run } }, { audit: { sink } }),
    );
    const round = await (await questionClient(await rig.connect(era), era)).call('confirm');
    trail.take();
    const ends = () =>
      trail
        .take()
        .filter(({ api, status_code }) => api.operation === 't.confirm' && status_code !== 'started')
        .map(({ status_code }) => status_code);
    return { answer: () => round.answer([accept({})]), ends };
  }

  test.each(eras)('on %s, when the other takes the round first', async (era) => {
    const hooks: { onStarted?: () => unknown } = {};
    const { answer, ends } = await asked(era, hooks);
    hooks.onStarted = () => ((hooks.onStarted = undefined), answer());
    await answer();
    expect(ends()).toEqual(['done', 'repeated']);
  });

  test('when one waits for the round that the other plays', async () => {
    const [began, mayEnd] = [latch(), latch()];
    const { answer, ends } = await asked('2026-07-28', { work: () => (began.open(), mayEnd) });
    const first = answer();
    await began;
    aws.table.requests.length = 0;
    const second = answer();
    while (aws.table.requests.length < 2) await tick();
    mayEnd.open();
    await Promise.all([first, second]);
    expect(ends().sort()).toEqual(['done', 'repeated']);
  });
});
