import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Page } from 'playwright-core';

/** The Chromium on PATH, kept off the network. */
export function launchChromium() {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((directory) => join(directory, 'chromium'));
  const executablePath = candidates.find((file) => existsSync(file));
  if (!executablePath) throw new Error('This test needs chromium on PATH.');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--no-proxy-server',
      '--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

export const press = (page: Page, name: string) =>
  Promise.all([
    page.waitForEvent('load'),
    page.getByRole('button', { name }).or(page.getByRole('link', { name })).click(),
  ]);

/** Checks the page's heading and that it fits the phone, and gives its text. */
export async function shows(page: Page, heading: string) {
  expect(await page.locator('h1').innerText()).toBe(heading);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  const folder = process.env.GATEHOUSE_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${heading}.png`), fullPage: true });
  return page.locator('main').innerText();
}
