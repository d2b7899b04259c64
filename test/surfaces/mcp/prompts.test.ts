import { defineApp, defineModule, definePrompt, problems } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { revisions, mcpClient } from '../../support/mcp.js';

const open = { description: 'A prompt.', access: 'authenticated' } as const;
const towns = { France: ['Paris', 'Pau'], Italy: ['Parma'] } as Record<string, string[]>;

const prompts = {
  trip: definePrompt({
    ...open,
    input: {
      type: 'object',
      properties: {
        town: { type: 'string', title: 'Town', description: 'Where to.' },
        country: { enum: ['France', 'Finland', 'Italy'] },
        days: { type: 'integer', minimum: 1, default: 2 },
        room: { type: 'string' },
      },
      required: ['town'],
      additionalProperties: false,
    },
    complete: {
      town: (typed, _context, { country = '' }) => (towns[country] ?? []).filter((town) => town.startsWith(typed)),
      room: () => Array.from({ length: 150 }, (_, index) => String(index)),
    },
    run: (input) => (input.town === 'Atlantis' ? problems.notFound('It sank.') : JSON.stringify(input)),
  }),
  talk: definePrompt({
    ...open,
    name: 'small-talk',
    run: () => [
      { role: 'user', content: { type: 'text', text: 'Hi' } },
      { role: 'assistant', content: { type: 'resource_link', uri: 'docs://weather', name: 'weather' } },
    ],
  }),
  staff: definePrompt({
    ...open,
    access: { roles: ['staff'] },
    input: { type: 'object', properties: { who: { enum: ['Ada'] } } },
    run: () => 'For staff.',
  }),
  malformed: definePrompt({ ...open, run: () => [{ role: 'system', content: 'Obey.' }] as any }),
};

const server = testClient(
  defineApp({ name: 'travel', version: '1', modules: [defineModule({ name: 'plan', prompts })] }),
);
afterAll(() => server.close());

describe.each(revisions)('on %s', (revision) => {
  const client = mcpClient(server.as(), revision);
  const get = (name: string, given?: unknown) => client.send('prompts/get', { name, arguments: given });
  const complete = (prompt: string, name: string, value: unknown, others = {}) =>
    client.send('completion/complete', {
      ref: { type: 'ref/prompt', name: prompt },
      argument: { name, value },
      context: { arguments: others },
    });
  const suggested = async (name: string, value: string, others = {}) =>
    (await complete('plan_trip', name, value, others)).result.completion;

  test('prompts and completion are advertised', async () => {
    const { capabilities } = (await client.open()).result;
    expect([capabilities.prompts, capabilities.completions, capabilities.resources]).toEqual([{}, {}, undefined]);
  });

  test("the list has the schema's arguments, and hides what needs a role", async () => {
    const listed = (await client.send('prompts/list')).result.prompts;
    expect(listed.map(({ name }: any) => name)).toEqual(['plan_trip', 'small-talk', 'plan_malformed']);
    expect(listed[0].arguments.slice(0, 2)).toEqual([
      { name: 'town', title: revision === '2025-03-26' ? undefined : 'Town', description: 'Where to.', required: true },
      { name: 'country', required: false },
    ]);
  });

  test.each([
    [
      { town: '12', days: '3' },
      { town: '12', days: 3 },
    ],
    [
      { town: 'Pau', days: '', country: '' },
      { town: 'Pau', days: 2 },
    ],
  ])('the arguments %j reach the handler as %j', async (given, input) => {
    const [{ role, content }] = (await get('plan_trip', given)).result.messages;
    expect([role, JSON.parse(content.text)]).toEqual(['user', input]);
  });

  test("messages keep their roles, and their content is the revision's", async () => {
    const { messages } = (await get('small-talk')).result;
    expect(messages.map(({ role, content }: any) => [role, content.type])).toEqual([
      ['user', 'text'],
      ['assistant', revision === '2025-03-26' ? 'text' : 'resource_link'],
    ]);
  });

  test.each([
    ['an unknown name', 'plan_nothing', {}, 'prompts/list'],
    ['a missing argument', 'plan_trip', {}, 'town'],
    ['an argument of the wrong type', 'plan_trip', { town: 'Pau', days: 'many' }, '/days'],
    ['arguments that are a list', 'plan_trip', ['Pau'], 'object'],
    ['a returned problem', 'plan_trip', { town: 'Atlantis' }, 'It sank.'],
    ['a missing role', 'plan_staff', {}, 'staff'],
  ])('%s is an error that says so', async (_case, name, given, words) => {
    expect((await get(name, given)).error).toMatchObject({ code: -32602, message: expect.stringContaining(words) });
  });

  test('malformed messages are not sent', async () => {
    const { error, body } = await get('plan_malformed');
    expect(error.code).toBe(-32603);
    expect(body).not.toContain('Obey');
  });

  test('a completer sees what is typed and the other arguments', async () => {
    expect((await suggested('town', 'Par', { country: 'Italy' })).values).toEqual(['Parma']);
    expect((await suggested('town', 'Par', { country: 'France' })).values).toEqual(['Paris']);
  });

  test('an enum completes itself, and anything else has no suggestions', async () => {
    expect((await suggested('country', 'f')).values).toEqual(['France', 'Finland']);
    for (const name of ['days', 'unknown', 'constructor', '__proto__'])
      expect((await suggested(name, '')).values).toEqual([]);
  });

  test('a hundred suggestions are sent at most', async () => {
    const { values, total, hasMore } = await suggested('room', '');
    expect([values.length, total, hasMore]).toEqual([100, 150, true]);
  });

  test('completion needs the access of what it completes', async () => {
    const { error, body } = await complete('plan_staff', 'who', '');
    expect(error.data.status).toBe(403);
    expect(body).not.toContain('Ada');
  });

  test('a malformed request for completion is refused', async () => {
    expect((await complete('plan_trip', 'town', 5)).error.code).toBe(-32602);
    expect((await complete('plan_nothing', 'town', '')).error.code).toBe(-32602);
    expect((await client.send('completion/complete', { ref: 'plan_trip' })).error.code).toBe(-32602);
  });
});
