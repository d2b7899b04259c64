import { isObject, objectOf, type JsonObject } from '../../json/values.js';
import { resolverOf } from '../references.js';
import { hasDynamicReferences, relink } from './relink.js';
import { mapSubschemas, subschemasOf } from '../subschemas.js';

/** The most subschemas in a listing. Each level of shared definitions can multiply their number. */
const mostSubschemas = 2000;

/** A 2020-12 schema for clients that follow no `$ref`: each reference that is not part of a cycle is written out. */
export function inlineReferences(root: JsonObject): JsonObject {
  if (hasDynamicReferences(root) || !subschemasOf(root).some(({ schema }) => '$ref' in schema)) return root;
  const resolve = resolverOf(root);

  function targetOf(schema: JsonObject): JsonObject[] {
    const target = typeof schema.$ref === 'string' ? resolve(schema.$ref, schema) : undefined;
    return isObject(target) ? [target] : [];
  }
  function childrenOf(schema: JsonObject): JsonObject[] {
    const children: JsonObject[] = [];
    mapSubschemas(schema, (child, keyword) => keyword === '$defs' || children.push(child));
    return children;
  }

  const cyclic = new Map<JsonObject, boolean>();
  function isInCycle(target: JsonObject): boolean {
    if (!cyclic.has(target)) {
      const reached = new Set([...childrenOf(target), ...targetOf(target)]);
      for (const schema of reached) for (const next of [...childrenOf(schema), ...targetOf(schema)]) reached.add(next);
      cyclic.set(target, reached.has(target));
    }
    return cyclic.get(target) === true;
  }

  // Counts a schema's subschemas as they would be written out, and stops once there are too many.
  let count = 0;
  const hoisted = new Set([root]);
  function measure(schema: JsonObject): void {
    if (++count > mostSubschemas) return;
    childrenOf(schema).forEach(measure);
    for (const target of targetOf(schema)) {
      if (isInCycle(target)) hoisted.add(target);
      else measure(target);
    }
  }
  hoisted.forEach(measure);
  if (count > mostSubschemas) return root;

  // MCP's conformance suite requires that a schema which says it is 2020-12 keeps `$schema` and `$defs` (SEP-1613).
  const { $schema, $defs } = root;
  const inlines = (target: JsonObject): boolean => !isInCycle(target);
  if ($schema === undefined) return relink(root, { resolve, inlines });
  return { $schema, ...relink(root, { resolve, inlines, kept: objectOf($defs) }) };
}
