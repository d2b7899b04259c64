import { CfnUserPoolResourceServer, type IUserPool } from 'aws-cdk-lib/aws-cognito';
import type { Construct } from 'constructs';
import { paths } from '../../src/catalog/catalog.js';
import type { Manifest } from '../../src/manifest.js';
import { staffRedirect } from '../../src/auth/staff-redirect.js';
import { addOutput } from '../outputs.js';
import type { CognitoProps, McpServiceProps } from '../props.js';
import { createIdentityProviders } from './identity-providers.js';
import { acceptClientMetadata, createMachineClient, createPublicClient, redirectUrisWith } from './pool-clients.js';
import { machineClientsOf, type SignIn } from './sign-in.js';
import { useOwnUserPool, createUserPool } from './user-pool.js';

// Cognito's discovery document lists the OpenID scopes, so some clients ask for them and must be allowed to.
const identityScopes = ['openid', 'email', 'phone', 'profile'];
const scopesPerClient = 50;

function checkCognitoProps(props: McpServiceProps, { scopes }: Manifest): void {
  const stray = (['audience', 'scopePrefix', 'pageClientId'] as const).find((name) => props[name] !== undefined);
  if (stray) throw new Error(`${stray} describes an outside issuer. Set issuer too, or leave it out to use Cognito.`);
  const bad = scopes.find((name) => name.includes('/'));
  if (bad) throw new Error(`Cognito refuses the "/" in the scope "${bad}". Use a short name, such as "files:read".`);
  const most = scopesPerClient - identityScopes.length;
  if (scopes.length > most)
    throw new Error(`The app has ${scopes.length} scopes, and a Cognito client has room for ${most}. Merge some.`);
}

/**
 * Whether the service serves an issuer's document of its own. Cognito's has lacked `S256`, without which claude.ai and
 * ChatGPT do not sign in. For a team's own pool it is off by default, as the login's address is not known.
 */
export function servesIssuerMetadata({ issuer, cognito }: McpServiceProps): boolean {
  return issuer === undefined && (cognito?.serveIssuerMetadata ?? cognito?.userPool === undefined);
}

function issuerMetadataOf(issuer: string, loginUrl: string | undefined, props: CognitoProps): Record<string, unknown> {
  if (loginUrl === undefined)
    throw new Error("cognito.serveIssuerMetadata needs your pool's managed login. Set cognito.loginUrl.");
  return {
    authorization_endpoint: `${loginUrl}/oauth2/authorize`,
    token_endpoint: `${loginUrl}/oauth2/token`,
    revocation_endpoint: `${loginUrl}/oauth2/revoke`,
    jwks_uri: `${issuer}/.well-known/jwks.json`,
    response_types_supported: ['code'],
    grant_types_supported: ['authorization_code', 'refresh_token', 'client_credentials'],
    token_endpoint_auth_methods_supported: ['none', 'client_secret_basic', 'client_secret_post'],
    code_challenge_methods_supported: ['S256'],
    ...(props.clientMetadataUrls?.length ? { client_id_metadata_document_supported: true } : {}),
  };
}

/** Sign-in through Cognito. The resource server, the audience and the scopes' prefix all come from the MCP URL. */
export function createCognito(
  scope: Construct,
  props: McpServiceProps,
  { manifest, origin }: { manifest: Manifest; origin: string },
): SignIn & { readonly userPool: IUserPool } {
  checkCognitoProps(props, manifest);
  const { cognito = {} } = props;
  const resource = `${origin}${manifest.path}`;
  const scopePrefix = `${resource}/`;
  const prefixed = (name: string): string => `${scopePrefix}${name}`;
  const scopes = manifest.scopes.map(prefixed);
  const pool = cognito.userPool
    ? useOwnUserPool(cognito.userPool, cognito)
    : createUserPool(scope, props, manifest.roles);
  const { userPool, loginUrl } = pool;
  const login = { userPool, providers: createIdentityProviders(scope, cognito, { pool, manifest }) };
  const issuer = cognito.issuer ?? `https://${userPool.userPoolProviderName}`;
  const server = new CfnUserPoolResourceServer(scope, 'ResourceServer', {
    userPoolId: userPool.userPoolId,
    identifier: resource,
    name: manifest.name.replace(/[^\w+=,.@-]/g, '-'),
    scopes: [...manifest.scopes, ...manifest.staffScopes].map((name) => ({ scopeName: name, scopeDescription: name })),
  });

  const redirects = redirectUrisWith(cognito.redirectUris);
  const client = createPublicClient(scope, 'Client', { ...login, redirects, scopes: [...identityScopes, ...scopes] });
  client.node.addDependency(server);
  acceptClientMetadata(client, userPool, cognito.clientMetadataUrls ?? []);
  addOutput(scope, 'ClientId', client.userPoolClientId, 'The OAuth client id to give an MCP client');

  // Only this client can give a person a staff scope. It has no MCP client's redirect, and no scope of an operation.
  if (manifest.staffScopes.length > 0) {
    const staffScopes = [manifest.baseScope, ...manifest.staffScopes].map(prefixed);
    const staff = createPublicClient(scope, 'StaffClient', {
      ...login,
      redirects: [staffRedirect],
      scopes: staffScopes,
    });
    staff.node.addDependency(server);
    addOutput(scope, 'StaffClientId', staff.userPoolClientId, 'The OAuth client id for "gatehouse login"');
  }

  const machines = machineClientsOf(props, manifest).map(({ name, roles, tenant, scopes: own }) => {
    const machine = createMachineClient(scope, name, { userPool, scopes: own.map(prefixed) });
    machine.node.addDependency(server);
    addOutput(scope, `MachineClientId-${name}`, machine.userPoolClientId, `The client id of ${name}`);
    // The function is told a machine client's scopes, so that its lists leave out what that client could never call.
    const extraScopes = own.filter((name) => name !== manifest.baseScope);
    return [
      machine.userPoolClientId,
      { roles, tenant, scopes: extraScopes.length > 0 ? extraScopes : undefined },
    ] as const;
  });
  addOutput(scope, 'UserPoolId', userPool.userPoolId, 'The Cognito user pool');
  if (machines.length > 0 && loginUrl !== undefined)
    addOutput(scope, 'TokenUrl', `${loginUrl}/oauth2/token`, 'Where a machine client gets its token');

  const { page: hasPages, pageCaller } = manifest.needs;
  const pageScopes = pageCaller ? ['openid', prefixed(manifest.baseScope)] : ['openid'];
  const page = { ...login, scopes: pageScopes, redirects: [`${origin}${paths.pageCallback}`] };
  const pageClient = hasPages ? createPublicClient(scope, 'PageClient', page) : undefined;
  if (pageCaller) pageClient?.node.addDependency(server);
  return {
    userPool,
    // A machine's token has no `aud`, and the gateway then tries its `client_id`.
    audiences: [resource, ...machines.map(([id]) => id)],
    routeScopes: [prefixed(manifest.baseScope)],
    deployment: {
      issuer,
      scopePrefix,
      machineClients: machines.length > 0 ? Object.fromEntries(machines) : undefined,
      issuerMetadata: servesIssuerMetadata(props) ? issuerMetadataOf(issuer, loginUrl, cognito) : undefined,
      pageClientId: pageClient?.userPoolClientId,
      federation: cognito.identityProviders && {
        userPoolId: userPool.userPoolId,
        providers: Object.keys(cognito.identityProviders),
      },
      refusesRegisteredClients: cognito.userPool ? undefined : true,
    },
  };
}
