import { defineApp, defineModule, definePrompt, defineResource } from 'gatehouse-mcp';
import { operation } from '../support/apps.js';

const open = { description: 'For a stress test.', access: 'authenticated' } as const;
const string = { type: 'string' } as const;
const integer = { type: 'integer' } as const;

/** A member of every type. */
export const fields = {
  type: 'object',
  properties: {
    name: string,
    count: integer,
    ratio: { type: 'number' },
    flag: { type: 'boolean' },
    tags: { type: 'array', items: string },
    ids: { type: 'array', items: integer },
    place: { type: 'object', properties: { city: string, floor: integer }, additionalProperties: false },
  },
  additionalProperties: false,
} as const;

/** The scopes that `stress.scoped` needs. */
export const needed = ['files:read', 'https://api.test/files.write'];

const asks = { person: { form: { type: 'object', properties: { name: string }, required: ['name'] } } };
const variables = (uri: string) => defineResource({ ...open, uri, run: (input) => JSON.stringify(input) });

const stress = defineModule({
  name: 'stress',
  operations: {
    echo: operation({ input: fields, rest: 'POST /echo' }),
    read: operation({ input: fields, rest: 'GET /things/{name}' }),
    once: operation({ input: fields, idempotent: true }),
    who: operation({ run: (_input, { caller: { subject, roles, scopes } }) => ({ subject, roles, scopes }) }),
    scoped: operation({ access: { scopes: needed }, rest: 'POST /scoped' }),
    other: operation({ access: { scopes: ['other'] } }),
    kept: operation({ access: { roles: ['keeper'] } }),
    ask: operation({ asks, run: (_input, { ask }: any) => ask.form('person', { message: 'Who?' }) }),
    task: operation({ task: 'optional', rest: 'POST /task' }),
  },
  resources: {
    fixed: variables('stress://fixed'),
    pair: variables('stress://pairs/{left}:{right}'),
    file: variables('stress://files/{owner}/{+path}{?version,format}'),
  },
  prompts: { greet: definePrompt({ ...open, input: fields, run: (input) => JSON.stringify(input) }) },
});

/** An app with one of everything that a request can name. */
export const app = defineApp({ name: 'stress', version: '1', rpc: true, limits: { pageSize: 2 }, modules: [stress] });
