import { aws } from '../../support/rig.js';
import { createDesk } from './desk.js';

/** A task whose `notify` fails this often, and which has had its first round. */
async function failing(failures: number, seconds?: number) {
  const calls: number[] = [];
  function notify() {
    if (calls.push(Date.now()) <= failures) throw new Error('The chat is down.');
  }
  const run = (_input: unknown, { ask }: any) => ask.approval('review', { message: 'Go?', notify });
  const desk = createDesk({ run, asks: { review: { approval: { roles: ['lead'], seconds } } } });
  const clerk = await desk.clerk();
  const task = await clerk.start('refund');
  await desk.deliver(aws.queued.splice(0));
  const alarms = () => desk.metrics.filter((metric) => 'mcp.approvals.unnotified.count' in metric).length;
  return { desk, clerk, task, calls, alarms };
}

test('a notify that fails once is tried again, and no more once it has worked', async () => {
  const { desk, calls, alarms } = await failing(1);
  await desk.drain();
  expect([calls.length, Math.round((calls[1]! - calls[0]!) / 10_000), alarms()]).toEqual([2, 1, 0]);
});

test('a notify that keeps failing is given up after an hour, which counts for an alarm', async () => {
  const { desk, calls, alarms } = await failing(Infinity);
  await desk.drain();
  expect([calls.length, Math.floor((calls.at(-1)! - calls[0]!) / 3_600_000), alarms()]).toEqual([18, 1, 1]);
  expect(desk.logs.filter(({ message }) => message === 'approvers not notified')).toHaveLength(1);
});

test('a notify is given up before its approval expires', async () => {
  const { desk, calls, alarms } = await failing(Infinity, 60);
  await desk.drain();
  expect([calls.length, alarms()]).toEqual([3, 1]);
});

test('an approval can be decided while its notify fails, which then ends', async () => {
  const { desk, clerk, task, calls } = await failing(Infinity);
  const lead = await desk.lead();
  await lead.decide((await lead.list())[0].id);
  await desk.drain();
  expect([(await clerk.ending(task)).data.action, calls.length]).toEqual(['approve', 1]);
});

test('an approver whose decision the queue refuses is told to send it again, and the task then goes on', async () => {
  const { desk, clerk, task } = await failing(0);
  const lead = await desk.lead();
  const [{ id }] = await lead.list();
  aws.queued.length = 0;
  aws.sqs.next({ status: 403, body: { __type: 'AccessDenied' } });
  const { status, headers, json } = await lead.decide(id);
  expect([status, headers['retry-after'], json.detail]).toEqual([500, '5', expect.stringContaining('Send the same')]);
  expect([(await lead.decide(id)).status, await desk.deliver(aws.queued)]).toEqual([200, []]);
  expect((await clerk.ending(task)).data.action).toBe('approve');
});
