import { defineApp, defineConnection, defineModule, defineOperation, type ConnectionDefinition } from 'gatehouse-mcp';
import { lambdaHandler } from 'gatehouse-mcp/lambda';
import { relay } from './app.js';

type Settings = Partial<Extract<ConnectionDefinition['auth'], { kind: 'user' }>>;

/** A test replaces each base URL with that of its mock, which the paths below then follow. */
const connection = (name: string, title: string, settings: Settings = {}) =>
  defineConnection({
    name,
    title,
    baseUrl: 'http://127.0.0.1/replaced',
    auth: { kind: 'user', authorizationUrl: '/auth', tokenUrl: '/token', ...settings },
  });

/** Each provider with the settings that docs/connections.md gives for it. */
export const connections = {
  crm: connection('crm', 'Acme <CRM>', {
    scopes: ['openid', 'offline_access'],
    authorizationParameters: { prompt: 'consent' },
    revocationUrl: '/token/revocation',
  }),
  github: connection('github', 'GitHub', { scopes: ['repo', 'gist'], clientAuthentication: 'body' }),
  slack: connection('slack', 'Slack', {
    scopes: ['chat:write', 'search:read'],
    pkce: false,
    scopeParameter: 'user_scope',
    scopeSeparator: ',',
    tokenField: 'authed_user',
    tokenErrors: ['invalid_auth', 'token_expired', 'token_revoked'],
  }),
  google: connection('google', 'Google', { authorizationParameters: { access_type: 'offline', prompt: 'consent' } }),
  entra: connection('entra', 'Entra', { scopes: ['User.Read', 'offline_access'] }),
  atlassian: connection('atlassian', 'Atlassian', {
    scopes: ['read:jira-work', 'offline_access'],
    authorizationParameters: { audience: 'api.atlassian.com', prompt: 'consent' },
    clientAuthentication: 'body',
  }),
  hubspot: connection('hubspot', 'HubSpot', { clientAuthentication: 'body' }),
  shopify: connection('shopify', 'Shopify', {
    scopes: ['read_orders', 'read_products'],
    scopeSeparator: ',',
    clientAuthentication: 'body',
    tokenParameters: { expiring: '1' },
    header: 'x-shopify-access-token',
  }),
  salesforce: connection('salesforce', 'Salesforce', {
    hostFrom: { field: 'instance_url', allowed: [process.env.INSTANCE_HOST ?? '*.my.salesforce.com'] },
  }),
  notion: connection('notion', 'Notion', { authorizationParameters: { owner: 'user' }, tokenBody: 'json' }),
};

const copy = defineOperation({
  description: 'Uses two connections, around a question of its own.',
  access: 'authenticated',
  connections: { from: connections.google, to: connections.entra },
  asks: { sure: { form: { type: 'object', properties: {} } } },
  async run(_input, { connections: { from, to }, step, ask, logger }) {
    logger.info('copy began');
    const read = await step('read', async () => (await from.fetch('/me')).text());
    await ask.form('sure', { message: 'Copy?' });
    return { read, written: await step('write', async () => (await to.fetch('/me')).text()) };
  },
});

const operations = {
  ...Object.fromEntries(Object.entries(connections).map(([name, one]) => [name, relay(one)])),
  later: relay(connections.google, { task: 'optional', idempotent: true, rest: 'POST /send' }),
  copy,
};

export const handler = lambdaHandler(
  defineApp({
    name: 'desk',
    title: 'Desk',
    version: '1',
    rpc: true,
    tenant: 'org_id',
    audit: true,
    operators: { roles: ['operator'] },
    modules: [defineModule({ name: 'api', operations })],
  }),
);
