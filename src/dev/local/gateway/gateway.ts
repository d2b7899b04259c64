import type { Manifest } from '../../../manifest.js';
import { createRouter } from '../../../wire/router.js';
import type { Admission } from './claims.js';
import { preflight, withCors } from './cors.js';
import { eventOf, requestId } from './event.js';
import { headerOf, refusal, targetOf, type GatewayRequest, type GatewayResponse } from './message.js';
import { responseOf } from './result.js';

/** Judges a request's `Authorization` header. */
export type Authorizer = (authorization: string | undefined) => Promise<Admission | GatewayResponse>;

/** An HTTP API, with no socket. */
export type Gateway = (request: GatewayRequest) => Promise<GatewayResponse>;

/** What a gateway stands in front of, and how it is set up. */
export interface GatewayOptions {
  readonly manifest: Pick<Manifest, 'routes' | 'cors'>;
  /** Guards the routes that are not open. Without one, every request reaches the function. */
  readonly authorizer?: Authorizer;
  /** Runs the function on an event, as JSON. Gives its result as JSON, or undefined if it is throttled. */
  readonly invoke: (event: string, abandoned: AbortSignal) => Promise<string | undefined>;
  /** Called with the cause when a request gets a 500, or a 503 for want of time. */
  readonly onFailure: (error: unknown) => void;
  readonly renameChallenge?: boolean;
  readonly timeoutMs?: number;
}

/** The most that Lambda takes as an event, or gives as a result. */
const payloadBytes = 6 * 1024 * 1024;

const headerBytes = 10_240;

function sizeOfHead({ method, url, headers }: GatewayRequest): number {
  const lines = Object.entries(headers).flatMap(([name, values = []]) => values.map((value) => name + value));
  return [method, url, ...lines].join('').length;
}

function decodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return true;
  } catch {
    return false;
  }
}

function renamed(response: GatewayResponse): GatewayResponse {
  const { 'www-authenticate': challenge, ...headers } = response.headers;
  return challenge ? { ...response, headers: { ...headers, 'x-amzn-remapped-www-authenticate': challenge } } : response;
}

/** Routes, authorizes and answers as an API Gateway HTTP API with a Lambda integration does. */
export function createGateway(options: GatewayOptions): Gateway {
  const { manifest, authorizer, invoke, onFailure, renameChallenge, timeoutMs = 30_000 } = options;
  const router = createRouter(manifest.routes);

  async function integrate(event: string, abandoned: AbortSignal): Promise<GatewayResponse> {
    try {
      const result = await invoke(event, abandoned);
      if (result === undefined) return refusal(503);
      if (Buffer.byteLength(result) > payloadBytes) throw new Error('The result is over the 6 MiB that Lambda allows.');
      return renameChallenge ? renamed(responseOf(result)) : responseOf(result);
    } catch (error) {
      if (error !== abandoned.reason) onFailure(error);
      return refusal(500);
    }
  }

  function withinTime(event: string): Promise<GatewayResponse> {
    const patience = new AbortController();
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        onFailure(`The function gave no answer in ${timeoutMs} ms. The caller got a 503, and the function runs on.`);
        patience.abort();
        resolve(refusal(503));
      }, timeoutMs);
      void integrate(event, patience.signal).then((response) => {
        clearTimeout(timer);
        resolve(response);
      });
    });
  }

  async function route(request: GatewayRequest, id: string): Promise<GatewayResponse> {
    const { path } = targetOf(request.url);
    if (sizeOfHead(request) > headerBytes) return refusal(431);
    if (!decodable(path)) return refusal(400);
    const match = router(request.method, path);
    if (!match) return refusal(404);
    const verdict = match.route.open ? undefined : await authorizer?.(headerOf(request, 'authorization'));
    if (verdict && 'status' in verdict) return verdict;
    const event = JSON.stringify(eventOf(request, match, verdict, id));
    return Buffer.byteLength(event) > payloadBytes ? refusal(413) : withinTime(event);
  }

  return async (request) => {
    const id = requestId();
    const response = preflight(manifest.cors, request) ?? withCors(manifest.cors, request, await route(request, id));
    return { ...response, headers: { ...response.headers, 'apigw-requestid': id } };
  };
}
