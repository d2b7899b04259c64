import { randomBytes } from 'node:crypto';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { Match } from '../../../wire/router.js';
import { flattenClaims, type Admission } from './claims.js';
import { headerOf, targetOf, type GatewayRequest } from './message.js';

/** The account that local ARNs and events name. */
export const accountId = '000000000000';

const textual = /^\s*(text\/|application\/([\w.-]+\+)?(json|xml|javascript)\s*(;|$))/i;

function headersOf(request: GatewayRequest, admission: Admission | undefined): Record<string, string> {
  const names = Object.keys(request.headers).filter((name) => !['cookie', 'transfer-encoding'].includes(name));
  const forwarded = headerOf(request, 'x-forwarded-for');
  return {
    ...Object.fromEntries(names.map((name) => [name, headerOf(request, name) ?? ''])),
    ...(admission?.authorization !== undefined && { authorization: admission.authorization }),
    'content-length': String(request.body.length),
    'x-forwarded-for': forwarded === undefined ? '127.0.0.1' : `${forwarded}, 127.0.0.1`,
    'x-forwarded-proto': 'http',
  };
}

function queryOf(query: string): Record<string, string> {
  const joined = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(query)) {
    const earlier = joined.get(name);
    joined.set(name, earlier === undefined ? value : `${earlier},${value}`);
  }
  return Object.fromEntries(joined);
}

// 03/Jun/2026:14:30:00 +0000
function commonLogTime(time: Date): string {
  return time.toUTCString().replace(/^\w+, (\d+) (\w+) (\d+) (\S+) GMT$/, '$1/$2/$3:$4 +0000');
}

/** An id of the shape that the gateway gives each request. */
export function requestId(): string {
  return randomBytes(11).toString('base64').replaceAll('+', '-').replaceAll('/', '_');
}

/** The payload (format 2.0) that an HTTP API sends for a request whose path can be decoded. */
export function eventOf(
  request: GatewayRequest,
  { route, parameters }: Match<{ readonly method: string; readonly path: string }>,
  admission: Admission | undefined,
  id: string,
): APIGatewayProxyEventV2 {
  const { path, query } = targetOf(request.url);
  const routeKey = `${route.method} ${route.path}`;
  const rawPath = decodeURIComponent(path);
  const headers = headersOf(request, admission);
  const cookies = request.headers.cookie?.flatMap((line) => line.split(';').map((cookie) => cookie.trim()));
  const decoded = Object.entries(parameters).map(([name, value]) => [name, decodeURIComponent(value)] as const);
  const isBase64Encoded = request.body.length > 0 && !textual.test(headers['content-type'] ?? '');
  const { host = '', 'user-agent': userAgent = '' } = headers;
  const now = new Date();
  return {
    version: '2.0',
    routeKey,
    rawPath,
    rawQueryString: query,
    ...(cookies && { cookies }),
    headers,
    ...(query !== '' && { queryStringParameters: queryOf(query) }),
    requestContext: {
      accountId,
      apiId: 'local',
      ...(admission && { authorizer: { jwt: { claims: flattenClaims(admission.claims), scopes: admission.scopes } } }),
      domainName: host,
      domainPrefix: host.split('.')[0] ?? '',
      http: { method: request.method, path: rawPath, protocol: 'HTTP/1.1', sourceIp: '127.0.0.1', userAgent },
      requestId: id,
      routeKey,
      stage: '$default',
      time: commonLogTime(now),
      timeEpoch: now.getTime(),
    },
    ...(decoded.length > 0 && { pathParameters: Object.fromEntries(decoded) }),
    ...(request.body.length > 0 && { body: request.body.toString(isBase64Encoded ? 'base64' : 'utf8') }),
    isBase64Encoded,
  };
}
