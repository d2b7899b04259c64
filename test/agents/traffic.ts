import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { decodeJwt } from 'jose';

function subjectOf({ headers }: IncomingMessage): string | undefined {
  return headers.authorization?.startsWith('Bearer ey') ? decodeJwt(headers.authorization.slice(7)).sub : undefined;
}

/** Writes each request to the services, with its answer, to a file for its caller. Those with no token share one. */
export function recordTraffic(origins: readonly string[], folder: string): void {
  const ports = origins.map((origin) => Number(new URL(origin).port));
  subscribe('http.server.request.start', (message) => {
    const { request, response } = message as { request: IncomingMessage; response: ServerResponse };
    if (!ports.includes(request.socket.localPort ?? 0)) return;
    const { method, url } = request;
    const at = new Date().toISOString();
    const chunks: Buffer[] = [];
    // A listener for `data` would start the stream before the service reads it.
    const [push, end] = [request.push.bind(request), response.end.bind(response)];
    request.push = (chunk) => (chunk && chunks.push(chunk), push(chunk));
    response.end = (answer?: any) => {
      const headers = { ...request.headers, authorization: undefined, cookie: undefined };
      const body = Buffer.concat(chunks).toString();
      const line = { at, method, url, headers, body, status: response.statusCode, answer: String(answer ?? '') };
      appendFileSync(join(folder, `${subjectOf(request) ?? 'no-token'}.jsonl`), `${JSON.stringify(line)}\n`);
      return end(answer);
    };
  });
}
