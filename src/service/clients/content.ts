import { definePrompt, defineResource, problems } from 'gatehouse-mcp';
import { fields, mayRead, noSuchClient, shown } from './client.js';
import { isNamed } from './names.js';
import { clientsIn } from './store.js';

/** A resource template. The type of its input comes from the URI. */
export const record = defineResource({
  title: 'Client record',
  description: 'One client, as JSON.',
  access: mayRead,
  uri: 'clients://records/{id}',
  mimeType: 'application/json',
  async run({ id }, { storage }) {
    const client = await clientsIn(storage).get(id);
    return client ? JSON.stringify(shown(client)) : noSuchClient();
  },
});

/** A prompt whose argument is completed as the user types. */
export const welcome = definePrompt({
  title: 'Welcome a client',
  description: 'Drafts a welcome message to a client.',
  access: mayRead,
  input: {
    type: 'object',
    properties: { displayName: { ...fields.displayName, description: "The client's name." } },
    required: ['displayName'],
    additionalProperties: false,
  },
  complete: {
    displayName: async (typed, { storage }) =>
      (await clientsIn(storage).search(typed, 10)).map(({ displayName }) => displayName),
  },
  async run({ displayName }, { storage }) {
    // A name sorts before every longer one that starts with it.
    const [client] = await clientsIn(storage).search(displayName, 1);
    if (!client || !isNamed(client, displayName)) return problems.notFound(`No client is named "${displayName}".`);
    return `Draft a short, warm welcome message to this client:\n${JSON.stringify(shown(client))}`;
  },
});
