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
  const key = text(routeKey);
  if (pathParameters && key.includes('{') && !key.endsWith('+}')) {
    const [, route = ''] = key.split(' ');
    const bind = (segment: string): string => {
      const name = parameterOf(segment);
      return name === undefined ? segment : encode(text(own(objectOf(pathParameters), name)));
    };
    return route.split('/').map(bind).join('/');
  }
  const given = text(rawPath);
  const path = given.startsWith(`/${stage}/`) ? given.slice(stage.length + 1) : given;
  return /[^\w/.-]/.test(path) ? path.split('/').map(encode).join('/') : path;
}

function bodyOf({ body, isBase64Encoded }: JsonObject, sentBytes: string | undefined): string | Uint8Array {
  const given = text(body);
  if (isBase64Encoded === true) return Buffer.from(given, 'base64');
  // A text body has U+FFFD where bytes were not UTF-8, and has grown by it. It stays unreadable, instead of garbled.
  return given.includes('\uFFFD') && Number(sentBytes) < Buffer.byteLength(given) ? Uint8Array.of(0xff) : given;
}

/** The gateway's own headers need no copy. Those of a direct invocation may. */
function headersIn(event: JsonObject): Readonly<Record<string, string>> {
  const given = objectOf(event.headers);
  const names = Object.keys(given);
  const clean = names.every((name) => typeof given[name] === 'string' && name === name.toLowerCase());
  const headers = clean
    ? (given as Record<string, string>)
    : Object.fromEntries(names.map((name) => [name.toLowerCase(), text(given[name])]));
  return Array.isArray(event.cookies) ? { ...headers, cookie: event.cookies.map(text).join('; ') } : headers;
}

/** Decodes an HTTP API's event, payload format 2.0. */
export function decodeEvent(event: JsonObject): GatewayRequest {
  const context = objectOf(event.requestContext);
  const headers = headersIn(event);
  const query = text(event.rawQueryString);
  return {
    request: {
      method: text(objectOf(context.http).method),
      url: pathOf(event, text(context.stage)) + (query && `?${query}`),
      headers,
      body: bodyOf(event, headers['content-length']),
    },
    claims: claimsOf(objectOf(objectOf(context.authorizer).jwt).claims, headers.authorization),
    apiId: text(context.apiId),
  };
}

/** Encodes a response for the gateway. */
export function encodeResponse({ status, headers, body }: HttpResponse): APIGatewayProxyStructuredResultV2 {
  const result = { statusCode: status, headers, body, isBase64Encoded: false };
  if (headers['set-cookie'] === undefined) return result;
  const { 'set-cookie': cookie, ...others } = headers;
  return { ...result, headers: others, cookies: [cookie] };
}
