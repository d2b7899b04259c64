import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { createUserAgent } from './user-agent.js';

export type Version = '1.x' | '2.x';
export type Registration = 'metadata document' | 'dynamic registration' | 'fixed client id';

export const documentUrl = 'https://client.example/oauth/client.json';

export const metadataFor = (redirect = 'http://127.0.0.1:49152/callback') => ({
  client_name: 'Test client',
  redirect_uris: [redirect],
  grant_types: ['authorization_code', 'refresh_token'],
  response_types: ['code'],
  token_endpoint_auth_method: 'none',
});

interface Options {
  redirect?: string;
  roles?: readonly string[];
  /** Logs in at the URL, and gives the URL that the browser is sent back to. */
  logIn?(url: string): Promise<string>;
}

/** An official client that knows only the MCP URL, and logs in as an operator whenever it is asked to. */
export function oauthClient(version: Version, url: string, registration: Registration, options: Options = {}) {
  const clientMetadata = metadataFor(options.redirect);
  const { roles = ['operator'] } = options;
  const logIn =
    options.logIn ??
    (async (at: string) => (await createUserAgent(new URL(at).origin).logIn(at, 'ada', [...roles])).next!);
  const kept: Record<string, any> = registration === 'fixed client id' ? { client: { client_id: 'local-client' } } : {};
  const logins: URL[] = [];
  const authProvider = {
    redirectUrl: clientMetadata.redirect_uris[0]!,
    clientMetadata,
    clientMetadataUrl: registration === 'metadata document' ? documentUrl : undefined,
    // The 2.x client warns of a credential that does not name its issuer.
    clientInformation: (context?: { issuer?: string }) => kept.client && { issuer: context?.issuer, ...kept.client },
    saveClientInformation: (client: unknown) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens: unknown) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier: string) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery: unknown) => void (kept.discovery = discovery),
    redirectToAuthorization: (at: URL) => void logins.push(at),
  };
  let client: any;
  let transport: any;

  async function connect() {
    const info = { name: 'test', version: '1' };
    client = version === '1.x' ? new Client(info) : new v2.Client(info, { versionNegotiation: { mode: 'auto' } });
    const Transport = version === '1.x' ? StreamableHTTPClientTransport : v2.StreamableHTTPClientTransport;
    transport = new Transport(new URL(url), { authProvider });
    await client.connect(transport);
  }

  async function signingIn<T>(work: () => Promise<T>): Promise<T> {
    const before = logins.length;
    try {
      return await work();
    } catch (error) {
      if (logins.length === before) throw error;
      const back = new URL(await logIn(logins.at(-1)!.href)).searchParams;
      await transport.finishAuth(version === '1.x' ? back.get('code') : back);
      return work();
    }
  }

  return {
    kept,
    /** The app's scopes in each login so far. */
    scopesAsked: () =>
      logins.map((at) =>
        at.searchParams
          .get('scope')!
          .split(' ')
          .filter((scope) => scope !== 'offline_access')
          .sort(),
      ),
    connect: () => signingIn(connect),
    call: (name: string, input = {}): Promise<any> => signingIn(() => client.callTool({ name, arguments: input })),
    tools: async (): Promise<string[]> => (await client.listTools()).tools.map(({ name }: any) => name),
    close: () => client.close(),
  };
}
