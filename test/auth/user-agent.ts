/** The token in a page's form, or '' if it has no form. */
export const csrfIn = (html: string) => /name="csrf" value="([^"]+)"/.exec(html)?.[1] ?? '';

/** A browser without a screen: it keeps cookies, follows redirects on one origin and posts forms. */
export function createUserAgent(origin: string) {
  const jar = new Map<string, { value: string; path: string }>();
  const cookiesFor = (url: string) =>
    [...jar]
      .filter(([, { path }]) => new URL(url).pathname.startsWith(path))
      .map(([name, { value }]) => `${name}=${value}`)
      .join('; ');

  async function step(url: string, form?: URLSearchParams, headers: Record<string, string> = { origin }) {
    const response = await fetch(url, {
      redirect: 'manual',
      method: form ? 'POST' : 'GET',
      body: form,
      headers: { accept: 'text/html', cookie: cookiesFor(url), ...(form && headers) },
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)!;
      if (value) jar.set(name!, { value, path: /path=([^;]+)/i.exec(line)?.[1] ?? '/' });
      else jar.delete(name!);
    }
    const location = response.headers.get('location');
    const next = location === null ? undefined : new URL(location, url).href;
    return { url, next, status: response.status, headers: response.headers, text: await response.text() };
  }

  /** Stops at a page, or at a redirect that leaves the origin or that `stopAt` matches, which is then in `next`. */
  async function open(url: string, form?: URLSearchParams, stopAt?: RegExp) {
    let page = await step(url, form);
    while (page.next?.startsWith(`${origin}/`) && !stopAt?.test(page.next)) page = await step(page.next);
    return page;
  }

  /** Opens a URL that leads to the development login page, and signs in there. */
  async function logIn(url: string, subject: string, roles: string[] = [], stopAt?: RegExp) {
    const login = await open(url);
    if (!login.text.includes('name="subject"')) throw new Error(`No login page: ${login.next ?? login.text}`);
    return open(
      login.url,
      new URLSearchParams([['subject', subject], ...roles.map((role): [string, string] => ['role', role])]),
      stopAt,
    );
  }

  return { jar, step, open, logIn };
}
