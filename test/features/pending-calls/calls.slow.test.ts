import { Ajv2020 } from 'ajv/dist/2020.js';
import { problems } from '../../../src/index.js';
import { afterWaiting, aws, createRig, skip, untilHeld } from '../../support/rig.js';
import { envelopeOf, toolCall } from '../../support/mcp.js';
import { appOf } from '../../support/apps.js';
import { createShop, dataOf, output } from './shop.js';

describe.each(['2026-07-28', '2025-06-18', '2025-03-26'] as const)('on %s', (revision) => {
  test('a long task is a pending call, whose result await_call gives', async () => {
    const shop = createShop();
    const agent = await shop.agent(revision);
    const first = await afterWaiting(agent.ship());
    const { pendingCall } = dataOf(first);
    expect([first.result.isError, pendingCall.status]).toEqual([false, 'working']);
    expect(pendingCall.message).toMatch(/^Not finished, and not failed\. Do not repeat it\..*await_call/);
    const { id } = pendingCall;
    expect(dataOf(await afterWaiting(agent.call('await_call', { id }))).pendingCall.id).toBe(id);
    const awaiting = agent.call('await_call', { id });
    await untilHeld();
    await shop.deliver(aws.queued.splice(0));
    expect(dataOf(await afterWaiting(awaiting)).pendingCall.id).toBe(id);
    await shop.drain();
    for (let reads = 0; reads < 2; reads++)
      expect(dataOf(await agent.call('await_call', { id }))).toEqual({ shipped: 2 });
    expect(shop.done).toEqual(['charge', 'ship']);
  });

  test('a quick task gives its problem as the call itself would', async () => {
    const shop = createShop({ run: () => problems.notFound('No such order.') });
    const calling = (await shop.agent(revision)).ship();
    await untilHeld();
    await shop.drain();
    const reply = await calling;
    expect([reply.result.isError, envelopeOf(reply).error.detail]).toEqual([true, 'No such order.']);
  });
});

test.each(['2026-07-28', '2025-11-25'] as const)('on %s the output schema admits each notice', async (revision) => {
  const shop = createShop({}, { limits: { resultCharacters: 4000 } }, { plain: { output } });
  const agent = await shop.agent(revision);
  const [ship, plain] = (await agent.send('tools/list')).result.tools;
  const admits = ({ outputSchema }: any) =>
    [{ shipped: 1 }, { keptResult: {} }, { pendingCall: {} }, {}].map((data) =>
      new Ajv2020().validate(outputSchema, data),
    );
  expect([admits(ship), admits(plain)]).toEqual([
    [true, true, true, false],
    [true, true, false, false],
  ]);
});

test('only an app with a task or a question lists the two tools, and there their names are taken', async () => {
  const names = async (definition: object) => {
    const client = await createRig(appOf({ it: definition })).connect();
    return (await client.send('tools/list')).result.tools.map(({ name }: any) => name);
  };
  expect(await names({ idempotent: true })).toEqual(['t_it']);
  expect(await names({ toolName: 'cancel_call' })).toEqual(['cancel_call']);
  expect(await names({ task: 'required', surfaces: ['rpc'] })).toEqual([]);
  expect(await names({ asks: { q: { roots: true } } })).toEqual(['t_it', 'await_call', 'cancel_call']);
  expect(() => appOf({ it: { task: 'optional', toolName: 'cancel_call' } })).toThrow(/tool name cancel_call\. Rename/);
});

test.each(['await_call', 'cancel_call'])(
  "%s answers alike for another caller's, another tenant's and an invented id",
  async (tool) => {
    const shop = createShop({}, { tenant: 'org', includeRequestIds: false });
    const owner = await shop.agent(undefined, {}, { org: 'acme' });
    const { id } = dataOf(await afterWaiting(owner.ship())).pendingCall;
    const others = [{ org: 'acme', sub: 'eve' }, { org: 'acme', client_id: 'b' }, { org: 'globex' }];
    const answers = [
      ...(await Promise.all(
        others.map(async (claims) => (await shop.agent(undefined, {}, claims)).call(tool, { id })),
      )),
      await owner.call(tool, { id: '0'.repeat(44) }),
      await owner.call(tool, { id: 'nonsense' }),
    ];
    expect(new Set(answers.map(({ status, body }) => `${status} ${body}`)).size).toBe(1);
    expect(envelopeOf(answers[0]!).error.code).toBe('NOT_FOUND');
    await shop.drain();
    expect(shop.done).toEqual(['charge', 'ship']);
  },
);

test('await_call without an id lists open calls and those that ended unheard, newest first', async () => {
  const shop = createShop();
  const agent = await shop.agent();
  const start = async (order: string) => dataOf(await afterWaiting(agent.ship({ order }))).pendingCall.id;
  const [heard, unheard] = [await start('A'), await start('B')];
  await shop.drain();
  await agent.call('await_call', { id: heard });
  const open = await start('C');
  const list = async () =>
    dataOf(await agent.call('await_call')).calls.map(({ id, tool, status }: any) => [id, tool, status]);
  expect(await list()).toEqual([
    [open, 't_ship', 'working'],
    [unheard, 't_ship', 'completed'],
  ]);
  expect(dataOf(await (await shop.agent(undefined, {}, { sub: 'eve' })).call('await_call')).calls).toEqual([]);
  skip(3601);
  expect(await list()).toEqual([[open, 't_ship', 'working']]);
});

test('a long list of calls comes in pages', async () => {
  const shop = createShop();
  const client = await shop.connect('2026-07-28', { sub: shop.sub });
  const ids = [];
  for (let count = 0; count < 25; count++) ids.unshift((skip(0.01), await client.start('ship')));
  const agent = await shop.agent();
  const first = dataOf(await agent.call('await_call'));
  const second = dataOf(await agent.call('await_call', { before: first.next }));
  expect([[...first.calls, ...second.calls].map(({ id }) => id), second.next]).toEqual([ids, undefined]);
});

describe('cancel_call', () => {
  test('says which steps were done, and does not advise starting again', async () => {
    const shop = createShop();
    const agent = await shop.agent();
    const { id } = dataOf(await afterWaiting(agent.ship())).pendingCall;
    await shop.deliver(aws.queued.splice(0));
    const { status, message } = dataOf(await agent.call('cancel_call', { id }));
    expect([status, message]).toEqual(['cancelled', expect.stringMatching(/Steps done: "charge"\. Do not repeat/)]);
    expect(envelopeOf(await agent.call('await_call', { id })).error).toMatchObject({
      code: 'CANCELLED',
      recovery: expect.stringMatching(/^Do not repeat/),
    });
    await shop.drain();
    expect(shop.done).toEqual(['charge']);
  });

  test('lets a call that has done nothing be started again, and leaves one that has ended', async () => {
    const shop = createShop();
    const agent = await shop.agent();
    const start = async () => dataOf(await afterWaiting(agent.ship())).pendingCall.id;
    expect(dataOf(await agent.call('cancel_call', { id: await start() })).message).toMatch(/Start again/);
    const id = await start();
    await shop.drain();
    expect(dataOf(await agent.call('cancel_call', { id })).status).toBe('ended');
    expect(dataOf(await agent.call('await_call', { id }))).toEqual({ shipped: 2 });
  });
});

test('a task that passes a limit after a step names the step', async () => {
  const shop = createShop({ task: { mode: 'optional', retentionSeconds: 60 } });
  const calling = (await shop.agent()).ship();
  await untilHeld();
  await shop.drain();
  const { detail, recovery } = envelopeOf(await calling).error;
  expect([detail, recovery]).toEqual([
    expect.stringContaining('Steps done: "charge".'),
    expect.not.stringMatching(/again/),
  ]);
});

test('a table that fails during the wait gives a pending call, and no failure', async () => {
  const shop = createShop();
  const calling = (await shop.agent()).ship();
  await untilHeld();
  aws.table.fault = () => ({ status: 400, body: { __type: 'AccessDeniedException' } });
  expect(dataOf(await calling).pendingCall.status).toBe('working');
});

test('each task of a batch gets its answer', async () => {
  const shop = createShop();
  const { request } = await shop.agent('2025-03-26');
  const batch = ['A', 'B'].map((id) => toolCall('t_ship', { order: id }, id));
  const { body } = await request({ method: 'POST', url: '/mcp', body: JSON.stringify(batch) });
  expect(JSON.parse(body).map((one: any) => dataOf(one).pendingCall.status)).toEqual(['working', 'working']);
});
