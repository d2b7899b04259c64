import { randomBytes } from 'node:crypto';
import { afterWaiting, aws, skip, untilHeld } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';
import type { SeenRequest } from '../../support/fault-proxy.js';
import { createShop, dataOf } from './shop.js';

const denied = { status: 400, body: { __type: 'AccessDeniedException' } };

const isOfRun = ({ input }: SeenRequest) => /^(run#|session#)/.test((input.Key ?? input.Item)?.sk.S ?? '');

/** A shop whose task pays once, and gives a result of this many characters. */
function shopWithResult(characters: number, settings = {}) {
  const paid: string[] = [];
  const text = randomBytes(characters / 2).toString('hex');
  async function run(_input: unknown, { step }: any) {
    await step('pay', () => paid.push('pay'));
    return { text };
  }
  return { ...createShop({ output: undefined, run }, settings), paid, text };
}

test('a read that outlasts the wait gives a pending call in time, and is no error', async () => {
  const shop = createShop();
  const calling = (await shop.agent()).ship();
  await untilHeld();
  aws.table.fault = ({ action }) => (action === 'GetItem' ? 'stall' : undefined);
  skip(25);
  expect(dataOf(await calling).pendingCall.status).toBe('working');
  expect(shop.logs.filter(({ level }) => level !== 'info')).toEqual([]);
  expect(shop.metrics.some((values) => 'mcp.calls.wait_ms' in values)).toBe(true);
});

test('a wait that ends after the deadline is not counted as an internal error', async () => {
  const shop = createShop();
  const calling = (await shop.agent('2025-06-18')).ship();
  await untilHeld();
  skip(29);
  expect(dataOf(await calling).pendingCall.status).toBe('working');
  expect(shop.logs.filter(({ level }) => level === 'error')).toEqual([]);
  expect(shop.metrics.filter((values) => 'mcp.internal.errors.count' in values)).toEqual([]);
});

describe.each(['2026-07-28', '2025-06-18'] as const)('on %s', (revision) => {
  test('a result that cannot be read is a pending call, and stays there for a repeat', async () => {
    const shop = shopWithResult(500_000);
    const agent = await shop.agent(revision);
    const { id } = dataOf(await afterWaiting(agent.ship())).pendingCall;
    await shop.drain();
    aws.table.fault = (request) => (isOfRun(request) ? undefined : denied);
    expect(dataOf(await agent.call('await_call', { id })).pendingCall.message).toMatch(/^It has finished/);
    aws.table.next();
    expect([dataOf(await agent.ship()), shop.paid]).toEqual([{ text: shop.text }, ['pay']]);
  });
});

test.each(['2026-07-28', '2025-11-25', '2025-06-18'] as const)(
  'on %s a result that the budget could not keep has not been sent, so a repeat joins',
  async (revision) => {
    const shop = shopWithResult(9000, { limits: { resultCharacters: 2000 } });
    const agent = await shop.agent(revision);
    const first = await afterWaiting(agent.ship());
    await shop.drain();
    aws.table.fault = (request) => (request.action === 'PutItem' && !isOfRun(request) ? denied : undefined);
    const reply = await (first.eventId
      ? agent.poll(first.eventId)
      : agent.call('await_call', { id: dataOf(first).pendingCall.id }));
    expect(envelopeOf(reply).error.code).toBe('RESULT_TOO_LARGE');
    aws.table.next();
    expect(dataOf(await agent.call('await_call')).calls).toMatchObject([{ status: 'completed' }]);
    expect([dataOf(await agent.ship()).keptResult.characters, shop.paid]).toEqual([9011, ['pay']]);
  },
);

test("a failure of await_call itself says that it is not the call's outcome", async () => {
  const plan = { allows: () => true };
  const shop = createShop({}, { policy: () => plan.allows });
  const agent = await shop.agent();
  const { id } = dataOf(await afterWaiting(agent.ship())).pendingCall;
  const problem = async () => envelopeOf(await agent.call('await_call', { id })).error;
  const detail = expect.stringMatching(/not the outcome of the pending call.*Do not repeat that call/);
  const recovery = 'Call await_call again with the same id.';
  aws.table.fault = () => denied;
  expect(await problem()).toMatchObject({ code: 'INTERNAL_ERROR', detail, recovery });
  aws.table.next();
  plan.allows = () => false;
  expect(await problem()).toMatchObject({ code: 'FORBIDDEN', detail, recovery: expect.not.stringMatching(/await/) });
  plan.allows = () => JSON.parse('The plans are down.');
  expect(await problem()).toMatchObject({ code: 'ACCESS_UNKNOWN', detail, recovery });
});
