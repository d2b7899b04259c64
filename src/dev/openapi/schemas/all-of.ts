import { canonicalJson, isObject, objectOf, own, type JsonObject } from '../../../json/values.js';
import { isAnnotation } from '../../../schema/reading/relink.js';
import { listOf } from '../reading/document.js';

function mergeProperties(first: JsonObject, second: JsonObject): JsonObject {
  const joined = Object.entries(second).map(([name, schema]): [string, unknown] => {
    const earlier = own(first, name);
    return [name, earlier === undefined ? schema : mergeAllOf({ allOf: [earlier, schema] })];
  });
  return { ...first, ...Object.fromEntries(joined) };
}

/**
 * Writes a schema and its `allOf` as one schema, unless they disagree. Documents use `allOf` for inheritance, so a
 * member's `additionalProperties: false` is taken to allow the other members' properties.
 */
export function mergeAllOf(schema: JsonObject): JsonObject {
  const { allOf, ...rest } = schema;
  const members = listOf(allOf);
  if (members.length === 0 || !members.every(isObject)) return schema;
  const merged: JsonObject = {};
  for (const [keyword, value] of [...members, rest].flatMap((member) => Object.entries(member))) {
    const earlier = own(merged, keyword);
    if (earlier === undefined || isAnnotation(keyword)) merged[keyword] = value;
    else if (keyword === 'properties') merged.properties = mergeProperties(objectOf(earlier), objectOf(value));
    else if (keyword === 'required') merged.required = [...new Set([...listOf(earlier), ...listOf(value)])];
    else if (canonicalJson(earlier) !== canonicalJson(value)) return schema;
  }
  return merged;
}
