import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** A request that a mock has had. */
export interface Seen {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

/** Gives a mock's answer. It may also use `raw` and give nothing, to hang or to cut the connection. */
export type Reply = (seen: Seen, raw: ServerResponse) => Response | undefined | Promise<Response | undefined>;

/** Starts an HTTP server on loopback, whose `reply` a test sets. */
export async function startMock(reply: Reply = () => Response.json({})) {
  const seen: Seen[] = [];
  const server = createServer(async (request, raw) => {
    const one = { method: request.method!, url: request.url!, headers: request.headers, body: await text(request) };
    seen.push(one);
    const response = await mock.reply(one, raw);
    if (!response) return;
    const body = Buffer.from(await response.arrayBuffer());
    raw.writeHead(response.status, Object.fromEntries(response.headers)).end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const mock = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    seen,
    reply,
    /** Forgets what it has seen, and gives these answers in turn. The last one repeats. */
    answer(...replies: Reply[]) {
      seen.length = 0;
      mock.reply = (...request) => (replies.length > 1 ? replies.shift()! : replies[0]!)(...request);
    },
    close: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
  return mock;
}

export const status =
  (code: number, headers: Record<string, string> = {}): Reply =>
  () =>
    new Response(null, { status: code, headers });

export const cut: Reply = (_seen, raw) => void raw.destroy();
