// samples/<commit>.json holds `resourcesOf` each of these stacks, as a checkout of that commit made it. Never rewrite one.
import { Key } from 'aws-cdk-lib/aws-kms';
import type { Stack } from 'aws-cdk-lib/core';
import { appWith, connectedApp, fullApp } from './apps.js';
import { certificateArn, outside, read, reference, serviceOf } from './template.js';

const input = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
const app = appWith({
  get: { input, rest: 'GET /bills/{id}', access: { roles: ['clerk'], scopes: ['bills:read'] } },
  export: { task: 'optional', rest: 'POST /exports' },
  connect: { asks: { key: { page: { title: 'Key', fields: input } } } },
});

const withStaff = { ...fullApp, operators: { roles: ['operator'] } };

/** Stacks that a release could make. The first release could make the first three. */
export const releasedStacks: Record<string, () => Stack> = {
  'the reference stack': () => reference(),
  'an outside issuer and a domain': () => reference({ ...outside, domainName: 'mcp.example.com', certificateArn }),
  'tasks, a hosted page and a machine client': () => serviceOf({ app, machineClients: { nightly: {} } }).stack,
  connections: () => serviceOf({ app: connectedApp }).stack,
  'an audit trail, staff and every production prop': () =>
    serviceOf((stack) => ({
      app: withStaff,
      stage: 'prod',
      encryptionKey: new Key(stack, 'Key'),
      deletionProtection: true,
      canary: true,
      firewall: {},
    })).stack,
};

/** What holds data, or has an id or address that clients were given. */
const lasting =
  /::(Table|Queue|Secret|Api|DomainName|UserPool|UserPoolClient|UserPoolDomain|UserPoolGroup|UserPoolResourceServer)$/;

/** Each resource's type by its logical id. A lasting one has its properties too, as a change to one can replace it. */
export function resourcesOf(stack: Stack): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries<any>(read(stack).json.Resources).map(([id, { Type, Properties }]) => [
      id,
      lasting.test(Type) ? { Type, Properties } : (Properties?.RouteKey ?? Type),
    ]),
  );
}
