import { isArray, isObject, objectOf, type JsonObject } from '../../json/values.js';
import { conjunctsOf, type Resolver } from '../references.js';

/** Marks a property that only a result has, or only an input. */
export type OneWayFlag = 'readOnly' | 'writeOnly';

/** A schema that does not require its properties with this flag. OpenAPI 3.0 requires them in the other direction only. */
export function withoutRequired(flag: OneWayFlag, schema: JsonObject, resolve: Resolver): JsonObject {
  const holders = conjunctsOf(schema, resolve).map(({ properties }) => objectOf(properties));
  const isFlagged = (name: unknown): boolean =>
    holders
      .flatMap((properties) => conjunctsOf(properties[String(name)], resolve))
      .some((property) => String(property[flag]) === 'true');
  // One part of an `allOf` may require what another declares.
  function relaxed(part: JsonObject): JsonObject {
    const { required, allOf } = part;
    return {
      ...part,
      ...(isArray(required) && { required: required.filter((name) => !isFlagged(name)) }),
      ...(isArray(allOf) && { allOf: allOf.map((inner) => (isObject(inner) ? relaxed(inner) : inner)) }),
    };
  }
  return relaxed(schema);
}
