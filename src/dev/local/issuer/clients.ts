import type { ClientMetadata } from 'oidc-provider';
import { paths } from '../../../catalog/catalog.js';
import { staffRedirect } from '../../../auth/staff-redirect.js';

/** The clients that the local issuer knows without registration. The secret guards nothing: anyone may log in. */
export const localClients = {
  public: 'local-client',
  machine: { id: 'local-machine', secret: 'local-machine-secret' },
  page: 'local-page',
  /** The only one that is granted a staff scope. */
  staff: 'local-staff',
} as const;

/** For a native client, a loopback redirect matches on any port (RFC 8252, section 7.3). */
export const loopbackRedirects = ['127.0.0.1', 'localhost'].flatMap((host) =>
  ['', '/', '/callback', '/oauth/callback', '/mcp/oauth/callback'].map((path) => `http://${host}${path}`),
);

/** The registrations of `localClients`. */
export function fixedClients(origin: string): ClientMetadata[] {
  return [
    {
      client_id: localClients.public,
      client_name: 'An MCP client',
      token_endpoint_auth_method: 'none',
      grant_types: ['authorization_code', 'refresh_token'],
      redirect_uris: [
        ...loopbackRedirects,
        'https://vscode.dev/redirect',
        'cursor://anysphere.cursor-mcp/oauth/callback',
      ],
    },
    {
      client_id: localClients.machine.id,
      client_secret: localClients.machine.secret,
      grant_types: ['client_credentials'],
      response_types: [],
      redirect_uris: [],
    },
    {
      client_id: localClients.staff,
      client_name: 'gatehouse login',
      token_endpoint_auth_method: 'none',
      redirect_uris: [staffRedirect],
    },
    {
      client_id: localClients.page,
      client_name: 'The hosted page',
      application_type: 'web',
      token_endpoint_auth_method: 'none',
      redirect_uris: [origin + paths.pageCallback],
    },
  ];
}
