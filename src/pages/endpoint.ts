import type { Invocation } from '../pipeline/runtime.js';
import type { HttpResponse, RoutedRequest } from '../wire/http.js';
import { approvalPage } from '../features/approvals/pages/page.js';
import { reportFailure, serveSignedIn, type Page } from './flow.js';
import { noticePage, notices } from './notices.js';
import { pageRequestOf, serviceNameOf } from './page-request.js';
import { questionPage } from './question/page.js';
import { finishSignIn } from './sign-in.js';

/** Serves the pages that need a sign-in, and the way back from the issuer. */
export async function servePage(
  invocation: Invocation,
  request: RoutedRequest,
  target: 'page' | 'connections',
): Promise<HttpResponse> {
  const { runtime } = invocation;
  const { ticket } = request.parameters;
  const page: Page | undefined =
    ticket === undefined || target === 'connections'
      ? undefined
      : (approvalPage(runtime, request) ?? questionPage(ticket));
  try {
    const asked = await pageRequestOf(invocation, request);
    if (target === 'connections')
      return await (await import('../features/connections/pages/endpoint.js')).serveConnections(asked);
    return await (page ? serveSignedIn(asked, page) : finishSignIn(asked));
  } catch (error) {
    // Anywhere else, trying again is loading the same address.
    const retry = page?.path ?? `?${request.query}`;
    reportFailure(invocation, error);
    return noticePage(serviceNameOf(runtime), notices.failed(retry, request.method === 'POST'));
  }
}
