import { createDesk } from '../features/approvals/desk.js';
import { accept } from '../support/questions.js';
import { aws, skip } from '../support/rig.js';
import { eras } from '../support/mcp.js';
import { briefly, createTrail, idsIn } from './trail.js';

const form = { type: 'object', properties: { word: { type: 'string' } } };
const task = { mode: 'optional', retentionSeconds: 3600 };
const asking = {
  task,
  asks: { q: { form } },
  run: (_input: unknown, { ask }: any) => ask.form('q', { message: 'Word?' }),
};
const shortly = { task, asks: { review: { approval: { roles: ['lead'], seconds: 120 } } } };

function setUp(refund: object, settings: object = {}) {
  const trail = createTrail();
  const desk = createDesk({ audit: ['/cents'], ...refund }, { audit: { sink: trail.sink }, ...settings });
  return { ...desk, trail, round: () => desk.deliver(aws.queued.splice(0)) };
}

test.each(eras)("on %s, an approval's expiry has one record, before the task's end", async (era) => {
  const { trail, clerk, drain, org } = setUp(shortly);
  const id = await (await clerk(era)).start('refund', { cents: 5 });
  trail.take();
  await drain();
  const records = trail.take();
  expect(briefly(records)).toEqual(['approval.expire done', 't.refund done']);
  expect(records[0]).toMatchObject({
    actor: { user: { uid: 'clerk' } },
    metadata: { tenant_uid: org },
    resources: [{ type: 'run', uid: id }],
    unmapped: { question: 'review', input: { '/cents': 5 } },
  });
});

test.each(['decided', 'cancelled'])('an approval that is %s in time has no record of an expiry', async (how) => {
  const { trail, clerk, lead, round, drain } = setUp(shortly);
  const [client, approver] = [await clerk(), await lead()];
  const id = await client.start('refund', { cents: 5 });
  await round();
  await (how === 'decided' ? approver.decide((await approver.list())[0].id) : client.ask('cancel', id));
  skip(121);
  await drain();
  expect(briefly(trail.take())).not.toContain('approval.expire done');
});

test.each(eras)('on %s, a task that nobody answers has a record of its end, in its last minute', async (era) => {
  const { trail, clerk, drain } = setUp(asking);
  const client = await clerk(era);
  const began = Date.now();
  const id = await client.start('refund', { cents: 5 });
  trail.take();
  await drain();
  const records = trail.take();
  expect(records).toMatchObject([{ status_code: 'failed', status_detail: 'run-limit-exceeded' }]);
  expect(idsIn(records)).toEqual([id]);
  expect(records[0]!.time - began).toBeGreaterThanOrEqual(3_540_000);
  expect((await client.ending(id)).error.detail).toContain('retentionSeconds');
});

test('a task that is answered late, but before its last minute, goes on', async () => {
  const { trail, clerk, round, drain } = setUp(asking);
  const client = await clerk();
  const id = await client.start('refund', { cents: 5 });
  await round();
  skip(3000);
  await round();
  await client.ask('update', id, { inputResponses: { q: accept({ word: 'late' }) } });
  trail.take();
  await drain();
  expect(briefly(trail.take())).toEqual(['t.refund done']);
});

test('a sleep that ends in the last minute is not taken for an expiry', async () => {
  const { trail, clerk, drain } = setUp({ task, run: (_input: unknown, { sleep }: any) => sleep(3545) });
  await (await clerk()).start('refund');
  trail.take();
  await drain();
  expect(briefly(trail.take())).toEqual(['t.refund done']);
});

test('a task that an outage holds until it expires has a record of its end, and so has its approval', async () => {
  let isDown = false;
  const policy = async () => (isDown ? Promise.reject(new Error('Down.')) : () => true);
  const { trail, clerk, round, drain, paid } = setUp(shortly, { policy });
  await (await clerk()).start('refund', { cents: 5 });
  await round();
  isDown = true;
  trail.take();
  skip(3500);
  await drain();
  expect([briefly(trail.take()), paid]).toEqual([['approval.expire done', 't.refund failed'], []]);
});

test('without audit, a task that waits for an answer sends no message', async () => {
  const { clerk, round } = setUp(asking, { audit: undefined });
  await (await clerk()).start('refund');
  await round();
  expect(aws.queued).toEqual([]);
});
