import { completeQuestion } from '../../../src/runs/questions/page-question.js';
import { afterWaiting, aws, skip, untilHeld } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';
import { accept } from '../../support/questions.js';
import { createShop, dataOf, sure } from './shop.js';

type Shop = ReturnType<typeof createShop>;

async function confirm(_input: unknown, { ask, step }: any) {
  await step('reserve', () => 1);
  return { can: ask.can('sure'), answer: await ask.form('sure', { message: 'Ship it?' }) };
}

const asking = { asks: { sure }, output: undefined, run: confirm };
const yes = accept({ sure: true });
const form = { elicitation: {} };

/** What the hosted page does with a post. */
function answerAt({ runtime, sub }: Shop, link: string, subject = sub) {
  const visitor = { issuer: 'https://issuer.test', subject };
  return completeQuestion(runtime, link.split('/').at(-1)!, visitor, yes as never, AbortSignal.timeout(9000));
}

/** The answer to a call once the worker has played a round. */
async function afterRound<T>(shop: Shop, calling: Promise<T>) {
  await untilHeld();
  await shop.deliver(aws.queued.splice(0));
  return calling;
}

describe.each(['2026-07-28', '2025-11-25', '2025-06-18', '2025-03-26'] as const)('on %s with no forms', (revision) => {
  test('a call gives a link at once, and await_call goes on once its own person has answered', async () => {
    const shop = createShop({ ...asking, task: undefined });
    const agent = await shop.agent(revision);
    const { id, status, link } = dataOf(await agent.ship()).pendingCall;
    expect([status, link]).toEqual(['waiting-for-user', expect.stringMatching(/^https:\/\/gatehouse\.test\/_ask\//)]);
    await agent.cancel('AbortError');
    expect(await answerAt(shop, link, 'eve')).toBe('closed');
    expect(dataOf(await afterWaiting(agent.call('await_call', { id }))).pendingCall.link).toBe(link);
    const awaiting = agent.call('await_call', { id });
    await untilHeld();
    expect(await answerAt(shop, link)).toBe('done');
    expect(dataOf(await awaiting)).toEqual({ can: false, answer: yes });
  });

  test('a task gives a link, and goes on by itself once that is answered', async () => {
    const shop = createShop(asking);
    const agent = await shop.agent(revision);
    const { id, link } = dataOf(await afterRound(shop, agent.ship())).pendingCall;
    await agent.cancel('AbortError');
    await answerAt(shop, link);
    await shop.drain();
    expect(dataOf(await agent.call('await_call', { id }))).toEqual({ can: false, answer: yes });
  });
});

test('a client cannot answer a question that is behind a link', async () => {
  const shop = createShop({ ...asking, task: undefined });
  const agent = await shop.agent('2025-11-25');
  const { id } = dataOf(await agent.ship()).pendingCall;
  await agent.respond(`${id}:sure`, { result: yes });
  expect(dataOf(await agent.call('await_call')).calls).toMatchObject([{ id, status: 'waiting-for-user' }]);
});

test.each(['2026-07-28', '2025-11-25'] as const)(
  'on %s a task of a client without forms has the link in its status',
  async (era) => {
    const shop = createShop(asking);
    const client = await shop.connect(era, { sub: shop.sub }, { extensions: { 'io.modelcontextprotocol/tasks': {} } });
    const id = await client.start('ship');
    await shop.drain();
    await answerAt(shop, (await client.get(id)).statusMessage);
    await shop.drain();
    expect((await client.ending(id)).data.answer).toEqual(yes);
  },
);

test.each<[string, object, object, boolean]>([
  [
    'sampling',
    {
      asks: { q: { sampling: {} } },
      run: (_: unknown, { ask }: any) => ask.sampling('q', { messages: '?', maxTokens: 1 }),
    },
    {},
    true,
  ],
  ['roots', { asks: { q: { roots: true } }, run: (_: unknown, { ask }: any) => ask.roots('q') }, {}, true],
  ['a form, for a machine', asking, { sub: 'a' }, true],
  ['a form, with no hosted page', asking, {}, false],
])('%s is still refused', async (_what, definition, claims, hasPage) => {
  const shop = createShop({ ...definition, task: undefined }, {}, {}, hasPage);
  expect(envelopeOf(await (await shop.agent('2025-11-25', {}, claims)).ship()).error.code).toBe('CAPABILITY_REQUIRED');
  expect((await (await shop.agent('2026-07-28', {}, claims)).ship()).error.code).toBe(-32021);
});

test("on 2026-07-28 a task's form comes with the call, or with await_call", async () => {
  const shop = createShop(asking);
  const agent = await shop.agent('2026-07-28', form);
  const { result } = await afterRound(shop, agent.ship());
  expect(result.inputRequests.sure.params.message).toBe('Ship it?');
  const answers = { requestState: result.requestState, inputResponses: { sure: yes } };
  expect(dataOf(await afterRound(shop, agent.ship(undefined, answers)))).toEqual({ can: true, answer: yes });

  const { id } = dataOf(await afterWaiting(agent.ship())).pendingCall;
  const { requestState } = (await afterRound(shop, agent.call('await_call', { id }))).result;
  const awaiting = agent.call('await_call', { id }, { ...answers, requestState });
  expect(dataOf(await afterRound(shop, awaiting))).toEqual({ can: true, answer: yes });
});

describe('a 2025-06-18 client that declares forms', () => {
  test('is sent the form in its own dialect, and polls for the result', async () => {
    const fields = { size: { choices: [{ value: 's', title: 'Small' }] } };
    const asks = { q: { form: { type: 'object', properties: { size: { type: 'string' } } } } };
    const run = (_input: unknown, { ask }: any) => ask.form('q', { message: 'Size?', fields });
    const agent = await createShop({ task: undefined, output: undefined, asks, run }).agent('2025-06-18', form);
    const { messages, eventId } = await agent.ship();
    const size = { type: 'string', enum: ['s'], enumNames: ['Small'] };
    expect(messages[0].params).toEqual({ message: 'Size?', requestedSchema: { type: 'object', properties: { size } } });
    await agent.respond(messages[0].id, { result: accept({ size: 's' }) });
    expect(dataOf(await agent.poll(eventId!))).toEqual(accept({ size: 's' }));
  });

  test('gets a pending call if the task is still at work 25 s after the answer', async () => {
    const shop = createShop(asking);
    const agent = await shop.agent('2025-06-18', form);
    const { messages, eventId } = await afterRound(shop, agent.ship());
    await agent.respond(messages[0].id, { result: yes });
    const { id } = dataOf(await afterWaiting(agent.poll(eventId!))).pendingCall;
    await agent.cancel('AbortError');
    await shop.drain();
    expect(dataOf(await agent.call('await_call', { id }))).toEqual({ can: true, answer: yes });
  });

  test('gets a link for a multiple choice, which its revision lacks', async () => {
    const asks = {
      sure: {
        form: { type: 'object', properties: { all: { type: 'array', items: { type: 'string', enum: ['a'] } } } },
      },
    };
    const agent = await createShop({ ...asking, asks, task: undefined }).agent('2025-06-18', form);
    expect(dataOf(await agent.ship()).pendingCall.status).toBe('waiting-for-user');
  });
});

test('a form that one client left open is a link for the same caller without forms', async () => {
  const shop = createShop(asking);
  await afterRound(shop, (await shop.agent('2026-07-28', form)).ship());
  const { link, joined } = dataOf(await (await shop.agent('2025-06-18')).ship()).pendingCall;
  expect([joined, await answerAt(shop, link)]).toEqual([true, 'done']);
});

test('a call whose link was not answered in time says what it had done', async () => {
  const shop = createShop({ ...asking, task: undefined });
  const agent = await shop.agent();
  const { id } = dataOf(await agent.ship()).pendingCall;
  skip(3601);
  expect(envelopeOf(await agent.call('await_call', { id })).error).toMatchObject({
    detail: expect.stringMatching(/not answered in time.*Steps done: "reserve"/),
    recovery: expect.stringMatching(/^Do not repeat/),
  });
});
