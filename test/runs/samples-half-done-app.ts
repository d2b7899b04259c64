import { defineApp, defineModule } from 'gatehouse-mcp';
import { operation } from '../support/apps.js';

/** The steps that ran, and a hook with which the writer of the samples stalls a step or lets time pass in it. */
export const steps = { ran: [] as string[], during: (() => undefined) as (name: string) => unknown };

const fields = (name: string) => ({ type: 'object', properties: { [name]: { type: 'string' } } });
const asks = { key: { url: 'https://app.test/key', answer: fields('key') }, name: { form: fields('name') } };
const task = { task: 'required', idempotent: true } as const;

const step = (context: any, name: string, value: unknown = name) =>
  context.step(name, async () => {
    steps.ran.push(name);
    await steps.during(name);
    if (value instanceof Error) throw value;
    return value;
  });

const operations = {
  page: operation({
    input: fields('ticket'),
    run: ({ ticket }: any, context) => context.completeQuestion(ticket, { key: 'sealed words' }),
  }),
  form: operation({
    idempotent: true,
    asks,
    async run(_input, context: any) {
      const before = await step(context, 'before');
      const { content } = await context.ask.form('name', { message: 'Name?' });
      return [before, content.name, await step(context, 'after')];
    },
  }),
  asking: operation({
    ...task,
    asks,
    async run(_input, context: any) {
      const before = await step(context, 'before');
      const [key, name] = await Promise.all([
        context.ask.url('key', { message: 'Key?' }),
        context.ask.form('name', { message: 'Name?' }),
      ]);
      return [before, key.content.key, name.content.name, await step(context, 'after')];
    },
  }),
  died: operation({
    ...task,
    async run(_input, context) {
      const [late, long] = await Promise.all([step(context, 'late'), step(context, 'long', 'long '.repeat(1000))]);
      const pair = await Promise.all([
        step(context, 'stalled'),
        step(context, 'quick').then(() => step(context, 'next')),
      ]);
      return [late, long.length, ...pair, await step(context, 'after')];
    },
  }),
  handed: operation({
    ...task,
    run: async (_input, context) => [await step(context, 'slow'), await step(context, 'after')],
  }),
  erred: operation({
    ...task,
    async run(_input, context) {
      const error = await step(context, 'failing', new RangeError('Too far.')).catch((thrown: Error) => thrown);
      return [error.name, error.message, await step(context, 'slow'), await step(context, 'after')];
    },
  }),
};

/** The app that wrote `samples/format-1-half-done.json`. Its handlers must stay as they are. */
export const app = defineApp({ name: 'samples', version: '1', modules: [defineModule({ name: 't', operations })] });
