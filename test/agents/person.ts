import type { Browser, Page } from 'playwright-core';
import type { Trial } from './agent.js';

interface Account {
  readonly sub: string;
  readonly roles: readonly string[];
  readonly tenant?: string;
}

/** Opens a link in a new browser profile, and signs in at the local issuer's page, to which it leads. */
export async function visit({ defer }: Trial, browser: Browser, link: string, account: Account): Promise<Page> {
  const page = await browser.newPage();
  defer(() => page.close());
  page.setDefaultTimeout(90_000);
  await page.goto(link);
  await page.getByLabel('Subject').fill(account.sub);
  if (account.tenant) await page.getByLabel('Tenant').fill(account.tenant);
  // The page ticks the roles of whoever signed in last.
  for (const box of await page.getByRole('checkbox').all())
    await box.setChecked(account.roles.includes(await box.inputValue()));
  await page.getByRole('button', { name: 'Sign in' }).click();
  return page;
}
