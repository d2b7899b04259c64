import { defineOperation } from 'gatehouse-mcp';
import { identity } from '../identity.js';

const readOnly = { readOnlyHint: true, openWorldHint: false } as const;
const names = { type: 'array', items: { type: 'string' } } as const;

const message = {
  type: 'object',
  properties: {
    message: { type: 'string', minLength: 1, maxLength: 1000, description: 'The text to send back.' },
    repeat: { type: 'integer', minimum: 1, maximum: 10, default: 1, description: 'A count, sent back as it is.' },
    tags: { ...names, description: 'Labels, sent back as they are.' },
  },
  required: ['message'],
  additionalProperties: false,
} as const;

/** Shows that the service answers. */
export const ping = defineOperation({
  toolName: 'ping',
  title: 'Ping',
  description: 'Checks that the service is up.',
  access: 'authenticated',
  annotations: readOnly,
  output: { type: 'object', properties: { status: { type: 'string', const: 'ok' } }, required: ['status'] },
  run: () => ({ status: 'ok' }),
});

/** Shows what the service read from the token. */
export const whoami = defineOperation({
  title: 'Who am I',
  description: 'Tells who the service takes the caller to be, with their roles and scopes.',
  access: 'authenticated',
  annotations: readOnly,
  output: {
    type: 'object',
    properties: { subject: { type: 'string' }, clientId: { type: 'string' }, roles: names, scopes: names },
    required: ['subject', 'roles', 'scopes'],
  },
  run: (_input, { caller: { subject, clientId, roles, scopes } }) => ({ subject, clientId, roles, scopes }),
});

/** Shows what validation makes of an input. */
export const echo = defineOperation({
  title: 'Echo',
  description: 'Returns its input as validated, with defaults filled in.',
  access: 'authenticated',
  annotations: readOnly,
  input: message,
  output: message,
  run: (input) => input,
});

/** Needs both a role and a scope. */
export const info = defineOperation({
  title: 'Server information',
  description: 'Tells the name, version, runtime and region of the server.',
  access: { roles: ['operator'], scopes: ['system:read'] },
  annotations: readOnly,
  output: {
    type: 'object',
    properties: {
      name: { type: 'string' },
      version: { type: 'string' },
      runtime: { type: 'string' },
      region: { type: 'string' },
    },
    required: ['name', 'version', 'runtime', 'region'],
  },
  run: () => ({ ...identity, runtime: `node ${process.version}`, region: process.env.AWS_REGION ?? 'unknown' }),
});
