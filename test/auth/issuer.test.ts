import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt, decodeProtectedHeader } from 'jose';
import { startIssuer } from './loopback.js';
import { createUserAgent } from './user-agent.js';

const redirect = 'http://localhost:49152/callback';
const verifier = 'v'.repeat(43);
let issuer: Awaited<ReturnType<typeof startIssuer>>;
beforeAll(async () => (issuer = await startIssuer({ roles: ['operator', '"><b>'] })));
afterAll(() => issuer.close());

const authorize = (extra: Record<string, string> = {}) =>
  `${issuer.url}/auth?${new URLSearchParams({
    client_id: 'local-client',
    response_type: 'code',
    redirect_uri: redirect,
    scope: 'mcp:tools',
    resource: issuer.resource,
    code_challenge: createHash('sha256').update(verifier).digest('base64url'),
    code_challenge_method: 'S256',
    ...extra,
  })}`;
const token = async (form: Record<string, string>): Promise<any> =>
  (await fetch(`${issuer.url}/token`, { method: 'POST', body: new URLSearchParams(form) })).json();
const register = async (metadata: object): Promise<any> => {
  const body = JSON.stringify({ token_endpoint_auth_method: 'none', redirect_uris: [redirect], ...metadata });
  return (
    await fetch(`${issuer.url}/reg`, { method: 'POST', headers: { 'content-type': 'application/json' }, body })
  ).json();
};
async function signIn(extra: Record<string, string> = {}, subject = 'ada', agent = createUserAgent(issuer.origin)) {
  const { next } = await agent.logIn(authorize(extra), subject, ['operator']);
  const code = new URL(next!).searchParams.get('code')!;
  const client_id = extra.client_id ?? 'local-client';
  return { grant_type: 'authorization_code', code, code_verifier: verifier, redirect_uri: redirect, client_id };
}

test.each(['/issuer/.well-known/openid-configuration', '/.well-known/oauth-authorization-server/issuer'])(
  'describes itself at %s',
  async (path) => {
    expect(await (await fetch(issuer.origin + path)).json()).toMatchObject({
      issuer: issuer.url,
      token_endpoint: `${issuer.url}/token`,
      registration_endpoint: `${issuer.url}/reg`,
      code_challenge_methods_supported: ['S256'],
      client_id_metadata_document_supported: true,
    });
  },
);

test('a login gives an RS256 token for the resource, with the chosen subject and roles, and its code works once', async () => {
  const exchange = await signIn();
  const { access_token } = await token(exchange);
  expect(decodeProtectedHeader(access_token).alg).toBe('RS256');
  expect(decodeJwt(access_token)).toMatchObject({
    iss: issuer.url,
    aud: issuer.resource,
    sub: 'ada',
    roles: ['operator'],
    scope: 'mcp:tools',
  });
  expect((await token(exchange)).error).toBe('invalid_grant');
});

test('one browser can sign in as one subject after another', async () => {
  const agent = createUserAgent(issuer.origin);
  for (const subject of ['first', 'second']) {
    expect(decodeJwt((await token(await signIn({}, subject, agent))).access_token).sub).toBe(subject);
  }
});

test('a code is of no use without its verifier', async () => {
  expect((await token({ ...(await signIn()), code_verifier: 'w'.repeat(43) })).error).toBe('invalid_grant');
});

test('a registration and its refresh token outlive a restart', async () => {
  const { client_id } = await register({ grant_types: ['authorization_code', 'refresh_token'], scope: 'mcp:tools' });
  const { refresh_token } = await token(
    await signIn({ client_id, scope: 'mcp:tools system:read offline_access', prompt: 'consent' }),
  );
  await issuer.restart();
  const { access_token } = await token({ grant_type: 'refresh_token', refresh_token, client_id });
  expect(decodeJwt(access_token)).toMatchObject({
    aud: issuer.resource,
    roles: ['operator'],
    scope: 'mcp:tools system:read',
  });
});

test('a client can register loopback, custom-scheme and web redirects at once', async () => {
  const redirect_uris = [redirect, 'cursor://anysphere.cursor-mcp/oauth/callback', 'https://client.example/callback'];
  expect(await register({ redirect_uris })).toMatchObject({ client_id: expect.any(String), redirect_uris });
});

test.each([
  ['another resource', { resource: 'https://other.example/mcp' }, 'invalid_target'],
  ['no PKCE', { code_challenge: '', code_challenge_method: '' }, 'invalid_request'],
])('refuses %s', async (_, extra, error) => {
  const { next } = await createUserAgent(issuer.origin).open(authorize(extra));
  expect(new URL(next!).searchParams.get('error')).toBe(error);
});

test('does not redirect to an address that the client did not register', async () => {
  const page = await createUserAgent(issuer.origin).open(authorize({ redirect_uri: 'https://other.example/' }));
  expect(page).toMatchObject({ status: 400, next: undefined, text: expect.stringContaining('invalid_redirect_uri') });
});

test("the login page shows a client's name and a role as text, and can deny", async () => {
  const { client_id } = await register({ client_name: '<script>alert(1)</script>' });
  const agent = createUserAgent(issuer.origin);
  const page = await agent.open(authorize({ client_id }));
  expect(page.text).toContain('&#60;script&#62;alert(1)');
  expect(page.text).not.toMatch(/<script|<b>/);
  expect((await agent.open(page.url, new URLSearchParams({ subject: ' ' }))).status).toBe(400);
  expect((await createUserAgent(issuer.origin).open(page.url)).text).toContain('Sign-in expired');
  expect((await agent.open(page.url, new URLSearchParams({ deny: 'true' }))).next).toContain('error=access_denied');
});

test('the machine client needs its secret', async () => {
  const form = { grant_type: 'client_credentials', client_id: 'local-machine', scope: 'mcp:tools' };
  const { access_token } = await token({ ...form, client_secret: 'local-machine-secret' });
  expect(decodeJwt(access_token)).toMatchObject({ sub: 'local-machine', aud: issuer.resource, scope: 'mcp:tools' });
  expect((await token({ ...form, client_secret: 'wrong' })).error).toBe('invalid_client');
});

test('a minted token has the base scope, and claims override or remove anything', async () => {
  const claims = decodeJwt(await issuer.mint({ scopes: ['a'], claims: { sub: 'x', aud: undefined } }));
  expect(claims).toMatchObject({ sub: 'x', scope: 'mcp:tools a' });
  expect(claims).not.toHaveProperty('aud');
});

test('a damaged key file is named, with the fix', async () => {
  const other = await startIssuer();
  writeFileSync(join(other.dataDirectory, 'issuer-key.json'), '{');
  await expect(other.restart()).rejects.toThrow(/issuer-key\.json does not hold a signing key\. Delete it/);
  await other.close();
});

describe('the sign-ins of agent products', () => {
  const scope = 'mcp:tools offline_access';
  const offline = () => Promise.reject(new TypeError('fetch failed'));
  const documentUrl = 'https://client.example/client.json';
  const online = async (document: object, status = 200) => {
    await issuer.close();
    issuer = await startIssuer({ fetch: async () => Response.json(document, { status }) });
  };
  beforeAll(async () => {
    await issuer.close();
    issuer = await startIssuer({ fetch: offline, tokenSeconds: 45 });
  });

  // Each is as the product sends it. One with no client id registers first.
  test.each<[string, string, Record<string, string>]>([
    [
      'Claude Code',
      'http://localhost:56621/callback',
      { client_id: 'https://claude.ai/oauth/claude-code-client-metadata', prompt: 'consent' },
    ],
    ['Codex', 'http://127.0.0.1:42287/callback', { client_id: 'https://chatgpt.com/oauth/codex/client.json' }],
    ['Gemini CLI', 'http://localhost:36975/oauth/callback', { scope: 'openid offline_access mcp:tools' }],
    ['OpenCode', 'http://127.0.0.1:19876/mcp/oauth/callback', { prompt: 'consent' }],
    ['OpenCode with a client id', 'http://127.0.0.1:19876/mcp/oauth/callback', { client_id: 'local-client' }],
    [
      'Copilot CLI',
      'http://127.0.0.1:40583/callback',
      { client_id: 'https://github.com/copilot/cli/client-metadata.json', prompt: 'consent' },
    ],
    ['Copilot CLI, for another account', 'http://127.0.0.1:40583/', { prompt: 'select_account' }],
  ])('%s signs in offline, and can use its refresh token twice at once', async (_, redirect_uri, asked) => {
    const grant_types = ['authorization_code', 'refresh_token'];
    const client_id = asked.client_id ?? (await register({ redirect_uris: [redirect_uri], grant_types })).client_id;
    const exchange = await signIn({ scope, redirect_uri, client_id, ...asked });
    const { refresh_token } = await token({ ...exchange, redirect_uri });
    const refresh = () => token({ grant_type: 'refresh_token', refresh_token, client_id });
    for (const { access_token } of [...(await Promise.all([refresh(), refresh()])), await refresh()]) {
      const { sub, roles, iat, exp } = decodeJwt(access_token);
      expect([sub, roles, exp! - iat!]).toEqual(['ada', ['operator'], 45]);
    }
  });

  test('a client that does not ask for offline access gets no refresh token', async () => {
    expect(Object.keys(await token(await signIn())).sort()).toEqual([
      'access_token',
      'expires_in',
      'scope',
      'token_type',
    ]);
  });

  test('prompt=none still shows no page', async () => {
    const { next } = await createUserAgent(issuer.origin).open(authorize({ prompt: 'none' }));
    expect(new URL(next!).searchParams.get('error')).toBe('login_required');
  });

  test('a client whose document cannot be fetched is said to be so, and is sent only to loopback', async () => {
    const open = (redirect_uri: string) =>
      createUserAgent(issuer.origin).open(authorize({ client_id: documentUrl, redirect_uri }));
    expect((await open(redirect)).text).toContain('its document could not be fetched');
    expect(await open('https://client.example/callback')).toMatchObject({ status: 400, next: undefined });
  });

  test.each([
    ['lists another redirect', 200, 'invalid_redirect_uri'],
    ['is not found', 404, 'document fetch failed'],
  ])('a client whose document %s is refused', async (_, status, error) => {
    const redirect_uris = ['https://client.example/callback'];
    await online({ client_id: documentUrl, token_endpoint_auth_method: 'none', redirect_uris }, status);
    const page = await createUserAgent(issuer.origin).open(authorize({ client_id: documentUrl }));
    expect([page.status, page.text]).toEqual([400, expect.stringContaining(error)]);
  });
});
