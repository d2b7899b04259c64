import { once } from 'node:events';
import { createServer } from 'node:http';
import { Command } from 'commander';
import * as oauth from 'oauth4webapi';
import { codeFlowUrl } from '../../../auth/authorization-url.js';
import { staffRedirect } from '../../../auth/staff-redirect.js';
import { switchesApi } from '../../../features/switches/feature.js';
import { examples, notEmpty, repeated, serviceUrl } from '../options.js';
import { printable } from '../terminal.js';

interface Flags {
  readonly clientId: string;
  readonly scope?: readonly string[];
}

const defaultBaseScope = 'mcp:tools';

/** Plain HTTP is for a service on this machine, which is all that `serviceUrl` lets through without HTTPS. */
function optionsFor({ protocol }: URL): { signal: () => AbortSignal } {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- The library marks it so only to make it stand out.
  const insecure = { [oauth.allowInsecureRequests]: protocol === 'http:' };
  return { ...insecure, signal: () => AbortSignal.timeout(30_000) };
}

/** The service's issuer, found as an MCP client finds it, and the base scope under the issuer's name for it. */
async function discover(resource: URL): Promise<{ issuer: oauth.AuthorizationServer; baseScope: string }> {
  const options = optionsFor(resource);
  const metadata = await oauth.resourceDiscoveryRequest(resource, options);
  const { authorization_servers: [named] = [], scopes_supported: [baseScope] = [] } = await oauth
    .processResourceDiscoveryResponse(resource, metadata)
    .catch((cause: unknown) => {
      const fault = metadata.ok ? 'describes another resource' : `answered ${metadata.status}`;
      throw new Error(`${metadata.url} ${fault}. Give the MCP URL, with its path and no closing slash`, { cause });
    });
  if (named === undefined || baseScope === undefined) throw new Error('its metadata names no issuer or no scope');
  const url = new URL(named);
  const first = await oauth.discoveryRequest(url, { ...options, algorithm: 'oauth2' });
  const response = first.ok ? first : await oauth.discoveryRequest(url, { ...options, algorithm: 'oidc' });
  return { issuer: await oauth.processDiscoveryResponse(url, response), baseScope };
}

/** Shows the link, and waits for the browser to come back from the sign-in that has this `state`. */
async function awaitRedirect(link: string, state: string): Promise<URL> {
  const { hostname, port } = new URL(staffRedirect);
  const server = createServer();
  const redirected = new Promise<URL>((resolve) => {
    server.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.split('?')[1]);
      const isOurs = query.get('state') === state;
      response.writeHead(isOurs ? 200 : 404, { 'content-type': 'text/plain', connection: 'close' });
      response.end(isOurs ? 'You can close this tab, and go back to the terminal.' : 'Not found.', () => {
        if (isOurs) resolve(new URL(`?${query.toString()}`, staffRedirect));
      });
    });
  });
  await once(server.listen(Number(port), hostname), 'listening');
  console.error(`Open this link and sign in:\n${link}`);
  return redirected.finally(() => server.close().closeAllConnections());
}

/**
 * What the issuer puts before a scope's short name. The metadata has only the whole base scope, so the prefix shows if
 * that ends in a slash and the default name, or starts with the MCP URL and a slash.
 */
function scopePrefixOf(baseScope: string, resource: URL): string {
  if (baseScope.endsWith(`/${defaultBaseScope}`)) return baseScope.slice(0, -defaultBaseScope.length);
  return baseScope.startsWith(`${resource.href}/`) ? `${resource.href}/` : '';
}

/** The code flow with PKCE (RFC 8252). Gives the access token. */
async function signIn(resource: URL, { clientId, scope = [switchesApi.scope] }: Flags): Promise<string> {
  const { issuer, baseScope } = await discover(resource);
  const prefix = scopePrefixOf(baseScope, resource);
  const scopes = [baseScope, ...scope.map((name) => (name.startsWith(prefix) ? name : prefix + name))];
  const client = { client_id: clientId };
  const [state, verifier] = [oauth.generateRandomState(), oauth.generateRandomCodeVerifier()];
  const parameters = {
    ...client,
    redirect_uri: staffRedirect,
    scope: scopes.join(' '),
    resource: resource.href,
    state,
  };
  const link = await codeFlowUrl(issuer.authorization_endpoint ?? '', parameters, verifier);
  const code = oauth.validateAuthResponse(issuer, client, await awaitRedirect(link, state), state);
  const options = { ...optionsFor(resource), additionalParameters: { resource: resource.href } };
  const response = await oauth.authorizationCodeGrantRequest(
    issuer,
    client,
    oauth.None(),
    code,
    staffRedirect,
    verifier,
    options,
  );
  return (await oauth.processAuthorizationCodeResponse(issuer, client, response)).access_token;
}

/** `gatehouse login`. */
export function loginCommand(): Command {
  return new Command('login')
    .description("sign in as a member of staff, and print a token with a scope that no agent's has")
    .argument('<url>', 'the MCP URL', serviceUrl)
    .requiredOption('--client-id <id>', "the staff's OAuth client: with Cognito, the output StaffClientId", notEmpty)
    .option(
      '--scope <scope>',
      `a scope besides the base scope; may be repeated (default: "${switchesApi.scope}")`,
      repeated,
    )
    .addHelpText('after', examples('login https://mcp.example.com/mcp --client-id "$STAFF_CLIENT_ID"'))
    .action(async (url: string, flags: Flags) => {
      const token = await signIn(new URL(url), flags).catch((error: unknown) => {
        const { message, cause, error: refusal } = error as Error & { error?: string };
        // fetch gives its reason, such as ECONNREFUSED, only in the cause.
        const code = refusal ?? (error instanceof TypeError && cause instanceof Error ? cause.message : undefined);
        throw new Error(printable(`Cannot sign in to ${url}: ${message}${code ? ` (${code})` : ''}.`), {
          cause: error,
        });
      });
      console.log(token);
    });
}
