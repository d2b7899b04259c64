import { createDesk } from '../../features/approvals/desk.js';
import { aws, skip } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';

const staff = { sub: 'olga', roles: ['operator'], scope: 'mcp:tools switches:manage' };

/** An ordinary 2025 call that has become a task, and that a lead has approved. Its client has only the stream. */
async function approvedCall() {
  const policy = { isDown: false };
  const desk = createDesk(
    {},
    {
      operators: { roles: ['operator'] },
      policy: async () => (policy.isDown ? Promise.reject(new Error('Down.')) : () => true),
    },
  );
  const [client, lead] = [await desk.clerk('2025-11-25'), await desk.lead()];
  const calling = client.send('tools/call', { name: 't_refund', arguments: { cents: 5 } });
  while (aws.queued.length === 0) await new Promise((resolve) => setTimeout(resolve, 5));
  await desk.deliver(aws.queued.splice(0));
  const { eventId } = await calling;
  await lead.decide((await lead.list())[0].id);
  return { ...desk, client, policy, eventId: eventId! };
}

test.each(['operation/t.refund', 'client/a', 'subject/clerk'])(
  'a poll that the switch %s refuses ends its stream, and says that the task is only paused',
  async (path) => {
    const { client, connect, eventId, drain, paid } = await approvedCall();
    const operator = await connect(undefined, staff);
    await operator.request({ method: 'PUT', url: `/_switches/${path}`, body: '{"reason":"A loop."}' });
    const refused = await client.poll(eventId);
    await operator.request({ method: 'DELETE', url: `/_switches/${path}` });
    expect(refused.status).toBe(200);
    expect(envelopeOf(refused).error).toMatchObject({
      code: 'SWITCHED_OFF',
      detail: expect.stringMatching(/A loop\.\s.*paused/),
    });
    await drain();
    expect(paid).toHaveLength(1);
  },
);

test.each(['the policy', 'the switches'])(
  'a client polls through an outage of %s, and gets its result',
  async (what) => {
    const { client, policy, eventId, drain } = await approvedCall();
    const denied = { status: 400, body: { __type: 'AccessDeniedException' } };
    if (what === 'the policy') policy.isDown = true;
    else aws.table.fault = () => denied;
    skip(10);
    const first = await client.poll(eventId);
    const second = await client.poll(first.eventId!);
    expect([first.status, first.messages, second.messages]).toEqual([200, [], []]);
    expect(new Set([eventId, first.eventId, second.eventId]).size).toBe(3);
    policy.isDown = false;
    aws.table.fault = () => undefined;
    await drain();
    expect(envelopeOf(await client.poll(second.eventId!)).data).toMatchObject({ action: 'approve' });
  },
);

test('an outage that outlasts the task ends the stream', async () => {
  const { client, policy, eventId } = await approvedCall();
  policy.isDown = true;
  skip(86_400);
  expect(envelopeOf(await client.poll(eventId)).error.code).toBe('RUN_LIMIT_EXCEEDED');
});
