import type { Place } from '../../../features/connections/api/endpoint.js';
import type { JsonObject } from '../../../json/values.js';
import { mapSubschemas } from '../../../schema/subschemas.js';

/** The steps from a value to the part of it that a subschema describes. Undefined for a condition. */
function stepsTo(keyword: string, pointer: string): Place | undefined {
  if (/^(allOf|anyOf|oneOf)$/.test(keyword)) return [];
  if (/^(items|prefixItems|additionalProperties|patternProperties)$/.test(keyword)) return ['*'];
  if (keyword !== 'properties') return undefined;
  return [pointer.slice('/properties/'.length).replaceAll('~1', '/').replaceAll('~0', '~')];
}

/** A copy of a schema with `change` made to it and to the schema of each part of its value, the innermost first. */
export function mapPlaces(
  schema: JsonObject,
  change: (schema: JsonObject, place: Place) => JsonObject,
  place: Place = [],
): JsonObject {
  const copied = mapSubschemas(schema, (child, keyword, pointer) => {
    const steps = stepsTo(keyword, pointer);
    return steps ? mapPlaces(child, change, [...place, ...steps]) : child;
  });
  return change(copied, place);
}

/** The places in a value whose schema passes a test, each once. */
export function placesOf(schema: JsonObject, test: (schema: JsonObject, place: Place) => boolean): Place[] {
  const found = new Map<string, Place>();
  mapPlaces(schema, (one, place) => {
    if (test(one, place)) found.set(JSON.stringify(place), place);
    return one;
  });
  return [...found.values()];
}
