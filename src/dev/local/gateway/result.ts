import { validateHeaderName, validateHeaderValue } from 'node:http';
import { isArray, isObject, objectOf, quote } from '../../../json/values.js';
import type { GatewayResponse } from './message.js';

const framing = ['connection', 'content-length', 'transfer-encoding'];

function checkedHeader(name: string, value: unknown): string {
  if (typeof value === 'object') throw new Error(`the header ${quote(name)} is not a string`);
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  validateHeaderName(name);
  validateHeaderValue(name, text);
  return text;
}

/** Reads a function's result (format 2.0). Throws on one that the gateway would answer with a 500. */
export function responseOf(payload: string): GatewayResponse {
  const result: unknown = JSON.parse(payload);
  if (!isObject(result) || !('statusCode' in result)) {
    const body = Buffer.from(typeof result === 'string' ? result : payload);
    return { status: 200, headers: { 'content-type': 'application/json' }, body };
  }
  const { statusCode: status, cookies } = result;
  const body = result.body ?? '';
  if (typeof status !== 'number' || !Number.isInteger(status) || status < 200 || status > 599) {
    throw new Error(`statusCode is ${quote(status)}`);
  }
  if (typeof body !== 'string') throw new Error('body is not a string');
  const headers = Object.entries(objectOf(result.headers))
    .map(([name, value]) => [name.toLowerCase(), checkedHeader(name, value)] as const)
    .filter(([name]) => !framing.includes(name));
  return {
    status,
    headers: {
      ...Object.fromEntries(headers),
      ...(isArray(cookies) && { 'set-cookie': cookies.map((cookie) => checkedHeader('set-cookie', cookie)) }),
    },
    body: Buffer.from(body, result.isBase64Encoded === true ? 'base64' : 'utf8'),
  };
}
