import type { Manifest } from '../../../manifest.js';
import { headerOf, type GatewayRequest, type GatewayResponse } from './message.js';

type Cors = Manifest['cors'];

function allowOrigin({ origins }: Cors, request: GatewayRequest): Record<string, string> | undefined {
  const origin = headerOf(request, 'origin');
  if (origin === undefined || !origins.includes(origin)) return undefined;
  return { 'access-control-allow-origin': origin, vary: 'origin' };
}

/** The gateway's answer to a preflight, if this is one and CORS is configured. One that is not allowed gets no headers. */
export function preflight(cors: Cors, request: GatewayRequest): GatewayResponse | undefined {
  const method = headerOf(request, 'access-control-request-method');
  if (cors.origins.length === 0 || request.method !== 'OPTIONS' || !request.headers.origin || !method) return undefined;
  const asked = headerOf(request, 'access-control-request-headers')?.match(/[^\s,]+/g) ?? [];
  const origin = allowOrigin(cors, request);
  const allowed =
    origin && cors.methods.includes(method) && asked.every((name) => cors.allowHeaders.includes(name.toLowerCase()));
  const headers = {
    ...origin,
    'access-control-allow-methods': cors.methods.join(','),
    'access-control-allow-headers': cors.allowHeaders.join(','),
  };
  return { status: 204, headers: allowed ? headers : {}, body: Buffer.alloc(0) };
}

/** With CORS configured, the gateway's headers replace the function's. */
export function withCors(cors: Cors, request: GatewayRequest, response: GatewayResponse): GatewayResponse {
  if (cors.origins.length === 0) return response;
  const kept = Object.entries(response.headers).filter(([name]) => !name.startsWith('access-control-'));
  const origin = allowOrigin(cors, request);
  const added = origin && { ...origin, 'access-control-expose-headers': cors.exposeHeaders.join(',') };
  return { ...response, headers: { ...Object.fromEntries(kept), ...added } };
}
