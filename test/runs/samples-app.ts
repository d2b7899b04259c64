import { defineApp, defineModule } from 'gatehouse-mcp';
import { operation } from '../support/apps.js';

/** The steps and handlers that ran. */
export const ran: string[] = [];

const fields = (name: string) => ({ type: 'object', properties: { [name]: { type: 'string' } } });
const long = 'long '.repeat(1000);

const operations = {
  limited: operation({ rateLimit: { calls: 1, perSeconds: 3600 } }),
  small: operation({ idempotent: true, run: () => (ran.push('small'), { number: 7 }) }),
  large: operation({ idempotent: true, run: () => (ran.push('large'), long) }),
  chatty: operation({ run: (_input, { notify }) => (notify('info', 'quiet'), notify('error', 'loud'), null) }),
  write: operation({ run: (_input, { storage }) => storage.collection('notes').create('one', { text: 'kept' }) }),
  read: operation({ run: (_input, { storage }) => storage.collection('notes').get('one') }),
  page: operation({
    input: fields('ticket'),
    run: ({ ticket }: any, context) => context.completeQuestion(ticket, { key: 'sealed words' }),
  }),
  job: operation({ task: 'required', idempotent: true, input: fields('text') }),
  polled: operation({ task: 'optional' }),
  asking: operation({
    task: 'required',
    input: fields('text'),
    asks: { key: { url: 'https://app.test/key', answer: fields('key') }, name: { form: fields('name') } },
    async run({ text }: any, { step, ask, caller }: any) {
      const { length } = await step('long', () => (ran.push('long'), long));
      const key = await ask.url('key', { message: 'Key?' });
      const name = await ask.form('name', { message: 'Name?' });
      return [text, caller.subject, length, key.content.key, name.content.name];
    },
  }),
};

/** The app that wrote `samples/`. */
export const app = defineApp({
  name: 'samples',
  version: '1',
  modules: [defineModule({ name: 't', storage: true, operations })],
});
