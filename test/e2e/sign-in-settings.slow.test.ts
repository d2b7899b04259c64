import { decodeJwt } from 'jose';
import { catalogOf } from '../../src/app.js';
import { manifestOf } from '../../src/manifest.js';
import { app } from '../../src/service/app.js';
import { oauthClient, type Version } from '../auth/oauth-client.js';
import { useService } from '../support/service.js';

const versions: Version[] = ['1.x', '2.x'];
const json = async (url: string): Promise<any> => (await fetch(url)).json();

describe("when AWS renames the function's challenge", () => {
  const service = useService({ renameChallenge: true });

  test.each(versions)('the %s client signs in, but cannot step up', async (version) => {
    const client = oauthClient(version, service.url, 'dynamic registration');
    await client.connect();
    expect((await client.call('ping')).isError).toBeFalsy();
    await expect(client.call('system_info')).rejects.toThrow(/system:read/);
    expect(client.scopesAsked()).toEqual([['mcp:tools']]);
    await client.close();
  });
});

describe('when it does, and every scope is asked for at sign-in', () => {
  const service = useService({ renameChallenge: true, deployment: { allScopesAtSignIn: true } });

  test.each(versions)('the %s client needs one login for every tool', async (version) => {
    const { scopes, roles } = manifestOf(app);
    const client = oauthClient(version, service.url, 'dynamic registration', { roles });
    await client.connect();
    expect((await client.call('system_info')).isError).toBeFalsy();
    expect((await client.call('clients_create', { displayName: `Acme ${version}` })).isError).toBeFalsy();
    const tools = await client.tools();
    expect(tools).toEqual([...catalogOf(app).tools.keys(), 'await_call', 'cancel_call']);
    // Input is validated only once access is granted.
    for (const name of tools) {
      const { error } = JSON.parse((await client.call(name)).content[0].text);
      expect([undefined, 'VALIDATION_FAILED']).toContain(error?.code);
    }
    expect(scopes.length).toBeGreaterThan(1);
    expect(client.scopesAsked()).toEqual([[...scopes].sort()]);
    expect(String(decodeJwt(client.kept.tokens.access_token).scope).split(' ').sort()).toEqual([...scopes].sort());
    await client.close();
  });
});

const deployment = (origin: string) => ({
  issuerMetadata: {
    authorization_endpoint: `${origin}/issuer/auth`,
    token_endpoint: `${origin}/issuer/token`,
    jwks_uri: `${origin}/issuer/jwks`,
    response_types_supported: ['code'],
    grant_types_supported: ['authorization_code', 'refresh_token'],
    token_endpoint_auth_methods_supported: ['none'],
    code_challenge_methods_supported: ['S256'],
  },
});

describe("when the service serves the issuer's RFC 8414 document", () => {
  const service = useService({ deployment, issuer: { issuerOnRedirect: false } });

  test('the document and the resource metadata both name our own origin', async () => {
    expect(await json(`${service.origin}/.well-known/oauth-authorization-server`)).toMatchObject({
      ...deployment(service.origin).issuerMetadata,
      issuer: service.origin,
    });
    expect((await json(`${service.origin}/.well-known/oauth-protected-resource`)).authorization_servers).toEqual([
      service.origin,
    ]);
  });

  test.each(versions)('the %s client signs in and steps up, with tokens of the real issuer', async (version) => {
    const client = oauthClient(version, service.url, 'fixed client id');
    await client.connect();
    expect((await client.call('system_info')).isError).toBeFalsy();
    expect(client.scopesAsked()).toEqual([['mcp:tools'], ['mcp:tools', 'system:read']]);
    expect(decodeJwt(client.kept.tokens.access_token).iss).toBe(service.issuer);
    await client.close();
  });
});

describe('when it does, and the issuer names itself on the redirect', () => {
  const service = useService({ deployment });

  test('the 2.x client refuses the code', async () => {
    const client = oauthClient('2.x', service.url, 'fixed client id');
    await expect(client.connect()).rejects.toThrow(/issuer mismatch/i);
    expect(client.kept.tokens).toBeUndefined();
  });
});
