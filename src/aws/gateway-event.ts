import type { APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { parameterOf } from '../catalog/rest-route.js';
import { objectOf, own, type JsonObject } from '../json/values.js';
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

/**
 * The path as the client sent it. The gateway's `rawPath` starts with the name of the stage, if it has one, and is
 * decoded, so that a slash inside a parameter looks like one between segments.
 */
function pathOf({ rawPath, routeKey, pathParameters }: JsonObject, stage: string): string {
  const [, route = ''] = text(routeKey).split(' ');
  if (pathParameters && route.includes('{') && !route.endsWith('+}')) {
    const bind = (segment: string): string => {
      const name = parameterOf(segment);
      return name === undefined ? segment : encode(text(own(objectOf(pathParameters), name)));
    };
    return route.split('/').map(bind).join('/');
  }
  const given = text(rawPath);
  const path = given.startsWith(`/${stage}/`) ? given.slice(stage.length + 1) : given;
  return path.split('/').map(encode).join('/');
}

function bodyOf({ body, isBase64Encoded }: JsonObject, contentLength: string | undefined): string | Uint8Array {
  const given = text(body);
  if (isBase64Encoded === true) return Buffer.from(given, 'base64');
  // The gateway replaces bytes that are not UTF-8 with U+FFFD, which makes the body longer than its Content-Length.
  const isGarbled = given.includes('\uFFFD') && Number(contentLength) < Buffer.byteLength(given);
  // A garbled body is replaced by its first bytes, which show whether it is compressed, and an invalid byte, which gets
  // it refused.
  return isGarbled ? Buffer.concat([Buffer.from(given.slice(0, 4)), Uint8Array.of(0xff)]) : given;
}

/** The headers by lower-case name, with the cookies, which the gateway lists apart. */
function headersOf({ headers, cookies }: JsonObject): Record<string, string> {
  const entries = Object.entries(objectOf(headers)).map(([name, value]) => [name.toLowerCase(), text(value)] as const);
  return { ...Object.fromEntries(entries), ...(Array.isArray(cookies) && { cookie: cookies.map(text).join('; ') }) };
}

/** Decodes an HTTP API's event, payload format 2.0. */
export function decodeEvent(event: JsonObject): GatewayRequest {
  const context = objectOf(event.requestContext);
  const headers = headersOf(event);
  const query = text(event.rawQueryString);
  return {
    request: {
      method: text(objectOf(context.http).method),
      url: pathOf(event, text(context.stage)) + (query && `?${query}`),
      headers,
      body: bodyOf(event, headers['content-length']),
      sourceIp: text(objectOf(context.http).sourceIp) || undefined,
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
