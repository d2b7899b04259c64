import { createHash } from 'node:crypto';
import { createUserAgent, csrfIn } from '../auth/user-agent.js';
import { startPageService, type PageService } from './page-client.js';

let service: PageService;
beforeAll(async () => (service = await startPageService()));
afterAll(() => service.close());

const secret = 'sk-test-9f8e7d6c5b4a +&=é';
const digest = createHash('sha256').update(secret).digest('hex');
const filled = { 'field-0': secret, 'field-2': '1' };

async function visit(link: string, subject = 'ada') {
  const agent = createUserAgent(service.origin);
  const page = await agent.logIn(link, subject);
  const csrf = csrfIn(page.text);
  const post = (fields: Record<string, string>, headers?: Record<string, string>) =>
    agent
      .step(link, new URLSearchParams({ csrf, ...fields }), headers)
      .then((page) => (page.next ? agent.open(page.next) : page));
  return { agent, page, csrf, post };
}

test('a link, real or not, gives only a redirect to sign in with PKCE, and reads no table', async () => {
  const { link } = await service.ask('ada');
  service.tableRequests.length = 0;
  for (const url of [link, `${service.origin}/_ask/unknown`]) {
    const { status, next, text, headers } = await createUserAgent(service.origin).step(url);
    expect([status, text]).toEqual([303, '']);
    expect(Object.fromEntries(new URL(next!).searchParams)).toEqual({
      response_type: 'code',
      client_id: 'local-page',
      redirect_uri: `${service.origin}/_ask/callback`,
      scope: 'openid',
      state: expect.any(String),
      nonce: expect.any(String),
      code_challenge: expect.any(String),
      code_challenge_method: 'S256',
    });
    expect(next).not.toContain(url.split('/').at(-1));
    expect(headers.getSetCookie()).toEqual([expect.stringMatching(/; Max-Age=900; Path=\/; HttpOnly; SameSite=Lax$/)]);
  }
  expect(service.tableRequests).toEqual([]);
});

test("the owner's answer reaches the handler typed by its schema; another's and an unknown link look alike", async () => {
  const { link, finish } = await service.ask('ada', '<img src=x>');
  const stranger = await visit(link, 'eve');
  const [owner, secondTab] = [await visit(link), await visit(link)];
  expect(owner.page.text).toContain('Enter your key for &#60;img src=x&#62;.');
  expect(owner.page.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; style-src 'sha256-[^']+'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'$/,
  );
  expect(owner.page.headers.get('cache-control')).toBe('no-store');
  expect((await owner.post({ ...filled, 'field-1': '42', 'field-4': '1' })).text).toContain('<h1>Sent</h1>');

  const again = await secondTab.post({ ...filled, 'field-0': 'another-key-of-enough-length' });
  expect(again.text).toContain('<h1>Already answered</h1>');
  const unknown = await visit(`${service.origin}/_ask/unknown`, 'eve');
  for (const page of [stranger.page, await stranger.agent.open(link)])
    expect([page.status, page.text.replace(link.split('/').at(-1)!, 'unknown')]).toEqual([404, unknown.page.text]);
  expect(await finish()).toEqual({
    action: 'accept',
    digest,
    pin: 42,
    region: 'Americas',
    remember: false,
    uses: ['Writing'],
  });
});

test('many unfinished links leave five cookies, and the next link still works', async () => {
  const agent = createUserAgent(service.origin);
  for (let index = 0; index < 7; index++)
    await agent.open(`${service.origin}/_ask/${String(index).repeat(512)}`, undefined, /client_id=/);
  const held = [...agent.jar].map(([name, { value }]) => `${name}=${value}`);
  expect(held).toHaveLength(5);
  expect(held.join('; ').length).toBeLessThan(5 * 1200);
  const { link } = await service.ask('ada');
  expect((await agent.logIn(link, 'ada')).text).toContain('name="csrf"');
});

test('a forged post is refused and leaves the question open', async () => {
  const { link, finish } = await service.ask('ada');
  const owner = await visit(link);
  const other = await visit((await service.ask('eve')).link, 'eve');
  const forged = { ...filled, 'field-0': 'a-forged-key-of-enough-length' };
  const withCookie = (value: string) => {
    const agent = createUserAgent(service.origin);
    const name = [...owner.agent.jar.keys()].find((key) => key === 'gatehouse-session')!;
    agent.jar.set(name, { value, path: '/' });
    return agent.step(link, new URLSearchParams({ ...forged, csrf: other.csrf }));
  };
  const answers = [
    await owner.post({ ...forged, csrf: '' }),
    await owner.post({ ...forged, csrf: other.csrf }),
    await owner.post(forged, {}),
    await owner.post(forged, { origin: 'https://other.example' }),
    await createUserAgent(service.origin).step(link, new URLSearchParams({ ...forged, csrf: owner.csrf })),
    await withCookie('a.b.c.d.e'),
    await withCookie(other.agent.jar.get('gatehouse-session')!.value),
  ];
  expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 403));
  await owner.post(filled);
  expect(await finish()).toMatchObject({ digest });
});

test('a refused answer marks its fields, shows no typed value again, and can be corrected', async () => {
  const { link, finish } = await service.ask('ada');
  const owner = await visit(link);
  const { status, text } = await owner.post({
    'field-0': 'short-secret',
    'field-1': '31415926',
    'field-2': '7',
    'field-4': '0',
  });
  expect(status).toBe(200);
  expect([...text.matchAll(/<p class="error">([^<]*)/g)].map(([, advice]) => advice)).toEqual([
    'Enter at least 20 characters.',
    'Enter at most 9999.',
    'Choose one.',
  ]);
  expect(text).toContain('name="field-4" value="0" checked');
  expect(text + service.output.join()).not.toMatch(/short-secret|31415926/);
  await owner.post(filled);
  expect(await finish()).toMatchObject({ digest });
});

test('declining on the page reaches the handler', async () => {
  const { link, finish } = await service.ask('ada');
  expect((await (await visit(link)).post({ decline: 'true' })).text).toContain('<h1>Declined</h1>');
  expect(await finish()).toEqual({ action: 'decline' });
});

test('someone signed in as the wrong person can sign in anew', async () => {
  const { link } = await service.ask('ada');
  const { agent, page } = await visit(link, 'eve');
  const anew = new URL(/href="([^"]+)"/.exec(page.text)![1]!, link).href;
  expect((await agent.open(anew, undefined, /client_id=/)).next).toContain('prompt=login');
  expect((await agent.logIn(anew, 'ada')).text).toContain('Connect your account');
});

test('one browser can sign in for two links at once', async () => {
  const agent = createUserAgent(service.origin);
  const links = [(await service.ask('ada', 'First')).link, (await service.ask('ada', 'Second')).link];
  const callbacks = [];
  for (const link of links) callbacks.push((await agent.logIn(link, 'ada', [], /_ask\/callback/)).next!);
  expect((await agent.open(callbacks[0]!)).text).toContain('First');
  expect((await agent.open(callbacks[1]!)).text).toContain('Second');
});

describe('the way back from the issuer', () => {
  const changed = (url: string, name: string, value: string) => {
    const copy = new URL(url);
    copy.searchParams.set(name, value);
    return copy.href;
  };
  const begin = async (alter = (url: string) => url) => {
    const agent = createUserAgent(service.origin);
    const { next } = await agent.step((await service.ask('ada')).link);
    return { agent, callback: (await agent.logIn(alter(next!), 'ada', [], /_ask\/callback/)).next! };
  };
  const refused = { status: 400, text: expect.stringContaining('Sign-in did not finish') };

  test('works only in the browser that set out, and with its state', async () => {
    const { agent, callback } = await begin();
    expect(await createUserAgent(service.origin).open(callback)).toMatchObject(refused);
    expect(
      await agent.open(changed(callback, 'state', `${new URL(callback).searchParams.get('state')}x`)),
    ).toMatchObject(refused);
    expect((await agent.open(callback)).status).toBe(200);
  });

  test.each(['code', 'iss'])('is refused with another %s', async (name) => {
    const { agent, callback } = await begin();
    expect(await agent.open(changed(callback, name, 'other'))).toMatchObject(refused);
  });

  test('is refused if the ID token is from another sign-in, and the log says why', async () => {
    const { agent, callback } = await begin((url) => changed(url, 'nonce', 'other'));
    expect(await agent.open(callback)).toMatchObject(refused);
    expect(service.output.join()).toMatch(/answer was refused: unexpected ID Token .*nonce/);
  });
});
