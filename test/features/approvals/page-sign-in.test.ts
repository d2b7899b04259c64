import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { listen } from '../../auth/loopback.js';
import { aws, skip } from '../../support/rig.js';
import { createDesk, review } from './desk.js';

// An outside issuer whose ID tokens have no roles, no tenant, and a subject of their own, as Entra ID's and Okta's can.
const { privateKey, publicKey } = await generateKeyPair('RS256');
const keys = [{ ...(await exportJWK(publicKey)), kid: 'key' }];
const tokens = new Map<string, object>();
const server = await listen((request, response) => {
  const answers: Record<string, (form: URLSearchParams) => unknown> = {
    '/.well-known/openid-configuration': () => ({
      ...{ issuer, jwks_uri: `${issuer}/keys` },
      ...{ authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/token` },
    }),
    '/keys': () => ({ keys }),
    '/token': (form) => tokens.get(form.get('code')!),
  };
  void text(request).then((body) => response.end(JSON.stringify(answers[request.url!]!(new URLSearchParams(body)))));
});
const issuer: string = server.origin;
afterAll(() => server.close());

const origin = 'https://gatehouse.test';
const sign = (claims: object) =>
  new SignJWT({ iss: issuer, exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
    .setIssuedAt()
    .setProtectedHeader({ alg: 'RS256', kid: 'key' })
    .sign(privateKey);

/** A task that waits, and a browser that signs in with an access token that has the given claims. */
async function waiting(refund?: object) {
  const desk = createDesk(refund);
  const settings = { issuer, pageClientId: 'page', pageAudiences: ['api://desk'], scopePrefix: 'api://desk/' };
  Object.assign(desk.runtime.deployment, settings);
  const clerk = await desk.connect(undefined, { iss: issuer, sub: 'clerk', org: desk.org });
  const task = await clerk.start('refund', { cents: 120 });
  await desk.deliver(aws.queued.splice(0));
  const jar = new Map<string, string>();

  async function step(url: string, body?: string) {
    const headers = { origin, cookie: [...jar.values()].join('; ') };
    const reply = await clerk.request({ method: body ? 'POST' : 'GET', url: url.replace(origin, ''), headers, body });
    const [cookie] = reply.headers['set-cookie']?.split(';') ?? [];
    if (cookie) jar.set(cookie.split('=')[0]!, cookie);
    return reply;
  }

  async function signIn(link: string, access: object | string) {
    const asked = new URL((await step(link)).headers.location!).searchParams;
    const [nonce, state] = [asked.get('nonce')!, asked.get('state')!];
    const usual = { aud: 'api://desk', sub: 'lead', azp: 'page', scp: 'mcp:tools', roles: ['lead'], org: desk.org };
    tokens.set(nonce, {
      token_type: 'Bearer',
      id_token: await sign({ aud: 'page', sub: 'only-for-this-client', email: 'someone@example.com', nonce }),
      access_token: typeof access === 'string' ? access : await sign({ ...usual, ...access }),
    });
    const back = await step(`/_ask/callback?${new URLSearchParams({ code: nonce, state })}`);
    const page = back.status === 303 ? await step(back.headers.location!) : back;
    const csrf = /name="csrf" value="([^"]+)"/.exec(page.body)?.[1];
    return { ...page, asked, post: (fields: string) => step(link, `csrf=${csrf}&${fields}`) };
  }

  return { desk, clerk, task, jar, step, signIn, link: desk.links[0]! };
}

test('the page asks for an access token, and takes subject, roles and tenant from it, however large it is', async () => {
  const { desk, clerk, task, jar, signIn, link } = await waiting();
  const page = await signIn(link, { groups: Array.from({ length: 200 }, () => crypto.randomUUID()) });
  expect(Object.fromEntries(page.asked)).toMatchObject({
    scope: 'openid api://desk/mcp:tools',
    resource: `${origin}/mcp`,
  });
  for (const cookie of jar.values()) expect(cookie.length).toBeLessThan(4096);
  await page.post('action=approve&comment=One%0D%0ATwo');
  await desk.drain();
  expect((await clerk.ending(task)).data).toEqual({
    action: 'approve',
    by: 'lead',
    name: 'someone@example.com',
    comment: 'One\nTwo',
  });
  expect(JSON.stringify([aws.table.requests, desk.logs])).not.toMatch(/eyJhbGci/);
});

test('the person who asked cannot approve, though their ID token has another subject', async () => {
  const { signIn, link } = await waiting();
  expect(await signIn(link, { sub: 'clerk' })).toMatchObject({
    status: 403,
    body: expect.stringContaining('You asked for this'),
  });
});

test.each([
  ['for another service', { aud: 'api://other' }],
  ['that is no JWT', 'opaque'],
  ['that has expired', { exp: 1 }],
])('an access token %s signs nobody in, and the log says what to set', async (_kind, access) => {
  const { desk, signIn, link } = await waiting();
  expect((await signIn(link, access)).body).toContain('Sign-in did not finish');
  expect(desk.logs.find(({ message }) => message === 'page sign-in refused')!.reason).toMatch(
    /audience api:\/\/desk.*"page".*api:\/\/desk\/mcp:tools/,
  );
});

test('a session ends with its access token', async () => {
  const { desk, signIn, link } = await waiting();
  const page = await signIn(link, { exp: Math.floor(Date.now() / 1000) + 600 });
  skip(601);
  expect((await page.post('action=approve')).body).toContain('Your sign-in has ended');
  expect(await (await desk.lead()).list()).toHaveLength(1);
});

test('a forged or faulty post decides nothing, and says so', async () => {
  const { desk, step, signIn, link } = await waiting();
  const page = await signIn(link, {});
  expect((await step(link, 'csrf=guess&action=approve')).body).toContain('Not sent');
  const long = await page.post(`action=approve&comment=${'x'.repeat(1001)}`);
  expect((await step(long.headers.location!)).body).toMatch(/Nothing was decided\. A comment has 1000 characters/);
  expect(await (await desk.lead()).list()).toHaveLength(1);
});

test("a question's page in the same app opens for the person who was asked, with no role", async () => {
  const fields = { type: 'object', properties: { key: { type: 'string' } } };
  const { desk, clerk, task, signIn } = await waiting({
    asks: { ...review, key: { page: { title: 'Key', fields } } },
    run: (_input: unknown, { ask }: any) => ask.url('key', { message: 'Which key?' }),
  });
  const page = await signIn((await clerk.get(task)).inputRequests.key.params.url, { sub: 'clerk', roles: [] });
  await page.post('field-0=secret');
  await desk.drain();
  expect((await clerk.ending(task)).data).toEqual({ action: 'accept', content: { key: 'secret' } });
});

test.each([
  ['Sign out', '/_ask/sign-out', 'any=thing'],
  ['Switch account', '/_ask/approvals?switch', undefined],
])('%s ends the session on the server, and the issuer must then ask who is there', async (_name, url, body) => {
  const { desk, jar, step, signIn, link } = await waiting();
  const page = await signIn(link, {});
  for (const shown of [page, await step('/_ask/approvals'), await step('/_ask/unknown')])
    expect(shown.body).toContain('action="/_ask/sign-out"');
  const copy = new Map(jar);
  await step(url, body);
  expect((await step('/_ask/sign-out')).body).toContain('<h1>Signed out</h1>');
  expect((await step(link)).headers.location).toContain('prompt=login');
  for (const [name, cookie] of copy) jar.set(name, cookie);
  expect((await page.post('action=approve')).body).toContain('Your sign-in has ended');
  expect(await (await desk.lead()).list()).toHaveLength(1);
});

test('another site cannot post a sign-out', async () => {
  const { clerk, jar, step, signIn, link } = await waiting();
  await signIn(link, {});
  const headers = { origin: 'https://other.example', cookie: [...jar.values()].join('; ') };
  expect((await clerk.request({ method: 'POST', url: '/_ask/sign-out', headers })).status).toBe(403);
  expect((await step(link)).body).toContain('Approval needed');
});

test('the longest comment outlasts the end of its session, for its own account only', async () => {
  const { jar, signIn, link } = await waiting();
  const page = await signIn(link, {});
  const comment = `<${'語'.repeat(999)}`;
  skip(1801);
  expect((await page.post(`action=reject&comment=${encodeURIComponent(comment)}`)).body).toContain('comment is kept');
  for (const cookie of jar.values()) expect(cookie.length).toBeLessThan(4000);
  expect((await signIn(link, {})).body).toContain(`&#60;${comment.slice(1)}</textarea>`);
  jar.delete('__Host-gatehouse-session');
  expect((await signIn(link, { sub: 'other' })).body).toContain('"></textarea>');
});

test('a link that has expired leads with that', async () => {
  const { signIn, link } = await waiting();
  skip(3 * 86_400);
  expect((await signIn(link, {})).body).toContain('<h1>This link has expired');
});

test('someone with no tenant is told so in their words, and given the detail for their administrator', async () => {
  const { signIn, link } = await waiting();
  expect((await signIn(link, { org: undefined })).body).toMatch(
    /belongs to no organisation here[^]*For your administrator: .*lacks the claim/,
  );
});
