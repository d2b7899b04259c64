import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import type { Browser, BrowserContext, Page } from 'playwright-core';
import { launchChromium, press, shows } from '../auth/chromium.js';
import { program } from '../dev/cli/command.js';
import { until } from '../support/scratch.js';
import { startPageService, type PageService } from './page-client.js';

let service: PageService;
let browser: Browser;
let phone: BrowserContext;
beforeAll(async () => {
  [service, browser] = await Promise.all([startPageService({ freshInstances: false }), launchChromium()]);
});
afterAll(() => Promise.all([service.close(), browser.close()]));
beforeEach(async () => (phone = await browser.newContext({ viewport: { width: 360, height: 780 }, isMobile: true })));
afterEach(() => phone.close());

const key = 'sk-test-0123456789abcdefghij';
const digest = createHash('sha256').update(key).digest('hex');
const form = 'Connect your account';
const login = 'Sign in to Vault';

async function tab(url: string) {
  const page = await phone.newPage();
  await page.goto(url);
  return page;
}

async function signIn(page: Page, subject = 'ada') {
  await page.getByLabel('Subject').fill(subject);
  await press(page, 'Sign in');
  return page;
}

async function fill(page: Page, text = key) {
  await page.getByLabel('API key').fill(text);
  await page.getByLabel('Region').selectOption('Europe');
}

async function atForm() {
  const call = await service.ask('ada');
  return { ...call, page: await signIn(await tab(call.link)) };
}

/** The first click of a double click: the server does all its work, and the browser never shows the answer. */
const firstClick = (page: Page, body: string) =>
  page.context().request.post(page.url(), {
    headers: { origin: service.origin, 'content-type': 'application/x-www-form-urlencoded' },
    data: body,
  });
const formBody = (page: Page) =>
  page.evaluate<string>('new URLSearchParams(new FormData(document.forms[0])).toString()');

describe.each([
  ['Send', 'Sent', { digest }],
  ['Decline', 'Declined', { action: 'decline' }],
])('%s', (button, outcome, result) => {
  test('Reload and Back give the outcome, also after the call has ended', async () => {
    const { page, finish } = await atForm();
    await fill(page);
    await press(page, button);
    const text = await shows(page, outcome);
    await page.reload();
    expect(await shows(page, outcome)).toBe(text);
    await page.goBack();
    await shows(page, outcome);
    expect(await finish()).toMatchObject(result);
    await page.reload();
    await shows(page, outcome);
  });

  test('a double click gives the outcome', async () => {
    const { page, finish } = await atForm();
    await fill(page);
    await firstClick(page, (await formBody(page)) + (button === 'Decline' ? '&decline=true' : ''));
    expect(await finish()).toMatchObject(result);
    await press(page, button);
    await shows(page, outcome);
  });

  test('in a second tab, it tells that the question was answered, and how', async () => {
    const { page, link, finish } = await atForm();
    const second = await tab(link);
    await fill(page);
    await press(page, 'Send');
    await fill(second, 'another-key-of-enough-length');
    await press(second, button);
    expect(await shows(second, 'Already answered')).toMatch(/Your answer reached Vault .* was not used/);
    expect(await finish()).toMatchObject({ digest });
  });
});

test('a link that is opened twice before signing in gives a working form in both tabs', async () => {
  const { link } = await service.ask('ada');
  const [first, second] = [await tab(link), await tab(link)];
  await shows(first, login);
  for (const page of [first, second]) await shows(await signIn(page), form);
  await press(first, 'Decline');
  await shows(first, 'Declined');
});

test('a double click on Sign in gives the form, and so does Back from there', async () => {
  const page = await tab((await service.ask('ada')).link);
  await page.getByLabel('Subject').fill('ada');
  await firstClick(page, await formBody(page));
  await press(page, 'Sign in');
  await shows(page, form);
  await page.goBack();
  await shows(page, form);
});

test('another account is named, and can be switched', async () => {
  const page = await signIn(await tab((await service.ask('ada')).link), 'eve');
  expect(await shows(page, 'This link has expired, or is for another account')).toContain('signed in as eve');
  await press(page, 'Switch account');
  await shows(await signIn(page), form);
});

test('Deny at the issuer says so, and leads to another try', async () => {
  const page = await tab((await service.ask('ada')).link);
  await press(page, 'Deny');
  expect(await shows(page, 'Sign-in cancelled')).not.toContain('cookie');
  await press(page, 'Try again');
  await shows(await signIn(page), form);
});

test('the form has focus, limits and a deadline; a refusal names one rule; Back then gives the outcome', async () => {
  const { page, finish } = await atForm();
  expect(await shows(page, form)).toMatch(/Answer within 5\d minutes \(by .* UTC\)[^]*At least 20 characters/);
  await page.waitForSelector('#field-0:focus');
  await fill(page, 'short');
  await press(page, 'Send');
  await shows(page, form);
  expect(await page.locator('.field .error').allInnerTexts()).toEqual(['Enter at least 20 characters.']);
  await page.getByLabel('API key').fill(`  ${key} `);
  await press(page, 'Send');
  expect(await shows(page, 'Sent')).toContain('The call has not finished yet');
  await page.goBack();
  await shows(page, 'Sent');
  expect(await finish()).toMatchObject({ digest, region: 'Europe' });
});

test('once the client has gone and the call has lapsed, the page says so, with or without an answer', async () => {
  const { page, link } = await atForm();
  await fill(page);
  await press(page, 'Send');
  await service.lapse(link);
  await page.reload();
  expect(await shows(page, 'Sent')).toContain('ran out of time');

  const unanswered = (await service.ask('ada')).link;
  await page.goto(unanswered);
  await service.lapse(unanswered);
  await fill(page);
  await press(page, 'Send');
  expect(await shows(page, 'Time ran out')).toContain('was not used');
});

test('a form whose sign-in has ended is not sent, and links back', async () => {
  const { page } = await atForm();
  await phone.clearCookies();
  await press(page, 'Decline');
  await shows(page, 'Not sent');
  await press(page, 'Sign in again');
  await shows(await signIn(page), form);
});

test.each([
  ['a final slash', (link: string) => `${link}/`],
  ['localhost', (link: string) => link.replace('127.0.0.1', 'localhost')],
])('a link with %s gives the form', async (_, change) => {
  await shows(await signIn(await tab(change((await service.ask('ada')).link))), form);
});

test('the root says what the service is, with no sign-in', async () => {
  expect(await shows(await tab(service.origin), 'Vault')).toContain(service.url);
});

test('Ctrl-C in gatehouse call cancels the question, and its page says so', async () => {
  const { port } = new URL(service.origin);
  const args = ['call', 'keys_connect', '{"vendor":"Acme"}', '--sub', 'ada', '--port', port];
  const command = spawn(process.execPath, [...program, ...args]);
  let output = '';
  for (const stream of [command.stdout, command.stderr]) stream.on('data', (chunk) => (output += chunk));
  try {
    const page = await signIn(await tab(await until(() => /Open (\S+)\n/.exec(output)?.[1])));
    command.kill('SIGINT');
    expect(await once(command, 'close')).toEqual([130, null]);
    expect(output).toContain('"action": "cancel"');
    await fill(page);
    await press(page, 'Send');
    expect(await shows(page, 'This question is closed')).toContain('was not used');
  } finally {
    command.kill('SIGKILL');
  }
});
