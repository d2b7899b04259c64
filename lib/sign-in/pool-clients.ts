import { CfnManagedLoginBranding, OAuthScope, UserPoolClient, type IUserPool } from 'aws-cdk-lib/aws-cognito';
import { UserPoolClientIdentityProvider } from 'aws-cdk-lib/aws-cognito';
import { CfnResource, Duration, Token } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { acknowledgeNewerThanCdk } from '../acknowledgements.js';
import { isSecureUrl } from '../../src/core/urls.js';

/**
 * The redirects that are the same for every user of a client. Cognito ignores the port of a loopback one, so Cursor's
 * serves Claude Code too, and VS Code's, which it is known to send with a slash as well, serves Copilot CLI.
 */
const knownClientRedirects = [
  'https://claude.ai/api/mcp/auth_callback',
  'https://claude.com/api/mcp/auth_callback',
  'http://127.0.0.1:33418',
  'http://127.0.0.1:33418/',
  'https://vscode.dev/redirect',
  'http://localhost:8787/callback',
  'cursor://anysphere.cursor-mcp/oauth/callback',
  'https://www.cursor.com/agents/mcp/oauth/callback',
  // Codex, Gemini CLI and OpenCode, in this order.
  'http://127.0.0.1/callback',
  'http://localhost/oauth/callback',
  'http://127.0.0.1/mcp/oauth/callback',
];

const patternsPerPolicy = 5;
const policiesPerPool = 10;

/** The redirect URIs of the known clients, and a team's own. */
export function redirectUrisWith(own: readonly string[] = []): string[] {
  for (const uri of own.filter((each) => !Token.isUnresolved(each))) {
    const url = URL.canParse(uri) ? new URL(uri) : undefined;
    const unencrypted = url?.protocol === 'http:' && !isSecureUrl(uri);
    if (!url || unencrypted || uri.includes('#')) {
      throw new Error(`Cognito refuses the redirect URI "${uri}". Give a whole URI without #, http only on loopback.`);
    }
  }
  return [...new Set([...knownClientRedirects, ...own])];
}

interface PublicClient {
  readonly userPool: IUserPool;
  /** The customers' providers that its login offers, besides the pool's own accounts. */
  readonly providers: readonly string[];
  readonly scopes: readonly string[];
  readonly redirects: string[];
}

/** A client without a secret, for the code flow with PKCE. */
export function createPublicClient(
  scope: Construct,
  id: string,
  { userPool, providers, scopes, redirects }: PublicClient,
): UserPoolClient {
  const offered = ['COGNITO', ...providers].map((name) => UserPoolClientIdentityProvider.custom(name));
  const client = new UserPoolClient(scope, id, {
    userPool,
    generateSecret: false,
    preventUserExistenceErrors: true,
    supportedIdentityProviders: providers.length > 0 ? offered : undefined,
    // The flows are named, as Cognito's defaults include one that it does not allow with refresh token rotation.
    authFlows: { userSrp: true },
    // A public client's refresh tokens must be rotated (OAuth 2.1, section 4.3.1).
    refreshTokenRotationGracePeriod: Duration.seconds(30),
    oAuth: {
      flows: { authorizationCodeGrant: true },
      scopes: scopes.map((name) => OAuthScope.custom(name)),
      callbackUrls: redirects,
    },
  });
  // Managed login shows no pages for a client that has no style.
  new CfnManagedLoginBranding(client, 'Branding', {
    userPoolId: userPool.userPoolId,
    clientId: client.userPoolClientId,
    useCognitoProvidedValues: true,
  });
  return client;
}

/** A client with a secret, for client credentials. */
export function createMachineClient(
  scope: Construct,
  name: string,
  { userPool, scopes }: { userPool: IUserPool; scopes: readonly string[] },
): UserPoolClient {
  if (!/^[A-Za-z][\w-]{0,63}$/.test(name))
    throw new Error(`machineClients has the name "${name}". Use a letter, then up to 63 letters, digits, _ and -.`);
  return new UserPoolClient(scope, `Machine-${name}`, {
    userPool,
    userPoolClientName: name,
    generateSecret: true,
    // The service accepts this client's id as an audience and gives it roles, so no user may sign in through it.
    authFlows: { userSrp: false },
    oAuth: { flows: { clientCredentials: true }, scopes: scopes.map((each) => OAuthScope.custom(each)) },
  });
}

/** Lets clients whose metadata document is at one of these URLs sign in with the public client's flows and scopes. */
export function acceptClientMetadata(client: UserPoolClient, userPool: IUserPool, patterns: readonly string[]): void {
  const bad = patterns.find((url) => !Token.isUnresolved(url) && !/^https:\/\/(?!\*$)[^*\s]*\*?[^*\s]*$/.test(url));
  if (bad !== undefined)
    throw new Error(`Cognito refuses the client metadata URL "${bad}". Give an HTTPS URL with one * at most.`);
  // Whoever can publish a document under a pattern gets a signed-in person's token with one link.
  const open = patterns.find((url) => /^https:\/\/(?!\*\.[^/.]+\.[^/])[^/]*\*/.test(url));
  if (open !== undefined) {
    throw new Error(
      `The client metadata URL "${open}" matches strangers' hosts. Put the * in the path, or before a whole domain: "https://*.example.com/client.json".`,
    );
  }
  const most = patternsPerPolicy * policiesPerPool;
  if (patterns.length > most) throw new Error(`cognito.clientMetadataUrls has over ${most} URLs. Join some with a *.`);
  for (let index = 0; index * patternsPerPolicy < patterns.length; index++) {
    const policy = new CfnResource(client, `MetadataPolicy${index}`, {
      type: 'AWS::Cognito::CIMDPolicy',
      properties: {
        UserPoolId: userPool.userPoolId,
        ClientId: client.userPoolClientId,
        PolicyName: `mcp-${client.node.addr.slice(2, 10)}-${index}`,
        URLPatterns: patterns.slice(index * patternsPerPolicy, (index + 1) * patternsPerPolicy),
      },
    });
    acknowledgeNewerThanCdk(policy);
  }
}
