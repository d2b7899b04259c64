import { idempotencyArgument, type OperationEntry } from '../../../catalog/entry.js';
import type { App } from '../../../core/definitions/app.js';
import { isArray, isObject, objectOf, type JsonObject } from '../../../json/values.js';
import { listingOf } from '../../../schema/origins.js';
import { showsOutputSchema } from '../envelope.js';
import { appearance } from '../identity.js';
import type { Version } from '../versions.js';

const keyProperty = {
  type: 'string',
  maxLength: 255,
  description:
    'Optional. A unique value for this action, such as a UUID. Send the same one when retrying, so that it happens only once, and a new one to do it again.',
};

/** A schema that allows the key. Each part of a combinator at the root may refuse other keys, so it names the key too. */
function withKey(schema: JsonObject, property: object): JsonObject {
  const keyed: JsonObject = { ...schema };
  for (const combinator of ['allOf', 'anyOf', 'oneOf']) {
    const parts = schema[combinator];
    if (isArray(parts))
      keyed[combinator] = parts.map((part) => (isObject(part) ? withKey(part, { type: 'string' }) : part));
  }
  if (property === keyProperty || 'additionalProperties' in schema || 'unevaluatedProperties' in schema)
    keyed.properties = { ...objectOf(schema.properties), [idempotencyArgument]: property };
  return keyed;
}

/** Whether Gatehouse adds the key to a tool's arguments. An argument of that name that is the tool's own stays its own. */
export function listsKey({ idempotent, joinsRepeats, input }: OperationEntry): boolean {
  return (
    idempotent === true || (joinsRepeats === true && !(idempotencyArgument in objectOf(objectOf(input).properties)))
  );
}

function inputSchemaOf(entry: OperationEntry): object {
  const input = listingOf(entry.input);
  return listsKey(entry) ? withKey(objectOf(input), keyProperty) : input;
}

/** A tool as the client's revision lists it. */
export function toolFor(entry: OperationEntry, version: Version, app: App): object {
  const { description, title, annotations, _meta } = entry.definition;
  return {
    name: entry.label,
    ...appearance(entry.definition, version),
    description,
    inputSchema: inputSchemaOf(entry),
    outputSchema: showsOutputSchema(app, entry, version) ? entry.output && listingOf(entry.output) : undefined,
    // Before 2025-06-18, a tool's title exists only as an annotation.
    annotations: version < '2025-06-18' && title !== undefined ? { title, ...annotations } : annotations,
    execution: version === '2025-11-25' && entry.task ? { taskSupport: entry.task.mode } : undefined,
    _meta,
  };
}
