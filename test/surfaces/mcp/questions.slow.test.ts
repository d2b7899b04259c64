import { testClient } from 'gatehouse-mcp/testing';
import { questionApp } from './questions-app.js';
import { accept, questionClient } from '../../support/questions.js';

const { app, effects } = questionApp();
const server = testClient(app);
const member = server.as({ roles: ['member'] });
beforeEach(() => void (effects.length = 0));
afterAll(() => server.close());

const says = (text: string) => ({ role: 'assistant', model: 'test', content: { type: 'text', text } });
const uses = (...calls: [string, object][]) => ({
  role: 'assistant',
  model: 'test',
  stopReason: 'toolUse',
  content: calls.map(([name, input], index) => ({ type: 'tool_use', id: `use-${index}`, name, input })),
});

describe.each(['2025-11-25', '2026-07-28'] as const)('on %s', (revision) => {
  let client: Awaited<ReturnType<typeof questionClient>>;
  beforeAll(async () => (client = await questionClient(member, revision)));

  test.each([
    [accept({ name: 'Ada' }), accept({ name: 'Ada', age: 30 })],
    [{ action: 'decline', content: { name: 'Ada' } }, { action: 'decline' }],
    [{ action: 'cancel' }, { action: 'cancel' }],
  ])('the answer %j reaches the handler as %j, and the step before it runs once', async (given, seen) => {
    const round = await client.call('form');
    expect(round.questions).toMatchObject([
      { method: 'elicitation/create', params: { message: 'Tell me.', requestedSchema: { required: ['name'] } } },
    ]);
    expect((await round.answer([given])).data).toEqual({ before: 1, ...seen });
    expect(effects).toEqual(['before', expect.stringContaining('after')]);
  });

  test('choices and a default are given when asking', async () => {
    const round = await client.call('choose');
    expect(round.questions[0]?.params.requestedSchema.properties.name).toMatchObject({
      enum: ['Ada', 'Bob'],
      default: 'Bob',
    });
    expect((await round.answer([accept({ name: 'Ada' })])).data.content.name).toBe('Ada');
  });

  test('questions asked together come in one round', async () => {
    const round = await client.call('several');
    expect(round.questions.map(({ method }) => method)).toEqual([
      'elicitation/create',
      'roots/list',
      'sampling/createMessage',
    ]);
    const roots = [{ uri: 'file:///work', name: 'work' }];
    const { data } = await round.answer([{ action: 'cancel' }, { roots }, says('Hello')]);
    expect(data).toEqual({ form: { action: 'cancel' }, roots, text: 'Hello' });
  });

  test('a question asked in a loop gets each of its answers in turn', async () => {
    let round = await client.call('untilDeclined');
    for (const name of ['Ada', 'Bob']) round = await round.answer([accept({ name })]);
    expect((await round.answer([{ action: 'decline' }])).data).toEqual(['Ada', 'Bob']);
  });

  test("a handler's catch does not see the end of a round", async () => {
    const round = await client.call('catching');
    expect((await round.answer([{ action: 'cancel' }])).data).toEqual({ action: 'cancel' });
    expect(effects).toEqual([]);
  });

  test('progress is reported once, although the handler runs twice', async () => {
    const first = await client.call('form', {}, { _meta: { progressToken: 'p' } });
    const second = await first.answer([{ action: 'cancel' }]);
    const progress = [first, second].map(({ reply }) =>
      reply.messages.filter(({ method }) => method === 'notifications/progress').map(({ params }) => params.progress),
    );
    expect(progress).toEqual([[1], [2]]);
  });

  test("each of the model's tool calls runs once, and a bad one is explained to the model", async () => {
    const first = await client.call('loop');
    const second = await first.answer([uses(['sum', { a: 1, b: 2 }], ['sum', { a: 'one' }], ['constructor', {}])]);
    expect(second.questions[0]?.params.messages.at(-1).content).toMatchObject([
      { toolUseId: 'use-0', content: [{ text: '3' }] },
      { toolUseId: 'use-1', isError: true },
      { toolUseId: 'use-2', isError: true },
    ]);
    const third = await second.answer([uses(['sum', { a: 3, b: 4 }])]);
    expect((await third.answer([says('Seven')])).data).toBe('Seven');
    expect(effects).toEqual(['1+2', '3+4']);
  });

  test('a model that never stops calling tools is stopped at maxTurns', async () => {
    let round = await client.call('loop');
    for (let turn = 0; turn < 3; turn++) round = await round.answer([uses(['sum', { a: 1, b: 1 }])]);
    expect(round.problem).toMatchObject({ code: 'RUN_LIMIT_EXCEEDED', detail: expect.stringContaining('maxTurns') });
  });

  test("an author's own page completes its question, once, and only for who was asked", async () => {
    const round = await client.call('elsewhere');
    const url = new URL(round.questions[0]?.params.url);
    expect(url.origin + url.pathname).toBe('https://example.test/consent');
    const ticket = url.searchParams.get('ticket')!;
    expect(await server.as({ sub: 'eve' }).call('ask.complete', { ticket, name: 'Eve' })).toBe(false);
    expect(await member.call('ask.complete', { ticket, name: 'Ada' })).toBe(true);
    expect(await member.call('ask.complete', { ticket, name: 'Bob' })).toBe(false);
    expect((await round.answer([accept({ name: 'From the client' })])).data).toEqual(accept({ name: 'Ada', age: 30 }));
  });

  test('declining to open a page reaches the handler', async () => {
    expect((await (await client.call('elsewhere')).answer([{ action: 'decline' }])).data).toEqual({
      action: 'decline',
    });
  });
});

describe('on 2026-07-28', () => {
  test('a resource and a prompt can ask', async () => {
    const client = await questionClient(member, '2026-07-28');
    const read = await (await client.start('resources/read', { uri: 'ask://card' })).answer([{ action: 'decline' }]);
    expect(read.reply.result.contents).toEqual([{ uri: 'ask://card', text: 'decline' }]);
    const got = await (await client.start('prompts/get', { name: 'ask_intro' })).answer([{ action: 'cancel' }]);
    expect(got.reply.result.messages).toEqual([{ role: 'user', content: { type: 'text', text: 'cancel' } }]);
  });

  test('what is left unanswered is asked again', async () => {
    const first = await (await questionClient(member, '2026-07-28')).call('several');
    const second = await first.answer([undefined, { roots: [] }]);
    expect(second.questions.map(({ id }) => id)).toEqual(['person', 'model']);
    expect((await second.answer([{ action: 'cancel' }, says('Hello')])).data).toMatchObject({
      roots: [],
      text: 'Hello',
    });
  });

  test('each round has a new handle', async () => {
    const first = await (await questionClient(member, '2026-07-28')).call('untilDeclined');
    expect((await first.answer([accept({ name: 'Ada' })])).handle).not.toBe(first.handle);
  });

  test('a page that takes longer than a request is waited for again, and is not offered twice', async () => {
    const brief = testClient(questionApp({ requestSeconds: 10 }).app);
    try {
      const first = await (await questionClient(brief.as(), '2026-07-28')).call('elsewhere');
      const waiting = await first.answer([accept()]);
      expect([waiting.reply.result.resultType, waiting.questions]).toEqual(['input_required', []]);
      const ticket = new URL(first.questions[0]?.params.url).searchParams.get('ticket')!;
      await brief.as().call('ask.complete', { ticket, name: 'Ada' });
      expect((await waiting.answer([])).data.content.name).toBe('Ada');
    } finally {
      await brief.close();
    }
  });

  test('an answer without a handle counts only for a first form with no step before it', async () => {
    const client = await questionClient(member, '2026-07-28');
    const inputResponses = { person: accept({ name: 'Ada' }) };
    expect((await client.call('first', {}, { inputResponses })).data.content.name).toBe('Ada');
    expect((await client.call('form', {}, { inputResponses })).questions).toHaveLength(1);
    expect(effects).toEqual(['before']);
  });
});

describe('on 2025-11-25', () => {
  test('a resource that asks is refused, naming the revision that it needs', async () => {
    const { reply } = await (await questionClient(member, '2025-11-25')).start('resources/read', { uri: 'ask://card' });
    expect(reply.error).toMatchObject({
      message: expect.stringContaining('2026-07-28'),
      data: { code: 'CAPABILITY_REQUIRED' },
    });
  });

  test('the body starts with a priming event, and a poll with no news still has an event id', async () => {
    const round = await (await questionClient(member, '2025-11-25')).call('form');
    const [priming] = round.reply.body.split('\n\n');
    for (const field of [/^id: ?\S+$/m, /^retry: ?\d+$/m, /^data: ?$/m]) expect(priming).toMatch(field);
    const idle = await round.answer([]);
    expect([idle.reply.status, idle.reply.messages, idle.handle]).toEqual([200, [], expect.any(String)]);
    expect((await round.answer([{ action: 'cancel' }], { handle: idle.handle })).data.action).toBe('cancel');
  });

  test("a client's error in place of an answer ends the call with a problem", async () => {
    const client = await questionClient(member, '2025-11-25');
    const round = await client.call('loop');
    const { status } = await client.respond(round.questions[0]?.id, {
      error: { code: -1, message: 'The user said no.' },
    });
    expect(status).toBe(202);
    expect((await round.answer([])).problem.code).toBe('QUESTION_REFUSED');
  });
});
