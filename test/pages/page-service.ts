import { createHash } from 'node:crypto';
import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { lambdaHandler } from 'gatehouse-mcp/lambda';

const connect = defineOperation({
  description: 'Asks for a key on the hosted page.',
  access: 'authenticated',
  input: { type: 'object', properties: { vendor: { type: 'string' } }, required: ['vendor'] },
  asks: {
    key: {
      page: {
        title: 'Connect your account',
        fields: {
          type: 'object',
          properties: {
            apiKey: { type: 'string', title: 'API key', description: 'From Settings > API keys.', minLength: 20 },
            pin: { type: 'integer', title: 'PIN', maximum: 9999 },
            region: { type: 'string', title: 'Region', enum: ['Europe', 'Americas'] },
            remember: { type: 'boolean', title: 'Keep it for later', default: true },
            uses: { type: 'array', title: 'Use it for', items: { type: 'string', enum: ['Reading', 'Writing'] } },
          },
          required: ['apiKey', 'region'],
          additionalProperties: false,
        },
      },
    },
  },
  async run({ vendor }, context) {
    const answer = await context.ask.url('key', { message: `Enter your key for ${vendor}.` });
    if (answer.action !== 'accept') return { action: answer.action };
    const { apiKey, ...rest } = answer.content;
    return { action: answer.action, digest: createHash('sha256').update(apiKey).digest('hex'), ...rest };
  },
});

const book = defineOperation({
  description: 'Asks a form, which a client without forms answers on the hosted page.',
  title: 'Book a room',
  access: 'authenticated',
  asks: {
    details: {
      form: {
        type: 'object',
        properties: {
          guest: { type: 'string', title: 'Guest', minLength: 3 },
          nights: { type: 'integer', title: 'Nights', maximum: 30 },
          room: { type: 'string', title: 'Room' },
          breakfast: { type: 'boolean', title: 'Breakfast' },
        },
        required: ['guest', 'nights', 'room'],
      },
    },
  },
  run: (_input, { ask }) =>
    ask.form('details', {
      message: 'Book <b>tonight</b>?\u202e',
      fields: { nights: { default: 2 }, room: { choices: [{ value: 'sea', title: 'Sea view' }] } },
    }),
});

const pay = defineOperation({
  description: "Asks on a page of the author's own.",
  access: 'authenticated',
  input: { type: 'object', properties: { vendor: { type: 'string' } } },
  asks: {
    card: {
      url: 'https://pay.example/card?step=1',
      answer: { type: 'object', properties: { card: { type: 'string', minLength: 12 } }, required: ['card'] },
    },
  },
  async run(_input, context) {
    const answer = await context.ask.url('card', { message: 'Enter your card.' });
    return { ending: answer.action === 'accept' ? answer.content.card.slice(-4) : null };
  },
});

const paid = defineOperation({
  description: 'What that page calls.',
  access: 'authenticated',
  input: {
    type: 'object',
    properties: { ticket: { type: 'string' }, answer: { type: 'object' } },
    required: ['ticket', 'answer'],
  },
  run: async ({ ticket, answer }, context) => ({ taken: await context.completeQuestion(ticket, answer) }),
});

export const handler = lambdaHandler(
  defineApp({
    name: 'vault',
    title: 'Vault',
    audit: true,
    version: '1.0.0',
    modules: [defineModule({ name: 'keys', operations: { connect, book, pay, paid } })],
  }),
);
