import { afterWaiting, aws, skip, untilHeld } from '../../support/rig.js';
import { createShop, dataOf } from './shop.js';

/** A 2025-11-25 client that is polling for a task which has charged and is asleep. */
async function polling(shop = createShop()) {
  const agent = await shop.agent('2025-11-25');
  const first = await afterWaiting(agent.ship(undefined, { _meta: { progressToken: 'p' } }));
  await shop.deliver(aws.queued.splice(0));
  return { shop, agent, first };
}

test.each([
  ['McpError: MCP error -32001: Request timed out', ['charge', 'ship']],
  ['SdkError: Maximum total timeout exceeded', ['charge', 'ship']],
  ['TimeoutError: The operation was aborted due to timeout', ['charge', 'ship']],
  ['context deadline exceeded', ['charge', 'ship']],
  ['AbortError: This operation was aborted', ['charge']],
  [undefined, ['charge']],
])('after a cancel with the reason %s, the work done is %j', async (reason, done) => {
  const { shop, agent } = await polling();
  expect((await agent.cancel(reason)).status).toBe(202);
  await shop.drain();
  expect(shop.done).toEqual(done);
});

test.each(['before', 'after'])('a result that is polled %s the timeout is still there for the repeat', async (when) => {
  const { shop, agent, first } = await polling();
  if (when === 'after') await agent.cancel('Request timed out');
  await shop.drain();
  expect(dataOf(await agent.poll(first.eventId!))).toEqual({ shipped: 2 });
  if (when === 'before') await agent.cancel('Request timed out');
  expect(dataOf(await agent.ship())).toEqual({ shipped: 2 });
  expect(shop.done).toEqual(['charge', 'ship']);
});

test('a result that is polled in time has been heard', async () => {
  const { shop, agent, first } = await polling();
  await shop.drain();
  await agent.poll(first.eventId!);
  expect(dataOf(await agent.call('await_call')).calls).toEqual([]);
});

test('a cancel stops a request that is held, and is ignored once that has been answered', async () => {
  const shop = createShop();
  const agent = await shop.agent('2025-06-18');
  await afterWaiting(agent.ship());
  await agent.cancel('AbortError');
  await shop.drain();
  expect(shop.done).toEqual(['charge', 'ship']);
  const calling = agent.ship({ order: 'B' });
  await untilHeld();
  await agent.cancel('AbortError');
  expect((await calling).result.isError).toBe(true);
  await shop.drain();
  expect(shop.done).toHaveLength(2);
});

test("each poll has progress that is higher than the last, among the handler's own", async () => {
  async function run(_input: unknown, { progress, sleep }: any) {
    for (const value of [0, 1, 2]) {
      progress(value, 3, `Part ${value}`);
      await sleep(70);
    }
    return { shipped: 1 };
  }
  const shop = createShop({ run });
  const agent = await shop.agent('2025-11-25');
  let { eventId } = await afterWaiting(agent.ship(undefined, { _meta: { progressToken: 'p' } }));
  const told: any[] = [];
  for (let polls = 0; polls < 8; polls++) {
    const reply = await agent.poll(eventId!);
    expect(reply.messages).toHaveLength(1);
    told.push(reply.messages[0].params);
    ({ eventId } = reply);
    if (polls % 2 === 0 || polls > 5) continue;
    skip(71);
    await shop.deliver(aws.queued.splice(0));
  }
  const values = told.map(({ progress }) => progress);
  expect(values.filter((value, index) => index > 0 && value <= values[index - 1])).toEqual([]);
  expect(values.map(Math.round)).toEqual([0, 0, 0, 0, 1, 1, 2, 2]);
  expect(told.at(-1)).toMatchObject({ progressToken: 'p', total: 3, message: 'Part 2' });
});
