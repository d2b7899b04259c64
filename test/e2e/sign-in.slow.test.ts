import { createHash } from 'node:crypto';
import { decodeJwt } from 'jose';
import { startIssuer } from '../auth/loopback.js';
import { documentUrl, metadataFor, oauthClient, type Registration, type Version } from '../auth/oauth-client.js';
import { startService, useService, type Service } from '../support/service.js';
import { createUserAgent } from '../auth/user-agent.js';
import { envelopeIn } from '../support/mcp.js';

const versions: Version[] = ['1.x', '2.x'];
const base = ['mcp:tools'];

// The issuer builds its address guard from the dispatcher of Node's fetch, which jest's sandbox does not pass on.
beforeAll(() => {
  const outer = process.getBuiltinModule('node:vm').runInThisContext('Response, globalThis');
  const dispatcher = Symbol.for('undici.globalDispatcher.1');
  Object.assign(globalThis, { [dispatcher]: outer[dispatcher] });
});

const fetched: { url: string; guarded: boolean }[] = [];
const issuer = {
  fetch: async (url: unknown, init: any) => {
    fetched.push({ url: String(url), guarded: init.dispatcher !== undefined });
    return Response.json({ client_id: documentUrl, ...metadataFor() });
  },
};

async function signInAndStepUp(service: Service, version: Version, registration: Registration) {
  const client = oauthClient(version, service.url, registration);
  await client.connect();
  expect((await client.call('ping')).isError).toBeFalsy();
  expect(client.scopesAsked()).toEqual([base]);
  expect((await client.call('system_info')).structuredContent).toMatchObject({ runtime: `node ${process.version}` });
  expect(client.scopesAsked()).toEqual([base, [...base, 'system:read']]);
  await client.close();
  return decodeJwt(client.kept.tokens.access_token);
}

async function tokensFrom(service: Service, form: Record<string, string>): Promise<any> {
  return (await fetch(`${service.issuer}/token`, { method: 'POST', body: new URLSearchParams(form) })).json();
}

async function idToken(service: Service): Promise<string> {
  const shared = { client_id: 'local-client', redirect_uri: 'http://127.0.0.1:49152/callback' };
  const code_verifier = 'v'.repeat(43);
  const code_challenge = createHash('sha256').update(code_verifier).digest('base64url');
  const query = new URLSearchParams({
    ...shared,
    response_type: 'code',
    scope: 'openid mcp:tools',
    code_challenge,
    code_challenge_method: 'S256',
  });
  const { next } = await createUserAgent(service.origin).logIn(`${service.issuer}/auth?${query}`, 'ada');
  const code = new URL(next!).searchParams.get('code')!;
  return (await tokensFrom(service, { ...shared, grant_type: 'authorization_code', code, code_verifier })).id_token;
}

describe.each([
  ['at the gateway', {}, () => 'Bearer'],
  [
    'in the function',
    { deployment: (origin: string) => ({ verify: { audiences: [`${origin}/mcp`] } }) },
    (origin: string) =>
      expect.stringMatching(
        `(?=.*scope="mcp:tools")(?=.*resource_metadata="${origin}/.well-known/oauth-protected-resource/mcp")`,
      ),
  ],
])('with tokens verified %s', (_, options, challenge) => {
  const service = useService({ issuer, ...options });

  test("a request without a token gets that mode's 401", async () => {
    const { status, headers } = await service.call(undefined, 'ping');
    expect([status, headers['www-authenticate']]).toEqual([401, challenge(service.origin)]);
  });

  describe.each(versions)('the %s client, given only the URL, signs in and steps up', (version) => {
    test.each<[Registration, unknown]>([
      ['metadata document', documentUrl],
      ['dynamic registration', expect.stringMatching(/^[\w-]{20,}$/)],
      ['fixed client id', 'local-client'],
    ])('by %s', async (registration, client_id) => {
      expect(await signInAndStepUp(service, version, registration)).toMatchObject({
        client_id,
        aud: service.url,
        sub: 'ada',
      });
      if (registration === 'metadata document') expect(fetched.at(-1)).toEqual({ url: documentUrl, guarded: true });
    });
  });

  test('a machine gets a token by client credentials and calls with one plain POST', async () => {
    const credentials = { client_id: 'local-machine', client_secret: 'local-machine-secret' };
    const { access_token } = await tokensFrom(service, {
      ...credentials,
      grant_type: 'client_credentials',
      scope: 'mcp:tools',
    });
    const { status, result } = await service.call(access_token, 'ping');
    expect([status, envelopeIn(result).success]).toEqual([200, true]);
  });

  test.each([
    ['an ID token from a real login', () => idToken(service)],
    ["an ID token of Cognito's shape with the right audience", () => service.token({ claims: { token_use: 'id' } })],
    ['a token for another resource', () => service.token({ claims: { aud: `${service.url}/` } })],
    ['a token that names another issuer', () => service.token({ claims: { iss: 'https://other.example' } })],
    ['an expired token', () => service.token({ claims: { exp: 1 } })],
    [
      'a token that another issuer signed',
      async () => {
        const other = await startIssuer();
        return other.mint({ claims: { iss: service.issuer, aud: service.url } }).finally(other.close);
      },
    ],
  ])('%s gets 401', async (_, make) => {
    const token = await make();
    expect(decodeJwt(token).sub).toBeDefined();
    expect((await service.call(token, 'ping')).status).toBe(401);
  });

  test('an ID token with the right audience and no token_use is refused for having no scope', async () => {
    const { status } = await service.call(await service.token({ claims: { scope: undefined, nonce: 'n' } }), 'ping');
    expect([401, 403]).toContain(status);
  });
});

test('when the function cannot fetch the keys, nobody gets in and the log says why', async () => {
  const outside = await startIssuer();
  const service = await startService({
    deployment: { issuer: outside.url, verify: { audiences: [outside.resource] } },
  });
  try {
    outside.state.down = true;
    expect((await service.call(await outside.mint(), 'ping')).status).toBeGreaterThanOrEqual(500);
    outside.state.down = false;
    expect((await service.call(await outside.mint(), 'ping')).status).toBe(200);
    expect(service.output.join('\n')).toContain("Cannot fetch the issuer's discovery document");
  } finally {
    await Promise.all([service.close(), outside.close()]);
  }
});
