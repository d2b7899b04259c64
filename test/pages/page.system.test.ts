import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { launchChromium } from '../auth/chromium.js';
import { listen } from '../auth/loopback.js';
import { startPageService, type PageService } from './page-client.js';

let service: PageService;
let browser: Browser;
beforeAll(async () => ([service, browser] = await Promise.all([startPageService(), launchChromium()])));
afterAll(() => Promise.all([service.close(), browser.close()]));

const secret = 'sk-test-0123456789abcdefghij';

/** A phone on which `subject` follows the link and signs in. */
async function visit(link: string, subject: string) {
  const context = await browser.newContext({
    viewport: { width: 360, height: 780 },
    deviceScaleFactor: 2,
    isMobile: true,
  });
  const page = await context.newPage();
  const complaints: string[] = [];
  page.on('console', (message) => complaints.push(message.text()));
  await page.goto(link);
  await page.getByLabel('Subject').fill(subject);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForURL(link);
  const send = async (key: string) => {
    await page.getByLabel('API key').fill(key);
    await page.getByLabel('Region').selectOption('Europe');
    await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Send' }).click()]);
    return page.locator('h1').innerText();
  };
  return { page, complaints, send };
}

test('the owner completes the page; another user, a forged post and a second use are refused; the secret leaves no trace', async () => {
  const vendor = `<script>document.title='run'</script> ${'Long'.repeat(12)}`;
  const { link, finish } = await service.ask('ada', vendor);

  const stranger = await visit(link, 'eve');
  expect(await stranger.page.locator('h1').innerText()).toBe('This link has expired, or is for another account');
  expect(await stranger.page.content()).not.toMatch(/Connect your account|<input/);

  const [owner, second] = [await visit(link, 'ada'), await visit(link, 'ada')];
  expect(await owner.page.locator('main').innerText()).toContain(`Enter your key for ${vendor}.`);
  expect(await owner.page.getByLabel('API key').getAttribute('type')).toBe('password');
  expect(await owner.page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  expect((await owner.page.getByRole('button', { name: 'Send' }).boundingBox())!.height).toBeGreaterThanOrEqual(44);
  expect(owner.complaints.filter((text) => text.includes('Content Security Policy'))).toEqual([]);
  const folder = process.env.GATEHOUSE_SCREENSHOTS;
  if (folder) await owner.page.screenshot({ path: join(folder, 'page.png'), fullPage: true });

  // Another port of the same host gets the cookie sent along, and this forger even knows the token.
  const csrf = await owner.page.locator('[name=csrf]').inputValue();
  const fields = Object.entries({ csrf, 'field-0': 'a-forged-key-of-enough-length', 'field-2': '0' });
  const form = `<form method="post" action="${link}">${fields.map(([name, value]) => `<input name="${name}" value="${value}">`).join('')}<button>Go</button></form>`;
  const forger = await listen((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(form));
  const tab = await owner.page.context().newPage();
  await tab.goto(forger.origin);
  const [forged] = await Promise.all([tab.waitForResponse(link), tab.getByRole('button').click()]).finally(
    forger.close,
  );
  expect(forged.status()).toBe(403);

  expect(await owner.send('too-short')).toBe('Connect your account');
  expect(await owner.page.getByLabel('API key').inputValue()).toBe('');
  if (folder) await owner.page.screenshot({ path: join(folder, 'page-refused.png'), fullPage: true });
  const before = await service.items();
  expect(await owner.send(secret)).toBe('Sent');
  expect(await second.send('a-second-key-of-enough-length')).toBe('Already answered');

  // Whatever its format, the ciphertext is the longest opaque text that the answer added.
  const added = (await service.items()).match(/[\w+/.-]{60,}/g)!.filter((text) => !before.includes(text));
  const ciphertext = added.sort((a, b) => b.length - a.length)[0]!;
  expect(ciphertext.length).toBeGreaterThan(secret.length * 2);

  const digest = createHash('sha256').update(secret).digest('hex');
  expect(await finish()).toEqual({ action: 'accept', digest, region: 'Europe', remember: true, uses: [] });
  expect(await service.items()).not.toContain(ciphertext);
  for (const record of [
    service.messages,
    service.output,
    service.traces,
    service.tableRequests.map(({ body }) => body),
  ]) {
    expect(record.length).toBeGreaterThan(0);
    expect(record.join('\n')).not.toContain(secret);
  }
  const decoded = ciphertext.split('.').map((part) => Buffer.from(part, 'base64').toString('latin1'));
  expect(decoded.join()).not.toContain(secret);
});
