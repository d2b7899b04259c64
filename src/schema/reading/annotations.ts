import type { JsonObject } from '../../json/values.js';
import { mapSubschemas } from '../subschemas.js';

const annotations = ['title', 'description', 'examples', 'example', 'deprecated', '$comment'];

/** A copy of a schema without the keywords that are only read by people and models. */
export function withoutAnnotations(schema: JsonObject): JsonObject {
  const members = Object.entries(mapSubschemas(schema, withoutAnnotations));
  return Object.fromEntries(members.filter(([keyword]) => !annotations.includes(keyword)));
}
