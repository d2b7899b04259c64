import { createHash } from 'node:crypto';
import type { JWK } from 'jose';
import type { Adapter, Configuration, errors } from 'oidc-provider';
import { noticePage } from '../../../pages/notices.js';
import { fetchingDocuments } from './client-documents.js';
import { fixedClients, localClients } from './clients.js';
import { issuerPath, lifetimes, type IssuerOptions } from './options.js';

/** The settings of oidc-provider. */
export function configurationOf(
  options: IssuerOptions,
  key: JWK,
  records: (model: string) => Adapter,
  InvalidTarget: typeof errors.InvalidTarget,
): Configuration {
  const { origin, resource, baseScope } = options;
  return {
    adapter: records,
    jwks: { keys: [key] },
    cookies: { keys: [createHash('sha256').update(JSON.stringify(key)).digest('hex')] },
    fetch: fetchingDocuments(options.fetch),
    clients: fixedClients(origin),
    // MCP clients seldom say that they are native, yet redirect to loopback ports and to schemes of their own.
    clientDefaults: { application_type: 'native' },
    // Clients register with the scope of their first sign-in. Holding them to it would rule out stepping up.
    extraClientMetadata: {
      properties: ['scope'],
      validator(_context, _key, _value, metadata) {
        delete metadata.scope;
      },
    },
    clientBasedCORS: () => true,
    responseTypes: ['code'],
    pkce: { required: () => true },
    scopes: [...new Set(['openid', 'offline_access', baseScope, ...options.scopes])],
    interactions: { url: (_context, { uid }) => `${issuerPath}/login/${uid}` },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    // Gemini CLI sends one refresh token in two requests at once, which rotation would take for theft.
    rotateRefreshToken: false,
    expiresWithSession: () => false,
    extraTokenClaims: async (_context, token) =>
      token.kind === 'AccessToken' ? (await records('Roles').find(token.grantId))?.extra : undefined,
    features: {
      devInteractions: { enabled: false },
      dPoP: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      userinfo: { enabled: false },
      clientCredentials: { enabled: true },
      registration: { enabled: true },
      clientIdMetadataDocument: { enabled: true, ack: 'draft-03' },
      resourceIndicators: {
        defaultResource: (_context, { clientId }) => (clientId === localClients.page ? [] : resource),
        useGrantedResource: () => true,
        getResourceServerInfo(_context, asked, { clientId }) {
          if (asked !== resource) throw new InvalidTarget(`the only resource here is ${resource}`);
          const others = clientId === localClients.staff ? (options.staffScopes ?? []) : options.scopes;
          const scope = [baseScope, ...others].join(' ');
          return { scope, audience: resource, accessTokenFormat: 'jwt', jwt: { sign: { alg: 'RS256' } } };
        },
      },
    },
    ttl: {
      AccessToken: options.tokenSeconds ?? lifetimes.token,
      ClientCredentials: lifetimes.token,
      IdToken: lifetimes.token,
      Interaction: lifetimes.login,
      Session: lifetimes.login,
      Grant: lifetimes.grant,
      RefreshToken: lifetimes.grant,
    },
    renderError(context, { error, error_description: description = '' }) {
      const page = noticePage(options.service ?? resource, {
        status: context.status,
        title: 'Cannot sign in',
        text: `${error}: ${description}`,
        next: 'Start again from your client.',
      });
      context.set(page.headers);
      context.body = page.body;
    },
  };
}
