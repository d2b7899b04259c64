import { jest } from '@jest/globals';
import type { Limits } from 'gatehouse-mcp';
import { testClient, type TestClient } from 'gatehouse-mcp/testing';
import { questionApp } from './questions-app.js';
import { accept, questionClient, type Round } from '../../support/questions.js';

const servers: TestClient[] = [];
afterEach(async () => {
  jest.restoreAllMocks();
  await Promise.all(servers.splice(0).map((server) => server.close()));
});

function deploy(limits?: Partial<Limits>) {
  const { app, ...rest } = questionApp(limits);
  const server = testClient(app);
  servers.push(server as TestClient);
  return { ...rest, server, member: server.as({ roles: ['member'] }) };
}

const ada = accept({ name: 'Ada' });
const once = ['before', `after ${JSON.stringify(accept({ name: 'Ada', age: 30 }))}`];

describe('a client that cannot take a question', () => {
  test.each([
    ['form', {}, { elicitation: { form: {} } }],
    ['form', { elicitation: { url: {} } }, { elicitation: { form: {} } }],
    ['elsewhere', { elicitation: {} }, { elicitation: { url: {} } }],
    ['loop', { sampling: {} }, { sampling: { tools: {} } }],
    ['several', { elicitation: {}, sampling: {} }, { roots: {} }],
  ])('calling %s with %j is told that it needs %j', async (tool, has, requiredCapabilities) => {
    const { member } = deploy();
    const { reply } = await (await questionClient(member, '2026-07-28', has)).call(tool);
    expect([reply.status, reply.error]).toMatchObject([400, { code: -32021, data: { requiredCapabilities } }]);
    const { problem } = await (await questionClient(member, '2025-11-25', has)).call(tool);
    expect(problem).toMatchObject({
      code: 'CAPABILITY_REQUIRED',
      detail: expect.stringContaining(Object.keys(requiredCapabilities)[0]!),
    });
  });

  test('on 2025-03-26 is told which revision it needs', async () => {
    const client = await questionClient(deploy().member, '2025-03-26');
    expect((await client.call('form')).problem).toMatchObject({
      code: 'CAPABILITY_REQUIRED',
      detail: expect.stringContaining('2025-11-25'),
    });
    expect((await client.call('optional')).data).toEqual({ can: false });
  });

  test('on /rpc gets a problem', async () => {
    await expect(deploy().member.call('ask.first', {}, { surface: 'rpc' })).rejects.toMatchObject({
      problem: { code: 'CAPABILITY_REQUIRED' },
    });
  });
});

describe.each(['2025-11-25', '2026-07-28'] as const)('on %s', (revision) => {
  async function asked(tool = 'form', limits?: Partial<Limits>) {
    const deployed = deploy(limits);
    const client = await questionClient(deployed.member, revision);
    return { ...deployed, client, round: await client.call(tool) };
  }

  const refusalOf = ({ reply }: Round) => [reply.status, reply.error?.code, reply.error?.message];
  const refused = revision === '2026-07-28' ? [200, -32602] : [405];

  test('an altered handle is refused, and the run goes on', async () => {
    const { round, effects } = await asked();
    const { handle } = round;
    const flip = (at: number) => handle.slice(0, at) + (handle[at] === '0' ? '1' : '0') + handle.slice(at + 1);
    for (const altered of [flip(0), flip(20), `${handle}x`, handle.slice(0, 10), 'x'.repeat(5000)]) {
      expect(refusalOf(await round.answer([], { handle: altered })).slice(0, refused.length)).toEqual(refused);
    }
    expect((await round.answer([ada])).data.action).toBe('accept');
    expect(effects).toEqual(once);
  });

  test.each([{ sub: 'eve' }, { clientId: 'other' }, { claims: { iss: 'https://other.test' } }])(
    'the handle, used by %j, looks like one that does not exist, and the run goes on',
    async (identity) => {
      const { round, server, effects } = await asked();
      const by = await questionClient(server.as({ roles: ['member'], ...identity }), revision);
      const unknown = await round.answer([], { handle: round.handle.replace(/[0-9a-f]{8}/, '00000000') });
      expect(refusalOf(await round.answer([accept({ name: 'Eve' })], { by }))).toEqual(refusalOf(unknown));
      expect((await round.answer([ada])).data.content.name).toBe('Ada');
      expect(effects).toEqual(once);
    },
  );

  test('a late answer is refused, and told what was done', async () => {
    const { round, effects } = await asked('form', { runSeconds: 600 });
    const now = Date.now.bind(Date);
    jest.spyOn(Date, 'now').mockImplementation(() => now() + 601_000);
    const late = await round.answer([ada]);
    expect(late.problem).toMatchObject({ code: 'RUN_LIMIT_EXCEEDED', detail: expect.stringContaining('Steps done') });
    expect(effects).toEqual(['before']);
  });

  test('access is checked again on each round', async () => {
    const { round, server, effects } = await asked();
    const by = await questionClient(server.as({ roles: [] }), revision);
    expect((await round.answer([ada], { by })).problem.code).toBe('FORBIDDEN');
    expect(effects).toEqual(['before']);
  });

  test.each<[string, unknown]>([
    ['form', accept({ name: 'A' })],
    ['form', accept({ name: 'Ada', age: 'old' })],
    ['form', accept()],
    ['form', { action: 'maybe' }],
    ['choose', accept({ name: 'Eve' })],
    ['loop', { role: 'assistant', content: 'no model, no block' }],
  ])('%s never gets the answer %j', async (tool, answer) => {
    const { round, effects } = await asked(tool);
    const second = await round.answer([answer]);
    expect(second.questions).toMatchObject([{ method: round.questions[0]?.method }]);
    const { problem } = await (await second.answer([answer])).answer([answer]);
    expect(problem).toMatchObject({ code: 'VALIDATION_FAILED', detail: expect.stringContaining('3 invalid answers') });
    expect(effects.filter((effect) => effect !== 'before')).toEqual([]);
  });

  test('an invalid answer can be corrected, as the form says what was wrong', async () => {
    const { round, effects } = await asked();
    const again = await round.answer([accept({ name: 'A' })]);
    expect(again.questions[0]?.params.message).toMatch(/^Tell me\..*\/name/s);
    await again.answer([accept({ name: 'Ada', undeclared: true })]);
    expect(effects).toEqual(once);
  });

  test('an answer delivered again gets the same result, and runs no step again', async () => {
    const { round, effects } = await asked();
    const { data } = await round.answer([ada]);
    expect((await round.answer([accept({ name: 'Bob' })])).data).toEqual(data);
    expect(effects).toEqual(once);
  });

  test('an answer delivered five times at once runs each step once', async () => {
    const { round, effects } = await asked();
    const all = await Promise.all(Array.from({ length: 5 }, () => round.answer([ada])));
    expect(all.some(({ data }) => data?.action === 'accept')).toBe(true);
    expect(effects).toEqual(once);
  });

  test('an answer delivered again is not taken for the next question', async () => {
    const { round } = await asked('untilDeclined');
    const next = await round.answer([ada]);
    await round.answer([ada]);
    expect((await next.answer([{ action: 'decline' }])).data).toEqual(['Ada']);
  });

  test.each([{ question: 'other' }, { message: 'Delete everything?' }, { step: 'renamed' }])(
    'a handler that replays with %j fails, and gets no answer',
    async (change) => {
      const { round, code, effects } = await asked();
      Object.assign(code, change);
      expect((await round.answer([ada])).problem).toMatchObject({
        code: 'REPLAY_MISMATCH',
        recovery: expect.any(String),
      });
      expect(effects.filter((effect) => effect.startsWith('after'))).toEqual([]);
    },
  );

  test('too many rounds end the run, naming the limit', async () => {
    const { round } = await asked('untilDeclined', { runRounds: 2 });
    const { problem } = await (await round.answer([ada])).answer([ada]);
    expect(problem).toMatchObject({ code: 'RUN_LIMIT_EXCEEDED', detail: expect.stringContaining('runRounds') });
  });

  test('too large an answer ends the run, naming the limit', async () => {
    const { round } = await asked('form', { runBytes: 10_000 });
    const { problem } = await round.answer([accept({ name: 'A'.repeat(20_000) })]);
    expect(problem).toMatchObject({ code: 'RUN_LIMIT_EXCEEDED', detail: expect.stringContaining('runBytes') });
  });

  test('an answer larger than a DynamoDB item is kept', async () => {
    const { round } = await asked('first');
    expect((await round.answer([accept({ name: 'é'.repeat(300_000) })])).data.content.name).toHaveLength(300_000);
  });
});

test.each([{ name: 'ask_first' }, { arguments: { topic: 'another' } }])(
  'a 2026 handle does not work with %j',
  async (params) => {
    const { member, effects } = deploy();
    const round = await (await questionClient(member, '2026-07-28')).call('form', { topic: 'one' });
    expect((await round.answer([ada], { params })).reply.error.code).toBe(-32602);
    expect((await round.answer([ada])).data.action).toBe('accept');
    expect(effects).toEqual(once);
  },
);
