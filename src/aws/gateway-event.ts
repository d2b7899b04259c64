import type { APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { objectOf, own, type JsonObject } from '../core/json.js';
import { parameterOf } from '../core/rest-route.js';
import type { HttpRequest, HttpResponse } from '../wire/http.js';
import { claimsOf } from './claims.js';

/** What the function takes from an `APIGatewayProxyEventV2`. */
export interface GatewayRequest {
  readonly request: HttpRequest;
  readonly claims: JsonObject | undefined;
  readonly apiId: string;
}

const text = (value: unknown): string => (typeof value === 'string' ? value : '');

const encode = (segment: string): string => encodeURIComponent(segment.toWellFormed());

/** The path as it was sent. `rawPath` is decoded, which loses a slash inside a parameter, and holds a named stage. */
function pathOf({ rawPath, routeKey, pathParameters }: JsonObject, stage: string): string {
  const [, route = ''] = text(routeKey).split(' ');
  if (route.includes('{') && !route.endsWith('+}') && pathParameters) {
    const bind = (segment: string): string => {
      const name = parameterOf(segment);
      return name === undefined ? segment : encode(text(own(objectOf(pathParameters), name)));
    };
    return route.split('/').map(bind).join('/');
  }
  const segments = text(rawPath).split('/');
  const staged = segments[1] === stage && segments.length > 2;
  return (staged ? segments.toSpliced(1, 1) : segments).map(encode).join('/');
}

function bodyOf({ body, isBase64Encoded }: JsonObject, sentBytes: number): string | Uint8Array {
  const given = text(body);
  if (isBase64Encoded === true) return Buffer.from(given, 'base64');
  // A text body has U+FFFD where bytes were not UTF-8, and has grown by it. It stays unreadable, instead of garbled.
  return given.includes('\uFFFD') && sentBytes < Buffer.byteLength(given) ? Uint8Array.of(0xff) : given;
}

/** Decodes an HTTP API's event, payload format 2.0. */
export function decodeEvent(event: JsonObject): GatewayRequest {
  const context = objectOf(event.requestContext);
  const given = objectOf(event.headers);
  const headers: Record<string, string> = {};
  for (const name of Object.keys(given)) headers[name.toLowerCase()] = text(given[name]);
  if (Array.isArray(event.cookies)) headers.cookie = event.cookies.map(text).join('; ');
  const query = text(event.rawQueryString);
  return {
    request: {
      method: text(objectOf(context.http).method),
      url: pathOf(event, text(context.stage)) + (query && `?${query}`),
      headers,
      body: bodyOf(event, Number(headers['content-length'])),
    },
    claims: claimsOf(objectOf(objectOf(context.authorizer).jwt).claims, headers.authorization),
    apiId: text(context.apiId),
  };
}

/** Encodes a response for the gateway. */
export function encodeResponse({ status, headers, body }: HttpResponse): APIGatewayProxyStructuredResultV2 {
  const { 'set-cookie': cookie, ...others } = headers;
  return {
    statusCode: status,
    headers: others,
    ...(cookie !== undefined && { cookies: [cookie] }),
    body,
    isBase64Encoded: false,
  };
}
