import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { refusal, type GatewayRequest, type GatewayResponse } from './gateway/message.js';

/** The largest request body that an HTTP API takes. */
const bodyBytes = 10 * 1024 * 1024;

async function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  // The rest is read and dropped: a client that is cut off while sending never sees the 413.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= bodyBytes) chunks.push(chunk);
  }
  return size <= bodyBytes ? Buffer.concat(chunks) : undefined;
}

/** Buffers a request, and writes the whole answer that `handle` gives. */
export function respond(
  request: IncomingMessage,
  response: ServerResponse,
  handle: (request: GatewayRequest) => GatewayResponse | Promise<GatewayResponse>,
): void {
  const { method = 'GET', url = '/', headersDistinct: headers } = request;
  readBody(request)
    .then((body) => (body ? handle({ method, url, headers, body }) : refusal(413)))
    .catch(() => refusal(500))
    .then(({ status, headers, body }) => {
      response.writeHead(status, status === 204 ? headers : { ...headers, 'content-length': body.length }).end(body);
    })
    .catch(() => response.destroy());
}

/** A server that keeps idle connections long enough that a client is the one to close them. */
export function createLoopbackServer(listener: (request: IncomingMessage, response: ServerResponse) => void): Server {
  return createServer({ keepAliveTimeout: 120_000, maxHeaderSize: 64 * 1024 }, listener);
}

/** Listens on 127.0.0.1 only, and gives the origin. */
export async function listen(server: Server, port: number): Promise<string> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== 'EADDRINUSE' && code !== 'EACCES') throw error;
    const cause = code === 'EACCES' ? 'is not open to this user.' : 'is in use. Stop what is listening there, or';
    const fix = `${code === 'EACCES' ? 'Choose' : 'choose'} another with PORT or --port.`;
    throw new Error(`Port ${port} ${cause} ${fix}`, { cause: error });
  }
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Stops listening and drops every connection. */
export function stop(server: Server): Promise<void> {
  return new Promise((resolve) => {
    server.close(() => resolve()).closeAllConnections();
  });
}
