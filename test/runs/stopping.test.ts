import { problems } from '../../src/index.js';
import { briefly, createTrail } from '../audit/trail.js';
import { appOf } from '../support/apps.js';
import { aws, createRig, latch, skip } from '../support/rig.js';
import { eras } from '../support/mcp.js';

const denied = { status: 400, body: { __type: 'AccessDeniedException' } };

describe('an owner who has lost the role', () => {
  async function setUp(era?: (typeof eras)[number]) {
    const paid: number[] = [];
    async function run(_input: unknown, { progress, sleep, step }: any) {
      await step('look-up-salary', () => progress(1, 2, 'Found 5000 for Ada'));
      await sleep(3600);
      return step('pay', () => (paid.push(5000), 'Paid 5000'));
    }
    const rig = createRig(appOf({ pay: { access: { roles: ['payroll'] }, task: 'required', rest: 'POST /pay', run } }));
    const sub = `clerk-${Math.random()}`;
    const [clerk, former] = [await rig.connect(era, { sub, roles: ['payroll'] }), await rig.connect(era, { sub })];
    const id = await clerk.start('pay');
    await rig.deliver(aws.queued.splice(0));
    return { ...rig, paid, clerk, former, id };
  }

  test.each([...eras, 'REST'] as const)('cancels on %s, and learns nothing else', async (surface) => {
    const { former, clerk, id, drain, paid } = await setUp(surface === 'REST' ? undefined : surface);
    const { status, body } = await (surface === 'REST'
      ? former.request({ method: 'DELETE', url: `/_tasks/${id}` })
      : former.ask('cancel', id));
    expect([status, body.replaceAll(id, '')]).toEqual([200, expect.not.stringMatching(/Ada|salary|no such task/)]);
    await drain();
    expect([(await clerk.get(id)).status, paid]).toEqual(['cancelled', []]);
    expect((await former.ask('get', id)).error.message).toMatch(/no such task/);
  });

  test('gets no result from a cancel that comes just too late', async () => {
    const { former, id, drain } = await setUp();
    aws.table.fault = async ({ action }) => void (action === 'UpdateItem' && (await drain()));
    const { status, body } = await former.request({ method: 'DELETE', url: `/_tasks/${id}` });
    expect([status, body]).toEqual([404, expect.not.stringContaining('Paid')]);
  });
});

test('a cancel gives no result that middleware would refuse to a read', async () => {
  const middleware = [({ door }: any, next: any) => (door === 'call' ? next() : problems.forbidden('Suspended.'))];
  const rig = createRig(appOf({ job: { task: 'required', rest: 'POST /job', run: () => 'secret' } }, { middleware }));
  const client = await rig.connect();
  const id = await client.start('job');
  await rig.drain();
  const answer = JSON.parse((await client.request({ method: 'DELETE', url: `/_tasks/${id}` })).body);
  expect([answer.status, answer.result]).toEqual(['completed', undefined]);
});

test.each(eras)('on %s, a cancel that is acknowledged between two steps stops the second', async (era) => {
  const [waiting, cancelled] = [latch(), latch()];
  const ran: string[] = [];
  async function run(_input: unknown, { step }: any) {
    await step('first', () => ran.push('first'));
    waiting.open();
    await cancelled;
    await step('second', () => ran.push('second'));
  }
  const rig = createRig(appOf({ job: { task: 'required', run } }));
  const client = await rig.connect(era);
  const id = await client.start('job');
  const working = rig.drain();
  await waiting;
  await client.ask('cancel', id);
  cancelled.open();
  await working;
  expect([(await client.get(id)).status, ran]).toEqual(['cancelled', ['first']]);
});

test('three tasks of a tenant that is switched off cost 21 invocations in ten minutes, and then go on', async () => {
  const app = appOf({ job: { task: 'required' } }, { tenant: 'org', operators: { roles: ['operator'] } });
  const rig = createRig(app);
  const client = await rig.connect(undefined, { org: 'paused' });
  const operator = await rig.connect(undefined, { roles: ['operator'], scope: 'mcp:tools switches:manage' });
  const ids = [await client.start('job'), await client.start('job'), await client.start('job')];
  await operator.request({ method: 'PUT', url: '/_switches/tenant/paused' });
  let invocations = 0;
  for (const until = Date.now() + 600_000; Date.now() < until; invocations += 3) {
    skip(Math.max(0, ...aws.queued.map(({ visibleAt = 0 }) => visibleAt - Date.now())) / 1000);
    await rig.deliver(aws.queued.splice(0));
  }
  await operator.request({ method: 'DELETE', url: '/_switches/tenant/paused' });
  expect([invocations, await rig.drain()]).toEqual([21, 3]);
  for (const id of ids) expect((await client.get(id)).status).toBe('completed');
});

describe("a task's end has one audit record", () => {
  async function setUp(run: () => unknown = () => 'done', task: object = {}) {
    const trail = createTrail();
    const rig = createRig(
      appOf({ job: { task: { mode: 'required', ...task }, run } }, { audit: { sink: trail.sink } }),
    );
    const client = await rig.connect();
    const id = await client.start('job');
    const ends = () => briefly(trail.records.filter(({ src_endpoint }) => src_endpoint.name === 'worker'));
    return { ...rig, trail, client, id, ends };
  }

  test('though its worker dies just after storing the outcome', async () => {
    const { deliver, drain, trail, client, id, ends } = await setUp();
    // A worker whose sink takes nothing leaves behind just what one that died there would.
    trail.isDown = true;
    expect(await deliver(aws.queued)).toHaveLength(1);
    trail.isDown = false;
    expect([(await client.get(id)).status, ends()]).toEqual(['completed', []]);
    aws.queued.push(aws.queued[0]!);
    await drain();
    await client.get(id);
    expect(ends()).toEqual(['t.job done']);
  });

  test('though its canceller cannot close it', async () => {
    const { deliver, drain, client, id, ends } = await setUp();
    aws.table.fault = ({ action }) => (action === 'PutItem' ? denied : undefined);
    await client.ask('cancel', id);
    expect(await deliver(aws.queued)).toHaveLength(1);
    aws.table.next();
    expect(ends()).toEqual([]);
    await drain();
    expect(ends()).toEqual(['t.job cancelled']);
  });

  test('though it is still at work when its time runs out', async () => {
    const { deliver, ends } = await setUp(() => new Promise(() => undefined), { retentionSeconds: 1200 });
    skip(1169.5);
    expect([await deliver(aws.queued), ends()]).toEqual([[], ['t.job failed']]);
  });
});

test('a REST task says what it waits for', async () => {
  async function run(_input: unknown, { sleep, ask }: any) {
    await sleep(600);
    return ask.approval('review', { message: 'Go?' });
  }
  const asks = { review: { approval: { roles: ['lead'], seconds: 3600 } } };
  const rig = createRig(appOf({ job: { task: 'required', rest: 'POST /job', asks, run } }));
  const { request } = await rig.connect();
  const started = JSON.parse((await request({ method: 'POST', url: '/job' })).body);
  async function waitsAfterRound() {
    await rig.deliver(aws.queued.splice(0));
    const { waitingFor } = JSON.parse((await request({ method: 'GET', url: `/_tasks/${started.taskId}` })).body);
    return waitingFor.map((wait: any) => ({
      ...wait,
      until: Math.round((Date.parse(wait.until) - Date.now()) / 60_000),
    }));
  }
  expect([started.waitingFor, await waitsAfterRound()]).toEqual([undefined, [{ kind: 'sleep', until: 10 }]]);
  skip(601);
  expect(await waitsAfterRound()).toEqual([{ kind: 'approval', name: 'review', until: 60 }]);
});
