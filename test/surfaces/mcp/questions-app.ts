import { defineApp, defineModule, defineOperation, definePrompt, defineResource, type Limits } from 'gatehouse-mcp';

const open = { description: 'Asks.', access: 'authenticated' } as const;
const message = 'Tell me.';

const person = {
  form: {
    type: 'object',
    properties: { name: { type: 'string', minLength: 2 }, age: { type: 'integer', default: 30 } },
    required: ['name'],
  },
} as const;

const sum = {
  description: 'Adds.',
  input: { type: 'object', properties: { a: { type: 'number' }, b: { type: 'number' } }, required: ['a', 'b'] },
} as const;

/** An app with every kind of question. `effects` records what its handlers did, and `code` stands for a deployment. */
export function questionApp(limits: Partial<Limits> = {}) {
  const effects: string[] = [];
  const code = { question: 'person' as 'person' | 'other', message, step: 'before' };

  const operations = {
    form: defineOperation({
      ...open,
      access: { roles: ['member'] },
      input: { type: 'object', properties: { topic: { type: 'string' } } },
      asks: { person, other: person },
      async run(_input, context) {
        const before = await context.step(code.step, () => effects.push('before'));
        context.progress(1);
        const answer = await context.ask.form(code.question, { message: code.message });
        await context.step('after', () => effects.push(`after ${JSON.stringify(answer)}`));
        context.progress(2);
        return { before, ...answer };
      },
    }),
    first: defineOperation({ ...open, asks: { person }, run: (_input, { ask }) => ask.form('person', { message }) }),
    choose: defineOperation({
      ...open,
      asks: { person },
      run: (_input, { ask }) =>
        ask.form('person', { message, fields: { name: { choices: ['Ada', 'Bob'], default: 'Bob' } } }),
    }),
    several: defineOperation({
      ...open,
      asks: { person, folders: { roots: true }, model: { sampling: {} } },
      async run(_input, { ask }) {
        const [form, roots, { text }] = await Promise.all([
          ask.form('person', { message }),
          ask.roots('folders'),
          ask.sampling('model', { messages: message, maxTokens: 10 }),
        ]);
        return { form, roots, text };
      },
    }),
    optional: defineOperation({ ...open, asks: { person }, run: (_input, { ask }) => ({ can: ask.can('person') }) }),
    untilDeclined: defineOperation({
      ...open,
      asks: { person },
      async run(_input, { ask }) {
        const names = [];
        for (;;) {
          const answer = await ask.form('person', { message });
          if (answer.action !== 'accept') return names;
          names.push(answer.content.name);
        }
      },
    }),
    catching: defineOperation({
      ...open,
      asks: { person },
      run: (_input, { ask }) => ask.form('person', { message }).catch(() => effects.push('caught')),
    }),
    loop: defineOperation({
      ...open,
      asks: { model: { sampling: { tools: { sum } } } },
      async run(_input, { ask }) {
        const tools = { sum: ({ a, b }: { a: number; b: number }) => (effects.push(`${a}+${b}`), a + b) };
        return (await ask.sampling('model', { messages: message, maxTokens: 10, maxTurns: 3, tools })).text;
      },
    }),
    elsewhere: defineOperation({
      ...open,
      asks: { consent: { url: 'https://example.test/consent', answer: person.form } },
      run: (_input, { ask }) => ask.url('consent', { message }),
    }),
    complete: defineOperation({
      ...open,
      input: {
        type: 'object',
        properties: { ticket: { type: 'string' }, name: { type: 'string' } },
        required: ['ticket', 'name'],
      },
      run: ({ ticket, name }, context) => context.completeQuestion(ticket, { name }),
    }),
  };
  const asking = { ...open, asks: { person } };
  const resources = {
    card: defineResource({
      ...asking,
      uri: 'ask://card',
      run: async (_input, { ask }) => (await ask.form('person', { message })).action,
    }),
  };
  const prompts = {
    intro: definePrompt({ ...asking, run: async (_input, { ask }) => (await ask.form('person', { message })).action }),
  };
  const modules = [defineModule({ name: 'ask', operations, resources, prompts })];
  return { app: defineApp({ name: 'questions', version: '1', rpc: true, limits, modules }), effects, code };
}
