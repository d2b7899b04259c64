import { paths } from '../catalog/catalog.js';
import type { HttpResponse } from '../wire/http.js';
import { markup, redirect, withCookie, withFooter } from './html.js';
import { accountOf, noticePage, notices } from './notices.js';
import type { PageRequest } from './page-request.js';
import { endSession } from './session.js';

/** Takes the place of a question's ticket, and so needs no route. */
export const signOutTicket = 'sign-out';

const path = `${paths.page}/${signOutTicket}`;

const button = markup`<form method="post" action="${path}"><button class="quiet">Sign out</button></form>`;

/** A page with the button that signs out, if this browser is signed in. */
export async function withSignOut({ cookies }: PageRequest, response: HttpResponse): Promise<HttpResponse> {
  return (await cookies.session()) ? withFooter(response, button) : response;
}

/** Signs a browser out. It does not ask the gate, as someone who is turned away must still be able to leave. */
export async function serveSignOut(asked: PageRequest): Promise<HttpResponse> {
  const { request, service, client, cookies } = asked;
  if (request.method === 'POST') {
    if (request.headers.get('origin') !== client.origin) return noticePage(service, notices.forged(path));
    return withCookie(await endSession(asked), redirect(client.origin + path));
  }
  const session = await cookies.session();
  if (session) {
    const text = `You are signed in as ${accountOf(session)}.`;
    return noticePage(service, { status: 200, title: 'Still signed in', text, next: 'Sign out before you leave.' });
  }
  return noticePage(service, {
    status: 200,
    title: 'Signed out',
    text: `You are signed out of ${service} in this browser.`,
    next: 'On a shared computer, also sign out of the service that you signed in with, which may still remember you.',
  });
}
