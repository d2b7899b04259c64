import type { Limits } from '../../core/limits.js';
import type { FieldError } from '../../core/problem.js';
import { canonicalJson, isObject, type JsonObject } from '../../json/values.js';
import { fromText } from '../../schema/arguments/from-text.js';
import { shapeOf } from '../../schema/shape.js';
import { readJson } from '../../wire/body.js';
import type { RoutedRequest } from '../../wire/http.js';
import { RpcError } from '../../wire/rpc-error.js';
import { errorAt, readQuery } from './query.js';

/** An operation's input as a request gives it, and what kept it from being read whole. */
export interface Bound {
  readonly input: JsonObject;
  readonly errors: readonly FieldError[];
}

function readBody(request: RoutedRequest, limits: Limits, errors: FieldError[]): JsonObject {
  if (request.body.length === 0) return {};
  try {
    const value = readJson(request, limits);
    if (isObject(value)) return value;
    errors.push({ pointer: '', detail: 'The body must be a JSON object.' });
  } catch (error) {
    if (!(error instanceof RpcError)) throw error;
    errors.push({ pointer: '', detail: error.message });
  }
  return {};
}

/** Whether two sources give the same value. A path or a query has only text, so there `"7"` agrees with the number 7. */
const agree = (first: unknown, second: unknown): boolean =>
  first === JSON.stringify(second) || canonicalJson(first) === canonicalJson(second);

/** Joins a request's path, query and body into one input. A member may be in several, if they agree on it. */
export function bind(request: RoutedRequest, schema: object, limits: Limits): Bound {
  const { parameters, query } = request;
  const shape = shapeOf(schema);
  const errors: FieldError[] = [];
  const sources = {
    path: Object.entries(parameters).map(([name, text]): [string, unknown] => [
      name,
      fromText(text, shape.member(name), limits.nesting),
    ]),
    query: readQuery(query, shape, limits.nesting, errors),
  };
  const input = readBody(request, limits, errors);
  const members = new Map<string, { source: string; value: unknown }>();
  function add(source: string, name: string, value: unknown): void {
    const first = members.get(name);
    if (!first) members.set(name, { source, value });
    else if (!agree(first.value, value))
      errors.push(errorAt(name, `The ${source} contradicts the ${first.source}. Leave it out of the ${source}.`));
  }
  for (const [source, given] of Object.entries(sources)) for (const [name, value] of given) add(source, name, value);
  // Path and query members are added to the body, which may be too large to copy. `defineProperty` is used because
  // assigning to `__proto__` would set the prototype.
  for (const [name, { value }] of members) {
    if (Object.hasOwn(input, name)) add('body', name, input[name]);
    Object.defineProperty(input, name, { value, enumerable: true, writable: true, configurable: true });
  }
  return { input, errors };
}
