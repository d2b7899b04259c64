import type { ConnectionRequest } from '../../core/definitions/connection.js';

/**
 * A connection's arguments as they are now. The request is sent later, and a loop may change one URL, form or set of
 * headers between its calls, as the global `fetch` allows.
 */
export function copyRequest(path: string | URL, request: ConnectionRequest = {}): [string, ConnectionRequest] {
  const { headers, body } = request;
  // `Request` reads every kind of body, and gives a form its content type.
  const copy = new Request('http://localhost', { method: 'POST', headers, body, duplex: 'half' });
  return [String(path), { ...request, headers: copy.headers, body: copy.body }];
}
