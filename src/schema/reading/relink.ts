import { isArray, isObject, objectOf, type JsonObject } from '../../json/values.js';
import type { Resolver } from '../references.js';
import { mapSubschemas, subschemasOf } from '../subschemas.js';

/** Whether a keyword says something about a value without ruling any out. */
export function isAnnotation(keyword: string): boolean {
  return /^(x-.*|title|description|default|examples?|deprecated|readOnly|writeOnly|\$comment)$/s.test(keyword);
}

/** Whether a schema has references whose targets depend on the way by which they are reached, and so cannot move. */
export function hasDynamicReferences(root: JsonObject): boolean {
  return subschemasOf(root).some(({ schema }) => '$dynamicRef' in schema || '$recursiveRef' in schema);
}

/** How `relink` copies a schema. */
export interface Relinking {
  readonly resolve: Resolver;
  /** Whether a reference's target takes the place of the reference. It must be false for a target in a cycle. */
  readonly inlines?: (target: JsonObject) => boolean;
  /** Changes a schema before its subschemas are copied. */
  readonly before?: (schema: JsonObject) => JsonObject;
  /** Changes a schema after its subschemas have been copied. */
  readonly after?: (schema: JsonObject) => JsonObject;
  /** The definitions to keep, by name, even if nothing refers to them. */
  readonly kept?: JsonObject;
}

/** These only serve references, and each reference is given a new target. */
const locating = new Set(['$schema', '$id', '$anchor', '$dynamicAnchor', '$defs', 'definitions']);

const unchanged = (schema: JsonObject): JsonObject => schema;

/** One schema that asks all that a reference's target and the keywords beside the reference ask. */
function joined(target: unknown, siblings: JsonObject): JsonObject {
  const fits = ([keyword, value]: [string, unknown]): boolean =>
    isAnnotation(keyword) || (keyword === 'type' && [value, undefined].includes(objectOf(target).type));
  if (isObject(target) && Object.entries(siblings).every(fits)) return { ...target, ...siblings };
  return { ...siblings, allOf: [target, ...(isArray(siblings.allOf) ? siblings.allOf : [])] };
}

/**
 * A copy of a schema in which each reference is replaced by its target, or leads to `#` or into the root's `$defs`. The
 * root's own reference is always replaced. One that leads nowhere is left for ajv to report.
 */
export function relink(root: JsonObject, how: Relinking): JsonObject {
  const { resolve, inlines, before = unchanged, after = unchanged, kept = {} } = how;
  const definitions = new Map<string, unknown>(Object.entries(kept));
  const names = new Map([...definitions].map(([name, target]) => [target, name]));

  function referenceTo(target: JsonObject, reference: string): string {
    if (target === root) return '#';
    let name = names.get(target);
    if (name === undefined) {
      const wanted = /[\w.-]+$/.exec(reference)?.[0] ?? 'schema';
      name = wanted;
      for (let count = 2; definitions.has(name); count++) name = `${wanted}${count}`;
      names.set(target, name);
      definitions.set(name, target);
    }
    return `#/$defs/${encodeURIComponent(name.replaceAll('~', '~0').replaceAll('/', '~1'))}`;
  }

  function copy(schema: JsonObject, unrolled?: readonly JsonObject[]): JsonObject {
    const own = Object.entries(before(schema)).filter(([keyword]) => !locating.has(keyword));
    const copied = mapSubschemas(Object.fromEntries(own), (child) => copy(child));
    const { $ref, ...siblings } = copied;
    const target = typeof $ref === 'string' ? resolve($ref, schema) : undefined;
    if (typeof target === 'boolean') return after(joined(target, siblings));
    if (!isObject(target)) return after(copied);
    if (unrolled ? !unrolled.includes(target) : inlines?.(target))
      return after(joined(copy(target, unrolled && [...unrolled, target]), siblings));
    return after({ ...copied, $ref: referenceTo(target, String($ref)) });
  }

  const copied = copy(root, [root]);
  const $defs: [string, unknown][] = [];
  // Copying one definition can add others, which this loop then reaches too.
  for (const [name, target] of definitions) {
    const anchor = Object.hasOwn(kept, name) && !('$id' in objectOf(target)) && objectOf(target).$anchor;
    $defs.push([name, isObject(target) ? { ...(anchor ? { $anchor: anchor } : {}), ...copy(target) } : target]);
  }
  return $defs.length > 0 ? { ...copied, $defs: Object.fromEntries($defs) } : copied;
}
