import { callbackTicket } from '../user/authorization.js';
import type { HttpResponse, RoutedRequest } from '../../../wire/http.js';
import { serveSignedIn } from '../../../pages/flow.js';
import type { PageRequest } from '../../../pages/page-request.js';
import { finishConsent } from './callback.js';
import { consentPage } from './consent.js';
import { listPage } from './list.js';
import { serveBrowser } from '../../../pages/endpoint.js';
import type { Invocation } from '../../../pipeline/runtime.js';

/** No real name or ticket has any other character or is longer, and dots alone would name another path. */
const plain = (part: string): string => (/^\w[\w.-]{0,127}$/.test(part) ? part : 'unknown');

function serve(asked: PageRequest): Promise<HttpResponse> {
  const { connection, ticket } = asked.request.parameters;
  if (connection === undefined || ticket === undefined) return serveSignedIn(asked, listPage);
  if (ticket === callbackTicket && asked.request.method === 'GET') return finishConsent(asked, connection);
  return serveSignedIn(asked, consentPage(asked, { connection: plain(connection), ticket: plain(ticket) }));
}

/** Serves everything under `/_connections`. */
export function serveConnections(invocation: Invocation, request: RoutedRequest): Promise<HttpResponse> {
  return serveBrowser(invocation, request, serve);
}
