import { defineProblem, problems, type Validated } from 'gatehouse-mcp';

/** Who may read clients. */
export const mayRead = { roles: ['clients-writer'] } as const;

/** Who may change them. */
export const mayWrite = { ...mayRead, scopes: ['clients:write'] } as const;

/** A client's fields, for use in any schema. */
export const fields = {
  id: { type: 'string', minLength: 1, description: "The client's id." },
  displayName: {
    type: 'string',
    minLength: 1,
    maxLength: 200,
    description: 'The name shown to people. No two clients share one, in any letter case.',
  },
  email: { type: 'string', format: 'email', description: 'Where to write to the client.' },
  version: { type: 'integer', minimum: 1, description: 'Grows by one with each change.' },
} as const;

/** A client as callers see it. */
export const clientSchema = {
  type: 'object',
  properties: fields,
  required: ['id', 'displayName', 'version'],
  additionalProperties: false,
} as const;

/** What it takes to make a client. */
export const newClientSchema = {
  type: 'object',
  properties: { displayName: fields.displayName, email: fields.email },
  required: ['displayName'],
  additionalProperties: false,
} as const;

/** The input of an operation that needs only to know which client. */
export const byId = {
  type: 'object',
  properties: { id: fields.id },
  required: ['id'],
  additionalProperties: false,
} as const;

/** A client as it is stored. */
export type Client = Validated<typeof clientSchema> & { readonly apiKeyDigest?: string };

/** The part of a client that callers may see. */
export const shown = ({ id, displayName, email, version }: Client) => ({ id, displayName, email, version });

/** The id is not that of any client. */
export const noSuchClient = () => problems.notFound('No client has this id. Search by name to find the right one.');

/** Another client has the name. */
export const nameTaken = defineProblem({
  slug: 'name-taken',
  kind: 'conflict',
  title: 'Name taken',
  recovery: 'Choose another name, or use the client that has this one.',
});

/** The client has changed since the caller read it. */
export const staleVersion = defineProblem({
  slug: 'stale-version',
  kind: 'conflict',
  title: 'Stale version',
  recovery: 'Get the client again, and send its current version with your change.',
});
