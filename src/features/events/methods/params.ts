import { positionIn } from '../cursor.js';
import type { Poll } from '../poll.js';
import { isObject, objectOf, type JsonObject } from '../../../json/values.js';
import { invalidParams } from '../../../wire/rpc-error.js';
import type { McpRequest } from '../../../surfaces/mcp/request.js';

/** A parameter that is absent, null, or a whole number from `least` up. */
export function wholeParam({ params }: McpRequest, name: string, least = 0): number | undefined {
  const value = params[name] ?? undefined;
  if (value === undefined || (typeof value === 'number' && Number.isInteger(value) && value >= least)) return value;
  throw invalidParams(`params.${name} must be a whole number, ${least} or more.`);
}

/** `arguments`, which may be left out. */
export function argumentsOf({ params }: McpRequest): JsonObject {
  const given = params.arguments ?? {};
  if (isObject(given)) return given;
  throw invalidParams('params.arguments must be an object.');
}

/** Where `cursor` and `maxAgeMs` say to start. */
export function startOf(request: McpRequest): Pick<Poll, 'after' | 'notBefore'> {
  const cursor = request.params.cursor ?? undefined;
  const after = typeof cursor === 'string' ? positionIn(cursor) : undefined;
  if (cursor !== undefined && !after)
    throw invalidParams('params.cursor is not a cursor of this service. Send null to start from now.');
  const maxAgeMs = wholeParam(request, 'maxAgeMs');
  return { after, notBefore: maxAgeMs === undefined ? 0 : Date.now() - maxAgeMs };
}

/** `delivery.url`. */
export function callbackUrlOf({ params }: McpRequest): string {
  const { url } = objectOf(params.delivery);
  if (typeof url === 'string') return url;
  throw invalidParams('params.delivery.url must be the URL of the callback.');
}

/** The base64 in `delivery.secret`. The error does not quote it. */
export function secretOf({ params }: McpRequest): string {
  const { secret } = objectOf(params.delivery);
  const encoded = typeof secret === 'string' && secret.startsWith('whsec_') ? secret.slice('whsec_'.length) : '';
  const bytes = Buffer.from(encoded, 'base64');
  const unpadded = (text: string): string => text.replace(/={1,2}$/, '');
  if (bytes.length >= 24 && bytes.length <= 64 && unpadded(bytes.toString('base64')) === unpadded(encoded))
    return bytes.toString('base64');
  throw invalidParams('params.delivery.secret must be "whsec_" and then 24 to 64 bytes in base64.');
}
