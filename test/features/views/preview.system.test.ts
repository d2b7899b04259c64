import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser, BrowserContextOptions, FrameLocator, Page } from 'playwright-core';
import { startLocal, type LocalService } from '../../../src/dev/local/service.js';
import { launchChromium } from '../../auth/chromium.js';
import { listen } from '../../auth/loopback.js';
import { entrySource, project } from '../../dev/bundle/project.js';

let browser: Browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser.close());

async function open(service: LocalService, options: BrowserContextOptions = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(60_000);
  const errors: string[] = [];
  page.on('pageerror', ({ message }) => errors.push(message));
  await page.goto(`${service.origin}/_local/preview`);
  return { page, errors, view: page.frameLocator('iframe').frameLocator('iframe') };
}

async function call(page: Page, tool: string, input: object = {}) {
  await page.getByLabel('Tool').selectOption(tool);
  for (const [name, value] of Object.entries(input))
    await page
      .locator('#call')
      .getByLabel(new RegExp(`^${name}`))
      .fill(String(value));
  await page.getByRole('button', { name: 'Call' }).click();
}

/** Waits until the host has made the frame as high as the view. */
async function fitted(page: Page, view: FrameLocator) {
  const { height } = (await view.locator('body').boundingBox())!;
  await page.waitForFunction(`Math.abs(document.querySelector('iframe').clientHeight - ${height}) <= 1`);
}

async function screenshot(page: Page, name: string) {
  const folder = process.env.GATEHOUSE_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

describe("the example's refunds table", () => {
  const markup = `<img src=x onerror="document.title='run'"><b>${'Broken'.repeat(8)}</b>`;
  let service: LocalService;

  beforeAll(async () => {
    service = await startLocal({ entry: 'docs/example/handler.ts', port: 0, dataDirectory: await project() });
    const { page } = await open(service);
    for (const refund of [
      { order: 'A-9', cents: 4500, reason: 'Arrived late' },
      { order: 'A-10', cents: 999, reason: markup },
      { order: 'A-1042', cents: 8000, reason: '' },
    ]) {
      await call(page, 'refunds_request', refund);
      await page.getByRole('dialog').getByText(`for order ${refund.order}?`).first().waitFor();
      await page.getByRole('checkbox', { name: 'sure' }).check();
      await screenshot(page, 'question');
      await page.getByRole('button', { name: 'Accept' }).click();
      await page.locator('#result').getByText(`"order": "${refund.order}"`).waitFor();
    }
    await page.close();
  });
  afterAll(() => service.close());

  test('shows a result with markup as text, sorts it, and pays from a button', async () => {
    const { page, view, errors } = await open(service);
    await call(page, 'refunds_list');
    await view.getByText('A-1042').waitFor();
    const amounts = () => view.locator('td:nth-child(2)').allInnerTexts();
    expect(await amounts()).toEqual(['€45.00', '€9.99', '€80.00']);
    expect(await view.locator('small').nth(1).innerText()).toBe(markup);
    expect(await view.locator('img, b').count()).toBe(0);

    await view.getByRole('button', { name: 'Amount' }).click();
    expect(await amounts()).toEqual(['€9.99', '€45.00', '€80.00']);
    await view.getByRole('button', { name: 'Amount' }).click();
    expect(await amounts()).toEqual(['€80.00', '€45.00', '€9.99']);

    await view.getByRole('button', { name: 'Pay A-9' }).click();
    await view.getByText('The refund for order A-9 is paid.').waitFor();
    await fitted(page, view);
    await screenshot(page, 'desktop');
    await call(page, 'refunds_pay', { order: 'A-9' });
    await page.locator('#failure').getByText('is already paid').waitFor();
    expect(errors).toEqual([]);
  });

  test("fits a phone, and follows the host's theme", async () => {
    const phone = { viewport: { width: 360, height: 780 }, deviceScaleFactor: 2, isMobile: true };
    const { page, view } = await open(service, { ...phone, colorScheme: 'dark' });
    await call(page, 'refunds_list');
    const pay = view.getByRole('button', { name: 'Pay A-1042' });
    await pay.click({ trial: true });
    const root = view.locator(':root');
    const colour = () => root.evaluate((html: any) => html.ownerDocument.defaultView.getComputedStyle(html).color);
    expect(await root.evaluate((html: any) => html.scrollWidth - html.clientWidth)).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    expect((await pay.boundingBox())!.height).toBeGreaterThanOrEqual(44);
    expect(await colour()).toBe('rgb(255, 255, 255)');
    await fitted(page, view);
    await page.locator('#view').scrollIntoViewIfNeeded();
    await screenshot(page, 'phone-dark');
    await page.getByLabel('Dark').uncheck();
    await view.locator('[data-theme=light]').waitFor();
    expect(await colour()).toBe('rgb(0, 0, 0)');
    await screenshot(page, 'phone-light');
  });

  test('pays a large refund from its button once a lead approves, however long that takes', async () => {
    const { page, view, errors } = await open(service);
    await page.clock.install();
    for (const order of ['A-2000', 'A-2001']) {
      await call(page, 'refunds_request', { order, cents: 120_000 });
      await page.getByRole('checkbox', { name: 'sure' }).check();
      await page.getByRole('button', { name: 'Accept' }).click();
      await page.locator('#result').getByText(`"order": "${order}"`).waitFor();
    }
    await call(page, 'refunds_list');
    const tenant = await page.getByLabel('Tenant').inputValue();
    const token = await service.token({
      sub: 'lena',
      roles: ['finance-lead'],
      scopes: ['approvals:decide'],
      tenant,
    });
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };

    async function payAndDecide(order: string, action: string) {
      await view.getByRole('button', { name: `Pay ${order}` }).click();
      await view.getByText('waits for a finance lead').waitFor();
      let items: { id: string }[] = [];
      while (items.length === 0)
        ({ items } = (await (await fetch(`${service.origin}/_approvals`, { headers })).json()) as any);
      const link = page.getByRole('link', { name: 'Open approvals' });
      expect(await link.getAttribute('href')).toBe('/_ask/approvals');
      await page.clock.fastForward('10:00');
      const decision = { method: 'POST', headers, body: JSON.stringify({ action }) };
      expect((await fetch(`${service.origin}/_approvals/${items[0]!.id}`, decision)).status).toBe(200);
    }

    await payAndDecide('A-2001', 'reject');
    await view.getByText(/rejected the refund/).waitFor();
    await payAndDecide('A-2000', 'approve');
    await view.getByText('The refund for order A-2000 is paid.').waitFor();
    expect(errors).toEqual([]);
  });

  test('does not take a pending call for a payment, but waits for it', async () => {
    const { page, view } = await open(service);
    await call(page, 'refunds_request', { order: 'A-3000', cents: 500 });
    await page.getByRole('checkbox', { name: 'sure' }).check();
    await page.getByRole('button', { name: 'Accept' }).click();
    await page.locator('#result').getByText('"order": "A-3000"').waitFor();
    await call(page, 'refunds_list');
    // The preview follows tasks, so this stands in for a host that does not.
    const result = { content: [], structuredContent: { pendingCall: { id: 'gone', status: 'working' } } };
    await page.route('**/request', (route) =>
      route.request().postData()?.includes('refunds_pay') ? route.fulfill({ json: { result } }) : route.continue(),
    );
    await view.getByRole('button', { name: 'Pay A-3000' }).click();
    await view.getByText('You have no call with this id.').waitFor();
  });

  test('cancels a question on Escape, and from its Cancel button', async () => {
    const { page } = await open(service);
    const dialog = page.getByRole('dialog');
    for (const leave of [() => dialog.press('Escape'), () => dialog.getByRole('button', { name: 'Cancel' }).click()]) {
      await call(page, 'refunds_request', { order: 'A-4000', cents: 500 });
      const [sent] = await Promise.all([page.waitForRequest('**/answer'), leave()]);
      expect(sent.postDataJSON().answer).toEqual({ action: 'cancel' });
      await page.locator('#failure').getByText('The user did not confirm.').waitFor();
    }
    await page.close();
  });

  test('clears the view when the caller changes, and remembers the caller and tool', async () => {
    const { page, view } = await open(service);
    await call(page, 'refunds_list');
    await view.getByText('A-1042').waitFor();
    await page.getByLabel('Tenant').fill('globex');
    await page.getByLabel('Tenant').blur();
    await page.locator('iframe').waitFor({ state: 'detached' });
    expect(await page.locator('#result').isVisible()).toBe(false);
    await page.getByLabel('Tool').selectOption('refunds_pay');
    await page.reload();
    await page.locator('#description').getByText('Pays the refund').waitFor();
    expect(await page.getByLabel('Tenant').inputValue()).toBe('globex');
    await page.close();
  });

  test('is not listed for a caller without the role', async () => {
    const { page } = await open(service);
    await page.getByLabel('Tool').selectOption('refunds_list');
    await page.getByLabel('Roles').fill('');
    await page.getByLabel('Roles').blur();
    await page.getByText('This caller is shown no tools.').waitFor();
    expect(await page.locator('#tool option').count()).toBe(0);
  });
});

describe('an app that is being edited', () => {
  const reached: string[] = [];
  const mock = (name: string) =>
    listen(
      (_, response) => (reached.push(name), response.writeHead(200, { 'access-control-allow-origin': '*' }).end()),
    );
  let declared: Awaited<ReturnType<typeof mock>>, undeclared: typeof declared;
  let folder: string, service: LocalService;
  const sdk = JSON.stringify(join(process.cwd(), 'node_modules/@modelcontextprotocol/ext-apps/dist/src/app.js'));
  const script = (word: string) => `import { App } from ${sdk};
    const app = new App({ name: 'test', version: '1' });
    const tried = (work: Promise<unknown>) => work.then(() => 'yes', () => 'no');
    app.ontoolresult = async ({ structuredContent, _meta }) => {
      const tries = [fetch('${declared.origin}'), fetch('${undeclared.origin}'), app.callServerTool({ name: 'notes_own' }), app.callServerTool({ name: 'notes_models' })];
      show(['${word}', structuredContent.id, _meta.note, ...(await Promise.all(tries.map(tried)))]);
    };
    await app.connect();`;
  const throwing = `import { App } from ${sdk};
    const app = new App({ name: 'test', version: '1' });
    document.querySelector('button').onclick = () => { throw new TypeError('on a <b>click</b>'); };
    app.ontoolresult = () => { throw new Error('in the handler'); };
    await app.connect();
    throw new RangeError('at load');`;
  const properties = {
    text: { type: 'string', title: '<i>Text</i>' },
    count: { type: 'integer', minimum: 1 },
    size: { enum: ['small', 'large'] },
    tags: { type: 'array', items: { enum: ['a', 'b'] } },
    urgent: { type: 'boolean' },
    where: { type: 'object' },
  };
  const operations = {
    broken: `view: defineView({ name: 'broken', file: 'broken.html' }), run: () => ({})`,
    echo: `input: ${JSON.stringify({ type: 'object', properties })}, run: (input) => input`,
    key: `asks: { key: { page: { title: 'Key', fields: { type: 'object', properties: { key: { type: 'string' } } } } } }, run: (_, { ask }) => ask.url('key', { message: 'Your key?' })`,
    slow: `task: 'required', run: async (_, context) => { context.progress(1, 2, '<b>Half</b> done'); await context.step('wait', () => new Promise((done) => context.signal.addEventListener('abort', () => done(null)))); return {}; }`,
    show: `view, run: () => content([], { id: crypto.randomUUID() }, { _meta: { note: 'private' } })`,
    own: `visibility: ['app'], run: () => ({})`,
    models: `visibility: ['model'], run: () => ({})`,
  };

  beforeAll(async () => {
    [declared, undeclared] = [await mock('declared'), await mock('undeclared')];
    const preamble = `import { content, defineView } from 'gatehouse-mcp';
    const view = defineView({ name: 'v', file: 'v.html', csp: { connectDomains: ['${declared.origin}'] } });`;
    folder = await project({
      'broken.html': '<button>Throw</button>\n<script type="module" src="broken.ts"></script>',
      'broken.ts': throwing,
      'handler.ts': entrySource(operations, preamble),
      'v.html': '<script defer src="old.js"></script><script type="module" src="v.ts"></script>',
      'old.js': 'function show(words) { document.body.textContent = words.join(" "); }',
      'v.ts': script('first'),
    });
    service = await startLocal({
      entry: join(folder, 'handler.ts'),
      port: 0,
      dataDirectory: await project(),
      watch: true,
    });
  });
  afterAll(() => Promise.all([service.close(), declared.close(), undeclared.close()]));

  test('shows what a view throws at load, in its result handler and on a click, with the place in its source', async () => {
    const { page, view } = await open(service);
    await call(page, 'notes_broken');
    await view.getByRole('button').click();
    const faults = page.locator('#faults li');
    await faults.filter({ hasText: '\nat ' }).nth(2).waitFor();
    expect((await faults.allInnerTexts()).map((text) => text.replace(/\nat .*\/|\nat /, ' @ ')).sort()).toEqual([
      expect.stringMatching(/^Error: in the handler @ broken.ts:4:\d+$/),
      expect.stringMatching(/^RangeError: at load @ broken.ts:6:\d+$/),
      expect.stringMatching(/^TypeError: on a <b>click<\/b> @ broken.ts:3:\d+$/),
    ]);
    await screenshot(page, 'faults');
    await page.close();
  });

  test('makes fields from the schema, takes JSON too, and words a failure', async () => {
    const { page } = await open(service);
    await page.getByLabel('Tool').selectOption('notes_echo');
    await page.getByLabel('size').selectOption('large');
    await call(page, 'notes_echo', { '<i>Text</i>': '12', count: 3, where: '{"x":1}' });
    const { structuredContent } = JSON.parse(await page.locator('#result').getByText('large').innerText());
    expect(structuredContent).toEqual({ text: '12', count: 3, size: 'large', where: { x: 1 } });
    await screenshot(page, 'fields');
    await page.locator('#call').getByLabel('Write JSON').check();
    await page.getByLabel('Arguments').waitFor();
    expect(JSON.parse(await page.getByLabel('Arguments').inputValue())).toEqual(structuredContent);
    await call(page, 'notes_echo', { Arguments: '{"count":0}' });
    expect(await page.locator('#failure').getByText('count').innerText()).toMatch(/^#?\/count: .*1/m);
    await page.close();
  });

  test('lists seven tasks at once, each with its progress and a Cancel that ends it', async () => {
    const { page } = await open(service);
    const lines = page.locator('#pending li');
    for (let started = 0; started < 7; started++) {
      await call(page, 'notes_slow');
      await lines.nth(started).waitFor();
    }
    await lines.getByText('notes_slow, as developer: <b>Half</b> done').first().waitFor();
    await screenshot(page, 'tasks');
    await lines
      .getByRole('button', { name: 'Cancel' })
      .evaluateAll((buttons: any[]) => buttons.forEach((button) => button.click()));
    await lines.first().waitFor({ state: 'detached' });
    expect(await page.getByRole('status').innerText()).toBe('The task was cancelled.');
    await page.close();
  });

  test("lists a call that waits for a question's page, with its link and a Cancel", async () => {
    const { page } = await open(service);
    await call(page, 'notes_key');
    const link = await page.getByRole('dialog').getByRole('link').getAttribute('href');
    await page.getByRole('button', { name: 'Accept' }).click();
    expect(await page.getByRole('link', { name: 'Open the question' }).getAttribute('href')).toBe(link);
    await page.locator('#pending').getByRole('button', { name: 'Cancel' }).click();
    await page
      .locator('#failure')
      .getByText(/cancelled/i)
      .waitFor();
    await page.close();
  });

  test('enforces CSP and visibility, shows a failed rebuild, and then the mended view without calling the tool again', async () => {
    const { page, view } = await open(service);
    await call(page, 'notes_show');
    const first = await view.getByText(/^first /).innerText();
    expect(first).toMatch(/^first \S{36} private yes no yes no$/);
    expect(reached).toEqual(['declared']);
    expect(await view.locator('body').evaluate(() => (globalThis as any).origin)).not.toBe(service.origin);
    await writeFile(join(folder, 'v.ts'), 'const <b>;');
    expect(await page.getByRole('alert').innerText()).toMatch(/^The rebuild failed.*v\.ts:1:.*const <b>;/s);
    await writeFile(join(folder, 'v.ts'), script('second'));
    expect(await view.getByText(/^second /).innerText()).toBe(first.replace('first', 'second'));
    expect(await page.getByRole('alert').count()).toBe(0);

    // The page's routes can call as anyone, so they take a request from no other origin, not even the sandbox's.
    const statusFrom = async (origin?: string) =>
      (await fetch(`${service.origin}/_local/preview/state`, { method: 'POST', headers: origin ? { origin } : {} }))
        .status;
    const origins = [service.origin, service.origin.replace('127.0.0.1', 'localhost'), undeclared.origin, undefined];
    expect(await Promise.all(origins.map(statusFrom))).toEqual([200, 403, 403, 403]);
  });
});
