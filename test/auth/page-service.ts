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

export const handler = lambdaHandler(
  defineApp({
    name: 'vault',
    title: 'Vault',
    version: '1.0.0',
    modules: [defineModule({ name: 'keys', operations: { connect } })],
  }),
);
