import { z } from 'zod';
import { problems } from '../../../src/index.js';
import { afterWaiting, aws, skip, untilHeld } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';
import { appOf } from '../../support/apps.js';
import { createShop, dataOf, sure } from './shop.js';

const pending = async (calling: Promise<{ result: any }>) => dataOf(await afterWaiting(calling)).pendingCall;

test.each(['2026-07-28', '2025-11-25', '2025-06-18'] as const)(
  'on %s a repeat joins the open run, says so, and is a pending call',
  async (revision) => {
    const shop = createShop();
    const { id } = await pending((await shop.agent()).ship());
    const agent = await shop.agent(revision);
    const repeat = await pending(agent.ship({ express: false, order: 'A', toolCallId: 'second' }));
    expect(repeat).toMatchObject({ id, joined: true, message: expect.stringContaining('joined an earlier one') });
    await shop.drain();
    expect(shop.done).toEqual(['charge', 'ship']);
  },
);

test('calls at once give one run', async () => {
  const shop = createShop();
  const agent = await shop.agent();
  const all = Promise.all([1, 2, 3, 4, 5].map(() => agent.ship()));
  for (let waits = 0; waits < 8; waits++) await untilHeld();
  const notices = (await afterWaiting(all)).map((reply) => dataOf(reply).pendingCall);
  expect([new Set(notices.map(({ id }) => id)).size, notices.filter(({ joined }) => joined).length]).toEqual([1, 4]);
  await shop.drain();
  expect(shop.done).toEqual(['charge', 'ship']);
});

test('a repeat gets a result that was never sent, once; the next one does the work again', async () => {
  const shop = createShop({ task: { mode: 'optional', retentionSeconds: 200 } });
  const agent = await shop.agent();
  const { id } = await pending(agent.ship());
  await shop.drain();
  skip(3500);
  const { result } = await agent.ship();
  expect(result).toMatchObject({ structuredContent: { shipped: 2 }, _meta: { 'gatehouse/joined': id } });
  expect(result.content[1].text).toMatch(/joined an earlier one/);
  expect((await pending(agent.ship())).id).not.toBe(id);
});

test('Claude Code, which hides the text beside data, is told in data that it has joined', async () => {
  const shop = createShop();
  const agent = await shop.agent();
  const { id } = await pending(agent.ship());
  await shop.drain();
  const _meta = { 'io.modelcontextprotocol/clientInfo': { name: 'claude-code', version: '2' } };
  const { pendingCall } = (await agent.ship(undefined, { _meta })).result.structuredContent;
  expect(pendingCall).toMatchObject({ id, joined: true, message: expect.stringMatching(/^It has finished.*joined/) });
  expect(dataOf(await agent.call('await_call', { id }))).toEqual({ shipped: 2 });
});

test('an hour after the end, a repeat does the work again', async () => {
  const shop = createShop();
  const agent = await shop.agent();
  const { id } = await pending(agent.ship());
  await shop.drain();
  skip(3601);
  expect((await pending(agent.ship())).id).not.toBe(id);
});

test('a repeat of a task whose time ran out after a step is told so, and does not do the step again', async () => {
  const done: string[] = [];
  async function run(_input: unknown, { ask, step }: any) {
    await step('charge', () => done.push('charge'));
    return ask.form('sure', { message: 'Ship it?' });
  }
  const shop = createShop({ task: { mode: 'optional', retentionSeconds: 600 }, asks: { sure }, run });
  const agent = await shop.agent();
  await pending(agent.ship());
  await shop.drain();
  skip(601);
  expect([envelopeOf(await agent.ship()).error, done]).toMatchObject([
    { detail: expect.stringMatching(/time ran out.*Steps done: "charge"/) },
    ['charge'],
  ]);
});

test('the tool lists idempotencyKey; a new key does the work again, and the same key does not', async () => {
  const shop = createShop();
  const agent = await shop.agent();
  expect((await agent.send('tools/list')).result.tools[0].inputSchema.properties).toHaveProperty('idempotencyKey');
  const ids: string[] = [];
  for (const idempotencyKey of [undefined, 'one', 'one', undefined])
    ids.push((await pending(agent.ship({ order: 'A', idempotencyKey }))).id);
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 1, 1, 1]);
});

test("an argument idempotencyKey that is the tool's own reaches its handler", async () => {
  const input = { type: 'object', properties: { idempotencyKey: { type: 'integer' } } };
  const shop = createShop({ input, output: undefined, run: (given: unknown) => given });
  const calling = (await shop.agent()).ship({ idempotencyKey: 7 });
  await untilHeld();
  await shop.drain();
  expect(dataOf(await calling)).toEqual({ idempotencyKey: 7 });
});

test.each<[string, object, object, object]>([
  ['other input', {}, { order: 'B' }, {}],
  ['another person', {}, { order: 'A' }, { sub: 'eve' }],
  ['another tenant', {}, { order: 'A' }, { org: 'globex' }],
  ['a read-only tool', { annotations: { readOnlyHint: true } }, { order: 'A' }, {}],
])('a call with %s joins nothing', async (_what, definition, input, claims) => {
  const shop = createShop(definition, { tenant: 'org' });
  const { id } = await pending((await shop.agent(undefined, {}, { org: 'acme' })).ship());
  const second = await pending((await shop.agent(undefined, {}, { org: 'acme', ...claims })).ship(input));
  expect([second.id === id, second.joined]).toEqual([false, undefined]);
});

test('a client with tasks, and a call that only asks, never join', async () => {
  const ask = { asks: { sure }, run: (_input: unknown, context: any) => context.ask.form('sure', { message: '?' }) };
  const shop = createShop({}, {}, { ask });
  const client = await shop.connect();
  expect(await client.start('ship')).not.toBe(await client.start('ship'));
  const agent = await shop.agent(undefined, { elicitation: {} });
  const handle = async () => (await agent.call('t_ask')).result.requestState.split('.')[0];
  expect(await handle()).not.toBe(await handle());
});

test('a repeat joins although a default varies, and although the tool has been renamed', async () => {
  const input = z.object({ order: z.string(), nonce: z.number().default(Math.random) });
  const shop = createShop({ input });
  const { id } = await pending((await shop.agent()).ship());
  expect((await pending((await shop.agent()).ship())).id).toBe(id);
  const renamed = { input, task: 'optional', formerly: ['t.ship'] } as const;
  const after = createShop({}, { modules: [appOf({ send: renamed }).modules[0]!] });
  const agent = await after.agent(undefined, {}, { sub: shop.sub });
  expect((await pending(agent.call('t_send', { order: 'A' }))).id).toBe(id);
});

test('a call that failed before its task began is done once by its repeat', async () => {
  const door = { open: false };
  const shop = createShop({ prepare: () => (door.open ? undefined : problems.conflict('Not yet.')) });
  const agent = await shop.agent();
  expect(envelopeOf(await agent.ship()).error.detail).toBe('Not yet.');
  door.open = true;
  aws.sqs.fault = () => ({ status: 400, body: { __type: 'AccessDenied' } });
  expect(envelopeOf(await agent.ship()).error.code).toBe('INTERNAL_ERROR');
  aws.sqs.next();
  await pending(agent.ship());
  await shop.drain();
  expect(shop.done).toEqual(['charge', 'ship']);
});

test('middleware can refuse a repeat that would join', async () => {
  const door = { open: true };
  const middleware = [(_call: unknown, next: any) => (door.open ? next() : problems.forbidden('Suspended.'))];
  const shop = createShop({ middleware });
  const agent = await shop.agent();
  await pending(agent.ship());
  await shop.drain();
  door.open = false;
  expect(envelopeOf(await agent.ship()).error.detail).toBe('Suspended.');
  door.open = true;
  expect(dataOf(await agent.ship())).toEqual({ shipped: 2 });
});
