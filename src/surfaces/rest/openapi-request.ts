import type { OperationEntry } from '../../catalog/entry.js';
import { parameterOf, type RestBinding } from '../../catalog/rest-route.js';
import { isArray, objectOf, type JsonObject } from '../../json/values.js';
import { shapeOf } from '../../schema/shape.js';
import { embed, referredBy, type Components } from '../../wire/contract-schemas.js';
import { parametersOf } from '../../wire/contract.js';

const idempotencyKey = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'Makes a retry safe: a repeat with the same key gets the first result.',
  schema: { type: 'string' },
};

/** An input schema less the members that the path supplies. */
function without(names: readonly string[], schema: JsonObject, components: Components): JsonObject {
  if (names.length === 0) return schema;
  const rest = { ...schema };
  const target = referredBy(schema, components);
  if (target) Object.assign(rest, { $ref: undefined, allOf: [target, schema.allOf ?? []].flat() });
  for (const combinator of ['allOf', 'anyOf', 'oneOf']) {
    const parts = rest[combinator];
    if (isArray(parts)) rest[combinator] = parts.map((part) => without(names, objectOf(part), components));
  }
  if (isArray(rest.required)) rest.required = rest.required.filter((name) => !names.includes(String(name)));
  const members = Object.entries(objectOf(rest.properties)).filter(([name]) => !names.includes(name));
  return rest.properties ? { ...rest, properties: Object.fromEntries(members) } : rest;
}

/** An operation's `parameters` and `requestBody`. `path` is its path in the document, which names its parameters. */
export function requestOf(entry: OperationEntry, rest: RestBinding, path: string, components: Components): JsonObject {
  const input = embed(entry.input, `${entry.id}.input`, components);
  const members = parametersOf(input, components);
  const names = path.split('/').flatMap((segment) => parameterOf(segment) ?? []);
  const inPath = rest.parameters.map((name, index) => ({
    ...members.find((member) => member.name === name),
    name: names[index],
    in: 'path',
    required: true,
  }));
  const others = members.filter(({ name }) => !rest.parameters.includes(name));
  const headers = entry.idempotent ? [idempotencyKey] : [];
  if (rest.method === 'GET' || rest.method === 'DELETE') {
    const inQuery = others.map(({ schema, ...parameter }) => {
      // An object has no agreed form in a query, so it is sent as JSON.
      const shape = shapeOf(entry.input).member(parameter.name);
      const nested =
        shape?.types?.has('object') || ['object', 'array'].some((type) => shape?.item(0)?.types?.has(type));
      return { ...parameter, in: 'query', ...(nested ? { content: { 'application/json': { schema } } } : { schema }) };
    });
    return { parameters: [...inPath, ...inQuery, ...headers] };
  }
  const takesBody = others.length > 0 || input.additionalProperties !== false || 'patternProperties' in input;
  const content = { 'application/json': { schema: without(rest.parameters, input, components) } };
  return {
    parameters: [...inPath, ...headers],
    requestBody: takesBody ? { required: others.some(({ required }) => required), content } : undefined,
  };
}
