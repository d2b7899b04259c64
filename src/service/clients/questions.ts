// After each answer a handler runs again from the top, perhaps on another instance. What it did in a step is not done again.

import { createHash } from 'node:crypto';
import { defineOperation, isProblem, type Context } from 'gatehouse-mcp';
import { byId, mayRead, mayWrite, noSuchClient } from './client.js';
import { searchSchema } from './reads.js';
import { clientsIn } from './store.js';

/** In a step, so that every round words its question alike, even if the client is renamed meanwhile. */
const nameOf = (id: string, context: Pick<Context, 'step' | 'storage'>) =>
  context.step('find', async () => (await clientsIn(context.storage).get(id))?.displayName ?? null);

/** Asks the user through a form that their MCP client shows. */
export const deleteClient = defineOperation({
  title: 'Delete a client',
  description: 'Deletes a client for good, once the user has confirmed it.',
  access: mayWrite,
  annotations: { destructiveHint: true, openWorldHint: false },
  surfaces: ['mcp'],
  input: byId,
  output: { type: 'object', properties: { deleted: { type: 'boolean' } }, required: ['deleted'] },
  asks: {
    confirm: {
      form: {
        type: 'object',
        properties: { confirm: { type: 'boolean', title: 'Delete this client' } },
        required: ['confirm'],
      },
    },
  },
  async run({ id }, context) {
    const name = await nameOf(id, context);
    if (name === null) return noSuchClient();
    const answer = await context.ask.form('confirm', { message: `Delete "${name}"? This cannot be undone.` });
    if (answer.action !== 'accept' || !answer.content.confirm) return { deleted: false };
    await context.step('delete', () => clientsIn(context.storage).remove(id));
    return { deleted: true };
  },
});

/** Collects a secret on the hosted page, so that neither the MCP client nor the model sees it. */
export const setApiKey = defineOperation({
  title: "Set a client's API key",
  description: "Has the user enter a client's API key on a secure page. Never ask for the key in the conversation.",
  access: mayWrite,
  annotations: { openWorldHint: false },
  surfaces: ['mcp'],
  input: byId,
  output: { type: 'object', properties: { saved: { type: 'boolean' } }, required: ['saved'] },
  asks: {
    key: {
      page: {
        title: 'Set an API key',
        fields: {
          type: 'object',
          properties: {
            apiKey: { type: 'string', format: 'password', minLength: 16, maxLength: 500, title: 'API key' },
          },
          required: ['apiKey'],
        },
      },
    },
  },
  async run({ id }, context) {
    const name = await nameOf(id, context);
    if (name === null) return noSuchClient();
    const answer = await context.ask.url('key', { message: `Enter the API key of "${name}".` });
    if (answer.action !== 'accept') return { saved: false };
    // A digest is enough to recognise a random key later. A password would need a slow hash, such as scrypt.
    const apiKeyDigest = createHash('sha256').update(`${id}:${answer.content.apiKey}`).digest('hex');
    // A step's result is stored in clear, so it never holds the secret.
    const saved = await context.step(
      'save',
      async () => !isProblem(await clientsIn(context.storage).change(id, { apiKeyDigest })),
    );
    return saved ? { saved } : noSuchClient();
  },
});

/** Asks the caller's model, and lends it a tool. */
export const suggestName = defineOperation({
  title: 'Suggest a name',
  description: "Has the caller's model suggest a name for a new client, after looking at the names in use.",
  access: mayRead,
  annotations: { readOnlyHint: true, openWorldHint: false },
  surfaces: ['mcp'],
  input: {
    type: 'object',
    properties: { about: { type: 'string', minLength: 1, maxLength: 1000, description: 'Who the client is.' } },
    required: ['about'],
    additionalProperties: false,
  },
  output: { type: 'object', properties: { suggestion: { type: 'string' } }, required: ['suggestion'] },
  asks: {
    name: {
      sampling: {
        tools: {
          names_in_use: { description: 'Lists the names in use that start with a prefix.', input: searchSchema },
        },
      },
    },
  },
  async run({ about }, { ask, storage }) {
    const { text } = await ask.sampling('name', {
      systemPrompt: 'Suggest a short name for the client described. Check that it is not in use. Reply with it alone.',
      messages: about,
      maxTokens: 200,
      tools: {
        names_in_use: async ({ prefix, limit }) =>
          (await clientsIn(storage).search(prefix, limit)).map(({ displayName }) => displayName),
      },
    });
    return { suggestion: text.trim() };
  },
});
