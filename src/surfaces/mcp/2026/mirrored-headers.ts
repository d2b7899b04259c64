import { objectOf, own, quote } from '../../../json/values.js';
import { headerParametersOf } from '../../../schema/header-parameters.js';
import { cached } from '../../../core/cache.js';
import { RpcError } from '../../../wire/rpc-error.js';
import type { Message } from '../request.js';
import { mcpCodes } from '../versions.js';

/** The parameter that `Mcp-Name` repeats, by method. */
const named: Readonly<Record<string, string>> = {
  'tools/call': 'name',
  'prompts/get': 'name',
  'resources/read': 'uri',
  'tasks/get': 'taskId',
  'tasks/update': 'taskId',
  'tasks/cancel': 'taskId',
};

function mismatch(message: string): RpcError {
  return new RpcError(mcpCodes.headerMismatch, message, { status: 400 });
}

function decode(header: string, value: string): string {
  if (!/^[\t\x20-\x7e]*$/.test(value)) throw mismatch(`The ${header} header is not ASCII. Send it as =?base64?…?=.`);
  const encoded = /^=\?base64\?(.*)\?=$/.exec(value)?.[1];
  if (encoded === undefined) return value;
  const bytes = Buffer.from(encoded, 'base64');
  if (bytes.toString('base64') !== encoded) throw mismatch(`The ${header} header is not valid base64.`);
  return bytes.toString();
}

/** Throws unless the header says what the body says. An absent value must have no header. */
export function checkHeader({ headers }: Pick<Message, 'headers'>, header: string, expected: unknown): void {
  const sent = headers.get(header.toLowerCase());
  if (sent === undefined) {
    if (expected === undefined) return;
    throw mismatch(`The ${header} header is missing. Send ${quote(expected)} in it.`);
  }
  const value = decode(header, sent);
  const same =
    typeof expected === 'number'
      ? value !== '' && Number(value) === expected
      : value === (typeof expected === 'boolean' ? String(expected) : expected);
  if (!same) throw mismatch(`The ${header} header is ${quote(value)}, but the body says ${quote(expected)}.`);
}

/** Checks `Mcp-Method` and `Mcp-Name` (2026-07-28, Streamable HTTP, Server Validation). */
export function checkStandardHeaders(message: Message): void {
  checkHeader(message, 'Mcp-Method', message.method);
  const parameter = own(named, message.method);
  const name = parameter && message.params[parameter];
  if (typeof name === 'string') checkHeader(message, 'Mcp-Name', name);
}

const parametersOf = cached(headerParametersOf);

/** Checks the `Mcp-Param-*` headers that a tool's schema asks for. */
export function checkParameterHeaders(message: Message, schema: object, input: unknown): void {
  for (const { header, path } of parametersOf(schema)) {
    const value = path.reduce((inner, name) => own(objectOf(inner), name), input) ?? undefined;
    // A list or an object cannot be mirrored. Validation refuses it, in words that the model will see.
    if (typeof value !== 'object') checkHeader(message, header, value);
  }
}
