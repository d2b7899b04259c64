import {
  content,
  defineApp,
  defineModule,
  defineOperation,
  definePrompt,
  defineResource,
  problems,
} from '../../../src/index.js';

const open = { description: 'For a test.', access: 'authenticated' } as const;
const note = {
  type: 'object',
  properties: { id: { type: 'string', 'x-mcp-header': 'Id' }, size: { type: 'integer', default: 1 } },
  required: ['id'],
} as const;
const form = { type: 'object', properties: { sure: { type: 'boolean' } }, required: ['sure'] } as const;
let made = 0;

const operations = {
  read: defineOperation({
    ...open,
    access: { roles: ['reader'], scopes: ['notes:read'] },
    rest: 'GET /notes/{id}',
    input: note,
    output: note,
    run: (input) => (input.id === 'gone' ? problems.notFound('No such note.') : input),
  }),
  caller: defineOperation({ ...open, surfaces: ['rpc'], run: (_input, { caller }) => caller }),
  make: defineOperation({ ...open, rest: 'POST /notes', idempotent: true, run: () => ++made }),
  nothing: defineOperation({ ...open, rest: 'DELETE /notes', run: () => undefined }),
  draw: defineOperation({ ...open, rest: 'GET /drawing', run: () => content([{ type: 'text', text: '42' }]) }),
  crash: defineOperation({
    ...open,
    run: () => {
      throw new Error('out of ink');
    },
  }),
  copy: defineOperation({
    ...open,
    rest: 'POST /copies',
    task: 'required',
    input: note,
    run: async ({ id }, context) =>
      id === 'gone' ? problems.notFound('No such note.') : { id: await context.step('copy', () => `${id}2`) },
  }),
  interview: defineOperation({
    ...open,
    asks: { confirm: { form }, summary: { sampling: {} }, folders: { roots: true } },
    run: async (_input, { ask }) => ({
      confirm: await ask.form('confirm', { message: 'Sure?' }),
      summary: (await ask.sampling('summary', { messages: 'Sum up.', maxTokens: 9 })).text,
      folders: await ask.roots('folders'),
    }),
  }),
  confirmTwice: defineOperation({
    ...open,
    task: 'required',
    asks: { confirm: { form } },
    run: async (_input, { ask }) => ({
      actions: [
        (await ask.form('confirm', { message: 'One?' })).action,
        (await ask.form('confirm', { message: 'Two?' })).action,
      ],
    }),
  }),
};

export const modules = [
  defineModule({
    name: 'notes',
    operations,
    resources: { text: defineResource({ ...open, uri: 'notes://{id}', run: ({ id }) => `Note ${id}` }) },
    prompts: { greet: definePrompt({ ...open, run: () => 'Hello.' }) },
  }),
  defineModule({ name: 'empty' }),
] as const;

export const app = defineApp({ name: 'notes', version: '1', rpc: true, modules });
