import { decodeJwt } from 'jose';
import { launchChromium } from '../auth/chromium.js';
import { listen } from '../auth/loopback.js';
import { oauthClient } from '../auth/oauth-client.js';
import { useService } from '../support/service.js';

const service = useService();

test('a person logs in and steps up in Chromium', async () => {
  const browser = await launchChromium();
  const callback = await listen((_, response) => response.end('Signed in.'));
  try {
    const page = await browser.newPage();
    const pages: string[] = [];
    const client = oauthClient('2.x', service.url, 'dynamic registration', {
      redirect: `${callback.origin}/callback`,
      async logIn(url) {
        await page.goto(url);
        pages.push(await page.locator('main').innerText());
        // The second time, the page offers the same subject and roles.
        if (pages.length === 1) {
          await page.getByLabel('Subject').fill('grace');
          await page.getByLabel('operator', { exact: true }).check();
        }
        await page.getByRole('button', { name: 'Sign in' }).click();
        await page.waitForURL(`${callback.origin}/callback?*`);
        return page.url();
      },
    });
    await client.connect();
    expect((await client.call('system_info')).isError).toBeFalsy();
    expect(pages).toEqual([expect.not.stringContaining('system:read'), expect.stringContaining('system:read')]);
    expect(decodeJwt(client.kept.tokens.access_token)).toMatchObject({ sub: 'grace', roles: ['operator'] });
    await client.close();
  } finally {
    await Promise.all([browser.close(), callback.close()]);
  }
});
