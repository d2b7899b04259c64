import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startService } from '../../support/service.js';
import { createUserAgent } from '../../auth/user-agent.js';
import { removeScratch, scratch, until } from '../../support/scratch.js';
import { accept, questionClient } from '../../support/questions.js';
import { client, providerNames, startProvider } from './providers.js';
import { message, post } from '../../support/mcp.js';

const providers = Object.fromEntries(
  await Promise.all(providerNames.map(async (name) => [name, await startProvider(name)] as const)),
);
const [google, salesforce] = [providers.google!, providers.salesforce!];
const variables = Object.entries(providers).flatMap(([name, { mock }]) => [
  [`GATEHOUSE_CONNECTION_${name.toUpperCase()}_URL`, `${mock.url}/api`],
  [`GATEHOUSE_CONNECTION_${name.toUpperCase()}_SECRET`, JSON.stringify(client)],
]);
const dataDirectory = scratch();
const service = await startService({
  dataDirectory,
  entry: 'test/features/connections/consent-service.ts',
  environment: { ...Object.fromEntries(variables), INSTANCE_HOST: new URL(salesforce.instanceUrl!).host },
});
afterAll(() => Promise.all([service, ...Object.values(providers)].map((one) => one.close())).then(removeScratch));

const trail = () => readFileSync(join(dataDirectory, 'audit.jsonl'), 'utf8');

const hrefIn = (html: string) => /class="button" href="([^"]+)"/.exec(html)![1]!.replaceAll('&#38;', '&');
const titleOf = ({ text }: { text: string }) => /<h1>(.*)<\/h1>/.exec(text)?.[1];
const csrfIn = ({ text }: { text: string }) => /name="csrf" value="([^"]+)"/.exec(text)![1]!;

let people = 0;

/** Someone new, with a signed-in browser and a client. */
async function person({ sub = `person-${++people}`, tenant = 'acme' } = {}) {
  const [token, browser] = [await service.token({ sub, tenant }), createUserAgent(service.origin)];
  const login = await browser.open(`${service.origin}/_connections`);
  await browser.open(login.url, new URLSearchParams({ subject: sub, tenant }));
  const { request } = await service.as({ sub, tenant });
  /** Calls from a client that can take no question. */
  async function call(name: string) {
    const { data, error } = (await service.call(token, `api_${name}`)).envelope;
    return { ...data, ...error, link: /http\S+$/.exec(error?.detail ?? '')?.[0] };
  }
  /** Goes from a link to its provider, and gives the address that leads back. */
  const setOut = async (link: string) =>
    (await fetch(hrefIn((await browser.open(link)).text), { redirect: 'manual' })).headers.get('location')!;
  const consent = async (link: string) => browser.open(await setOut(link));
  const connect = async (name: string) => consent((await call(name)).link);
  return { sub, browser, request, call, setOut, consent, connect };
}

describe.each(providerNames)('a provider like %s', (name) => {
  const provider = providers[name]!;
  const hello = { status: 200, text: `hello from ${name}` };

  test('is connected, outlasts its tokens, and is asked for again once revoked', async () => {
    const { call, connect } = await person();
    expect(titleOf(await connect(name))).toBe('Connected');
    expect(await call(name)).toMatchObject(hello);
    // Notion gave no refresh token. A second refresh shows that the first kept the right one.
    for (let times = 0; times < 2 && name !== 'notion'; times++) {
      provider.expire();
      expect(await call(name)).toMatchObject(hello);
    }
    provider.revoke();
    expect(await call(name)).toMatchObject({ code: 'CONSENT_REQUIRED', detail: expect.stringContaining('no longer') });
    await connect(name);
    expect(await call(name)).toMatchObject(hello);
    for (const secret of [...provider.issued, client.clientSecret])
      expect(service.output.join() + trail()).not.toContain(secret);
  });
});

test("Slack's mock refuses PKCE, which its recipe leaves out and every other provider is sent", async () => {
  const asked = (name: string) => providers[name]!.mock.seen.find(({ url }) => url.startsWith('/auth'))!.url;
  const { browser, call, setOut } = await person();
  for (const name of ['slack', 'google']) await setOut((await call(name)).link);
  expect(['slack', 'google'].map((name) => asked(name).includes('code_challenge='))).toEqual([false, true]);
  const toSlack = hrefIn((await browser.open((await call('slack')).link)).text);
  const back = await fetch(`${toSlack}&code_challenge=abc&code_challenge_method=S256`, { redirect: 'manual' });
  expect(titleOf(await browser.open(back.headers.get('location')!))).toBe('Not connected');
  await until(() => service.output.some((line) => line.includes('pkce_not_allowed')));
});

test('a token response that names another host connects nothing', async () => {
  const { call, connect } = await person();
  const { instanceUrl } = salesforce;
  salesforce.instanceUrl = google.mock.url;
  const page = await connect('salesforce').finally(() => (salesforce.instanceUrl = instanceUrl));
  expect(titleOf(page)).toBe('Not connected');
  expect(await call('salesforce')).toMatchObject({ code: 'CONSENT_REQUIRED' });
});

test('nobody is sent to a connection whose secret is empty, and a machine client is sent nowhere', async () => {
  expect(await (await person()).call('crm')).toMatchObject({ code: 'CONNECTION_NOT_SET_UP' });
  const machine = await service.token({ sub: 'nightly', tenant: 'acme', claims: { client_id: 'nightly' } });
  expect((await service.call(machine, 'api_google')).result.content[0].text).toContain('CONNECTION_REFUSED');
});

describe.each(['2025-11-25', '2026-07-28'] as const)('on %s', (revision) => {
  async function start(name: string) {
    const someone = await person();
    const mcp = await questionClient(someone, revision);
    return { ...someone, round: await mcp.start('tools/call', { name }) };
  }

  test('each consent is asked for before the handler begins, and then its own question', async () => {
    const began = () => service.output.filter((line) => line.includes('copy began')).length;
    const [before, reads] = [began(), google.mock.seen.filter(({ url }) => url === '/api/me').length];
    const { consent, round: first } = await start('api_copy');
    expect(first.questions).toMatchObject([{ params: { mode: 'url', message: expect.stringContaining('Google') } }]);
    await consent(first.questions[0]!.params.url);
    const second = await first.answer([accept()]);
    expect(second.questions).toMatchObject([{ params: { mode: 'url', message: expect.stringContaining('Entra') } }]);
    expect(began()).toBe(before);
    await consent(second.questions[0]!.params.url);
    const { data } = await (await second.answer([accept()])).answer([accept({})]);
    expect(data).toEqual({ read: 'hello from google', written: 'hello from entra' });
    expect(google.mock.seen.filter(({ url }) => url === '/api/me')).toHaveLength(reads + 1);
  });

  test('declining, on the page or in the client, fails the call with a link that still works', async () => {
    const { browser, round, consent } = await start('api_google');
    const { url } = round.questions[0]!.params;
    const declined = await browser.open(url, new URLSearchParams({ csrf: csrfIn(await browser.open(url)) }));
    expect([declined, await browser.open(declined.url)].map(titleOf)).toEqual(['Declined', 'Declined']);
    const { problem } = await round.answer([accept()]);
    expect(problem).toMatchObject({ code: 'CONSENT_REQUIRED' });
    expect(titleOf(await consent(problem.instance))).toBe('Connected');
    const other = await start('api_google');
    expect((await other.round.answer([{ action: 'decline' }])).problem).toMatchObject({ code: 'CONSENT_REQUIRED' });
  });

  test('a call that waits goes on when its page finds the account connected through another link', async () => {
    const { browser, round, connect } = await start('api_google');
    await connect('google');
    expect(titleOf(await browser.open(round.questions[0]!.params.url))).toBe('Connected');
    expect((await round.answer([accept()])).data).toMatchObject({ text: 'hello from google' });
  });
});

test('a task on REST gets the link, and then runs under the same idempotency key and refreshes in the worker', async () => {
  const { request, consent } = await person();
  const send = () => post({ request }, '/send', {}, { 'idempotency-key': 'one' });
  const refused = await send();
  expect(refused.status).toBe(403);
  expect(refused.headers).not.toHaveProperty('www-authenticate');
  await consent(JSON.parse(refused.body).instance);
  google.expire();
  const { headers } = await send();
  let task: any;
  await until(
    async () =>
      (task = JSON.parse((await request({ method: 'GET', url: headers.location! })).body)).status !== 'working',
  );
  expect(task).toMatchObject({ status: 'completed' });
  expect(JSON.stringify(task)).toContain('hello from google');
});

test('a task asks before it goes to the worker, which replays the answer', async () => {
  const someone = await person();
  let round = await (await questionClient(someone, '2025-11-25')).start('tools/call', { name: 'api_later' });
  await someone.consent(round.questions[0]!.params.url);
  round = await round.answer([accept()]);
  await until(async () => round.reply.result ?? void (round = await round.answer([])));
  expect(round.data).toMatchObject({ text: 'hello from google' });
  const correlationId = round.reply.envelope.metadata.correlationId;
  await until(() => service.output.some((line) => line.includes(correlationId) && line.includes('"surface":"worker"')));
});

test('/rpc gets the link', async () => {
  const { error } = await post(await person(), '/rpc', message('api.google', {}));
  expect(error.data.detail).toContain(`${service.origin}/_connections/google/`);
});

describe('the way back from the provider', () => {
  const redeemed = () => google.mock.seen.filter(({ url }) => url === '/token').length;

  test('connects nothing in another person’s browser, or in one that is signed out', async () => {
    const [ann, bob] = [await person(), await person()];
    const { link } = await ann.call('google');
    expect((await bob.browser.open(link)).status).toBe(404);
    const [back, before] = [await ann.setOut(link), redeemed()];
    expect((await bob.browser.open(back)).status).toBe(404);
    expect(titleOf(await createUserAgent(service.origin).open(back))).toBe('Not connected');
    expect(titleOf(await ann.browser.open(back.replace('/google/', '/entra/')))).toBe('Not connected');
    expect((await ann.browser.open(link.replace('/google/', '/entra/'))).status).toBe(404);
    expect(redeemed()).toBe(before);
    for (const { call } of [ann, bob]) expect(await call('google')).toMatchObject({ code: 'CONSENT_REQUIRED' });
  });

  test('redeems a code once, however often it is opened', async () => {
    const { browser, setOut, call } = await person();
    const [back, before] = [await setOut((await call('google')).link), redeemed()];
    const pages = [...(await Promise.all([browser.open(back), browser.open(back)])), await browser.open(back)];
    expect(pages.map(titleOf)).toEqual(['Connected', 'Connected', 'Connected']);
    expect(redeemed()).toBe(before + 1);
  });

  test.each([
    ['error=access_denied', 'You cancelled'],
    ['error=%3Cb%3E', 'did not confirm'],
    ['code=wrong', 'did not confirm'],
  ])('with %s says so, and offers another try', async (query, text) => {
    const { browser, setOut, call } = await person();
    const { link } = await call('google');
    const page = await browser.open((await setOut(link)).replace(/code=[^&]+/, query));
    expect(page.text).toContain(text);
    expect(service.origin + hrefIn(page.text)).toBe(link);
    expect(titleOf(await browser.open(`${link}/`))).toBe('Connect Google');
  });
});

test('a person sees and removes only their own connections', async () => {
  const [ann, bob] = [await person(), await person()];
  await Promise.all([ann.connect('github'), bob.connect('slack')]);
  const url = `${service.origin}/_connections`;
  const page = await ann.browser.open(url);
  expect(page.text).toContain('Allows: repo, gist.');
  expect(page.text).not.toContain('Slack');
  const remove = /name="remove" value="([^"]+)"/.exec(page.text)![1]!;
  await bob.browser.open(url, new URLSearchParams({ csrf: csrfIn(await bob.browser.open(url)), remove }));
  expect((await ann.browser.open(url, new URLSearchParams({ csrf: 'wrong', remove }))).status).toBe(403);
  expect(await ann.call('github')).toMatchObject({ status: 200 });
  const after = await ann.browser.open(url, new URLSearchParams({ csrf: csrfIn(page), remove }));
  expect(after.text).toContain('GitHub was removed. GitHub may still list Desk.');
  expect(await ann.call('github')).toMatchObject({ code: 'CONSENT_REQUIRED' });
});

test('a grant and a link are for one tenant', async () => {
  const atAcme = await person();
  const atGlobex = await person({ sub: atAcme.sub, tenant: 'globex' });
  const { link } = await atAcme.call('google');
  expect((await atGlobex.browser.open(link)).status).toBe(404);
  expect((await atGlobex.browser.open(await atAcme.setOut(link))).status).toBe(404);
  await atAcme.consent(link);
  expect(await atGlobex.call('google')).toMatchObject({ code: 'CONSENT_REQUIRED' });
  expect((await atGlobex.browser.open(`${service.origin}/_connections`)).text).not.toContain('Google');
  const records = trail()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const connects = records.filter(
    ({ api, actor }) => api.operation === 'connection.connect' && actor.user.uid === atAcme.sub,
  );
  expect(connects).toMatchObject([
    { status_code: 'denied', metadata: { tenant_uid: 'globex' } },
    { status_code: 'done', metadata: { tenant_uid: 'acme' }, resources: [{ type: 'connection', uid: 'google' }] },
  ]);
});

test('someone who is switched off gets no further on any of the pages', async () => {
  const { sub, browser, call, setOut } = await person();
  const { link } = await call('google');
  const back = await setOut(link);
  const operator = await service.token({ roles: ['operator'], scopes: ['switches:manage'] });
  const headers = { authorization: `Bearer ${operator}`, 'content-type': 'application/json' };
  await fetch(`${service.origin}/_switches/subject/${sub}`, { method: 'PUT', headers, body: '{"reason":"Left."}' });
  // Each instance hears of a switch in its own time.
  for (const url of [link, `${service.origin}/_connections`])
    await until(async () => (await browser.open(url)).status === 403);
  expect((await browser.open(back)).status).toBe(403);
});
