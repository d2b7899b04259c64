import type { Invocation } from '../pipeline/runtime.js';
import type { HttpResponse, RoutedRequest } from '../wire/http.js';
import { reportFailure, serveSignedIn, type Page } from './flow.js';
import { noticePage, notices } from './notices.js';
import { pageRequestOf, serviceNameOf, type PageRequest } from './page-request.js';
import { questionPage } from './question/page.js';
import { finishSignIn } from './sign-in.js';
import { serveSignOut, signOutTicket, withSignOut } from './sign-out.js';
import type { PageHooks } from './hooks.js';

/** Serves a browser's request. A failure gives a notice, whose link to try again leads to `retry`. */
export async function serveBrowser(
  invocation: Invocation,
  request: RoutedRequest,
  serve: (asked: PageRequest) => Promise<HttpResponse>,
  retry = `?${request.query}`,
): Promise<HttpResponse> {
  function fail(error: unknown): HttpResponse {
    reportFailure(invocation, error);
    return noticePage(serviceNameOf(invocation.runtime), notices.failed(retry, request.method === 'POST'));
  }
  try {
    const asked = await pageRequestOf(invocation, request);
    return await withSignOut(asked, await serve(asked).catch(fail));
  } catch (error) {
    return fail(error);
  }
}

async function addedPage({ runtime }: Invocation, request: RoutedRequest): Promise<Page | undefined> {
  const hooks: readonly PageHooks[] = runtime.catalog.hooks;
  const pages = await Promise.all(hooks.map(async ({ page }) => page?.(request)));
  return pages.find((page) => page !== undefined);
}

/** Serves the page that a ticket names, and the way back from the issuer. */
export async function servePage(invocation: Invocation, request: RoutedRequest): Promise<HttpResponse> {
  const { ticket } = request.parameters;
  if (ticket === undefined) return serveBrowser(invocation, request, finishSignIn);
  if (ticket === signOutTicket) return serveBrowser(invocation, request, serveSignOut);
  const page = (await addedPage(invocation, request)) ?? questionPage(ticket);
  return serveBrowser(invocation, request, (asked) => serveSignedIn(asked, page), page.path);
}
