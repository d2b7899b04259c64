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
