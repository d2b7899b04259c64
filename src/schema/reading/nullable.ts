import { isArray, type JsonObject } from '../../json/values.js';
import { isAnnotation } from './relink.js';
import { mapSubschemas, subschemasOf } from '../subschemas.js';

/** The keywords that can still refuse null once `type` and `enum` allow it. */
export const mayRefuseNull: readonly string[] = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if', 'const'];

/** A schema that allows null too, as an `anyOf` under its annotations. */
export function orNull(schema: JsonObject): JsonObject {
  const members = Object.entries(schema);
  const rules = Object.fromEntries(members.filter(([keyword]) => !isAnnotation(keyword)));
  return {
    ...Object.fromEntries(members.filter(([keyword]) => isAnnotation(keyword))),
    anyOf: [rules, { type: 'null' }],
  };
}

function split(given: JsonObject): JsonObject {
  const schema = mapSubschemas(given, split);
  const { type, enum: choices } = schema;
  if (!isArray(type) || type.length !== 2 || !type.includes('null')) return schema;
  if (mayRefuseNull.some((keyword) => keyword in schema)) return schema;
  if (isArray(choices) && (choices.length < 2 || !choices.includes(null))) return schema;
  // A header's parameter must be reached by `properties` alone.
  if (subschemasOf(schema).some((inner) => 'x-mcp-header' in inner.schema)) return schema;
  const others = isArray(choices) ? { enum: choices.filter((choice) => choice !== null) } : {};
  return orNull({ ...schema, type: type.find((name) => name !== 'null'), ...others });
}

/** Writes each `type: [T, 'null']` below the root as an `anyOf`, as some clients refuse a list of types. */
export function withoutNullableLists(root: JsonObject): JsonObject {
  // A subschema that moves could no longer be found by a pointer.
  const isPinned = ({ $ref = '#', $dynamicRef }: JsonObject): boolean =>
    $dynamicRef !== undefined || !/^#(\/\$defs\/[^/]+)?$/.test(String($ref));
  return subschemasOf(root).some(({ schema }) => isPinned(schema)) ? root : mapSubschemas(root, split);
}
