import type { PromptEntry } from '../../../catalog/entry.js';
import { isObject, quote } from '../../../json/values.js';
import { audit } from '../../../pipeline/trail.js';
import { membersFromText } from '../../../schema/arguments/from-text.js';
import { membersOf, shapeOf } from '../../../schema/shape.js';
import type { HttpResponse } from '../../../wire/http.js';
import { invalidParams } from '../../../wire/rpc-error.js';
import { callFor, serveCall } from '../call.js';
import { appearance } from '../identity.js';
import { textParam, type McpRequest } from '../request.js';
import { since, type Version } from '../versions.js';
import { answerList } from './list.js';

/** A prompt as the client's revision lists it. */
export function describePrompt({ name, definition, input }: PromptEntry, version: Version): object {
  const listed = Object.entries(membersOf(input)).map(([argument, { title, description }]) => ({
    name: argument,
    ...since('2025-06-18', version, { title }),
    description,
    required: shapeOf(input).requires(argument),
  }));
  return {
    name,
    ...appearance(definition, version),
    description: definition.description,
    arguments: listed,
    _meta: definition._meta,
  };
}

/** `prompts/list`. */
export function listPrompts(request: McpRequest): HttpResponse {
  return answerList(request, 'prompts', request.invocation.runtime.catalog.prompts, describePrompt);
}

/** The prompt of this name. */
export function promptNamed({ invocation }: McpRequest, name: unknown): PromptEntry {
  const entry = invocation.runtime.catalog.prompts.find((prompt) => prompt.name === name);
  if (entry) return entry;
  audit(invocation, { verdict: 'unknown', details: typeof name === 'string' ? { name } : {} });
  throw invalidParams(`There is no prompt ${quote(name)}. Call prompts/list for the names.`);
}

/** `prompts/get`. */
export function getPrompt(request: McpRequest): Promise<HttpResponse> {
  const entry = promptNamed(request, textParam(request, 'name'));
  const shape = shapeOf(entry.input);
  const given = request.params.arguments ?? {};
  // A client's form sends an optional argument that was left blank as an empty string.
  const isBlank = ([name, value]: [string, unknown]): boolean =>
    (value === '' || value === null) && !shape.requires(name);
  const input = isObject(given)
    ? membersFromText(Object.fromEntries(Object.entries(given).filter((one) => !isBlank(one))), shape)
    : given;
  const run: PromptEntry['run'] = async (...all) => {
    const messages = await entry.run(...all);
    return typeof messages === 'string' ? [{ role: 'user', content: { type: 'text', text: messages } }] : messages;
  };
  return serveCall(request, callFor(request, { ...entry, run }, { input }));
}
