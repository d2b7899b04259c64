import { once } from 'node:events';
import { createServer, request as forward, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

/** One request of the AWS JSON protocol. */
export interface SeenRequest {
  /** Such as `PutItem`. */
  readonly action: string;
  readonly input: any;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

export type Fault =
  /** Cuts the connection; the service never sees the request. */
  | 'reset'
  /** Never answers; the service never sees the request. */
  | 'stall'
  | 'throttle'
  /** HTTP 500. */
  | 'fail'
  /** The service acts on the request, and the connection is cut before its reply. */
  | 'drop-reply'
  /** The service acts on the request, and the connection is cut halfway through its reply. */
  | 'cut-reply'
  /** Answers with this, and does not forward. */
  | { readonly status: number; readonly body: unknown };

export interface FaultProxy {
  readonly url: string;
  /** Every request so far, retries included. Set `length` to 0 to start afresh. */
  readonly requests: SeenRequest[];
  /** Decides each request's fate; undefined forwards it. It may wait, to hold a request back. */
  fault: (request: SeenRequest) => Fault | undefined | Promise<Fault | undefined>;
  /** Applies these faults to the next requests, one each, and forwards the rest. */
  next(...faults: (Fault | undefined)[]): void;
  close(): Promise<void>;
}

const canned = {
  throttle: { status: 400, body: { __type: 'com.amazonaws.dynamodb.v20120810#ThrottlingException' } },
  fail: { status: 500, body: { __type: 'com.amazonaws.dynamodb.v20120810#InternalServerError' } },
};

/** Stands on loopback between an adapter and the local service at `target`. With no target it answers `{}`. */
export async function startFaultProxy(target?: string): Promise<FaultProxy> {
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request).catch(() => undefined);
    if (!bytes) return;
    const { headers } = request;
    const body = bytes.toString();
    const seen = { action: String(headers['x-amz-target']).split('.')[1]!, input: JSON.parse(body), headers, body };
    proxy.requests.push(seen);
    const chosen = (await proxy.fault(seen)) ?? (target ? undefined : { status: 200, body: {} });
    const fault = chosen === 'throttle' || chosen === 'fail' ? canned[chosen] : chosen;
    if (fault === 'stall') return;
    if (fault === 'reset') return void response.destroy();
    if (typeof fault === 'object') {
      return void response
        .writeHead(fault.status)
        .end(typeof fault.body === 'string' ? fault.body : JSON.stringify(fault.body));
    }
    forward(target!, { method: 'POST', headers }, async (reply) => {
      const answer = await buffer(reply).catch(() => undefined);
      if (!answer || fault === 'drop-reply') return void response.destroy();
      response.writeHead(reply.statusCode!, { 'content-length': answer.length });
      if (fault === 'cut-reply') response.write(answer.subarray(0, answer.length >> 1), () => response.destroy());
      else response.end(answer);
    })
      .on('error', () => response.destroy())
      .end(bytes);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy: FaultProxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    fault: () => undefined,
    next(...faults) {
      proxy.fault = () => faults.shift();
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return proxy;
}
