import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { jest } from '@jest/globals';
import type { Page } from 'playwright-core';
import { launchChromium } from '../../auth/chromium.js';
import { startService } from '../../support/service.js';
import { client } from './providers.js';
import { envelopeIn } from '../../support/mcp.js';
import { officialClient } from '../../support/official-client.js';

// oidc-provider prints a notice for each default that is meant only for development.
for (const level of ['info', 'warn'] as const) jest.spyOn(console, level).mockImplementation(() => undefined);
const { Provider } = await import('oidc-provider');

// The other system: oidc-provider, and on the same port an API that says whose token it was sent.
const server = createServer();
await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
// Under another name, so that the browser treats it as another site.
const origin = `http://localhost:${(server.address() as AddressInfo).port}`;
const [service, browser] = await Promise.all([
  startService({
    entry: 'test/features/connections/consent-service.ts',
    environment: {
      GATEHOUSE_CONNECTION_CRM_URL: `${origin}/api`,
      GATEHOUSE_CONNECTION_CRM_SECRET: JSON.stringify(client),
    },
  }),
  launchChromium(),
]);
afterAll(async () => {
  await Promise.all([service.close(), browser.close()]);
  server.close().closeAllConnections();
});

const tenant = 'acme';
const crm = { lifetime: 3600, refreshes: 0, failures: 0, lastToken: '' };
const provider = new Provider(origin, {
  clients: [
    {
      client_id: client.clientId,
      client_secret: client.clientSecret,
      grant_types: ['authorization_code', 'refresh_token'],
      redirect_uris: [`${service.origin}/_connections/crm/callback`],
    },
  ],
  features: { revocation: { enabled: true } },
  pkce: { required: () => true },
  // A refresh token that is used twice revokes its whole grant.
  rotateRefreshToken: true,
  ttl: { AccessToken: () => crm.lifetime },
});
provider.on('grant.success', ({ oidc }) => void (oidc.params?.grant_type === 'refresh_token' && crm.refreshes++));
provider.on('grant.error', () => void crm.failures++);
const serveProvider = provider.callback();
server.on('request', async (request, response) => {
  // A slow token endpoint gives other instances time to want a refresh too.
  if (request.url === '/token') await sleep(500);
  if (!request.url!.startsWith('/api/')) return serveProvider(request, response);
  crm.lastToken = request.headers.authorization!.slice('Bearer '.length);
  const token = await provider.AccessToken.find(crm.lastToken, { ignoreExpiration: true });
  response.writeHead(token ? 200 : 401).end(token?.accountId);
});

async function withdrawToken() {
  await (await provider.AccessToken.find(crm.lastToken))!.destroy();
}

/** Has the next token last a second, and waits for its end. `call` must use the connection once. */
async function expire(call: () => Promise<unknown>) {
  await withdrawToken();
  crm.lifetime = 1;
  await call();
  crm.lifetime = 3600;
  await sleep(1000);
}

async function revokeGrant() {
  const { grantId } = (await provider.AccessToken.find(crm.lastToken))!;
  await Promise.all([provider.AccessToken.revokeByGrantId(grantId), provider.RefreshToken.revokeByGrantId(grantId)]);
}

async function signIn(link: string, subject: string) {
  const page = await (await browser.newContext()).newPage();
  await page.goto(link);
  await page.getByLabel('Subject').fill(subject);
  await page.getByLabel('Tenant').fill(tenant);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForURL(link);
  return page;
}

const heading = (page: Page) => page.locator('h1').innerText();

async function consent(link: string, subject: string) {
  const page = await signIn(link, subject);
  await page.getByRole('link', { name: 'Continue to Acme <CRM>' }).click();
  await page.locator('[name=login]').fill(`${subject}@crm`);
  await page.locator('[name=password]').fill('any');
  await page.getByRole('button', { name: 'Sign-in' }).click();
  await page.getByRole('button', { name: 'Continue' }).click();
  await page.waitForURL(link);
  expect(await heading(page)).toBe('Connected');
  return page;
}

test.each([
  ['1.x', '2025-11-25'],
  ['2.x', '2026-07-28'],
])(
  'the official %s client on %s: consent, call, expiry, refresh, revocation, consent again',
  async (major, version) => {
    const sub = `ada-${major}`;
    const token = await service.token({ sub, tenant });
    const mcp = await officialClient(major, version, service.url, token, { elicitation: { url: {} } });
    const links: string[] = [];
    mcp.on('elicitation/create', async (params) => {
      if (links.push(params.url) === 1)
        expect(await heading(await signIn(params.url, 'eve'))).toBe('This link has expired, or is for another account');
      await consent(params.url, sub);
      return { action: 'accept' };
    });
    const call = async () => envelopeIn(await mcp.call('api_crm', {}, { timeout: 110_000 }));
    const asAda = { data: { status: 200, text: `${sub}@crm` } };

    expect(await call()).toMatchObject(asAda);
    expect(await call()).toMatchObject(asAda);
    expect((await service.call(await service.token({ sub: 'eve', tenant }), 'api_crm')).envelope).toMatchObject({
      error: { code: 'CONSENT_REQUIRED' },
    });

    await expire(call);
    const before = crm.refreshes;
    expect(await call()).toMatchObject(asAda);
    expect([crm.refreshes - before, links.length]).toEqual([1, 1]);

    await revokeGrant();
    expect(await call()).toMatchObject({ error: { code: 'CONSENT_REQUIRED' } });
    expect(await call()).toMatchObject(asAda);
    expect(links).toHaveLength(2);
  },
);

test('fifty calls at once over several instances refresh once, and removing the connection revokes it', async () => {
  const token = await service.token({ sub: 'grace', tenant });
  const call = async () => (await service.call(token, 'api_crm')).envelope;
  const fifty = async () => (await Promise.all(Array.from({ length: 50 }, call))).map(({ data }) => data?.text);
  const page = await consent((await call()).error.instance, 'grace');
  await page.goBack();
  await page.goForward();
  expect(await heading(page)).toBe('Connected');
  // The first fifty start the instances.
  await fifty();
  expect(service.output.filter((line) => line.includes('"mcp.cold.starts.count":1')).length).toBeGreaterThan(4);

  for (const makeStale of [() => expire(call), withdrawToken]) {
    await makeStale();
    Object.assign(crm, { refreshes: 0, failures: 0 });
    expect(await fifty()).toEqual(Array(50).fill('grace@crm'));
    expect(crm).toMatchObject({ refreshes: 1, failures: 0 });
  }

  await page.getByRole('link', { name: 'See or remove your connections' }).click();
  await page.getByRole('button', { name: 'Remove Acme <CRM>' }).click();
  expect(await page.getByRole('status').innerText()).toBe('Acme <CRM> was removed.');
  await page.reload();
  expect(await page.locator('main').innerText()).toContain('No account is connected.');
  expect(await provider.AccessToken.find(crm.lastToken)).toBeUndefined();
  expect(await call()).toMatchObject({ error: { code: 'CONSENT_REQUIRED' } });
});
