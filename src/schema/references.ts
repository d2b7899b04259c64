import { atPointer, isObject, objectOf, type JsonObject } from '../json/values.js';
import { mapSubschemas } from './subschemas.js';

/** Gives what a reference in the subschema `from` points to, or undefined. */
export type Resolver = (reference: string, from: JsonObject) => unknown;

const rootUri = 'schema://root/';

/** A URI's fragment as a JSON Pointer. A stray `%` is taken as it is. */
export function decodeFragment(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

/** Finds what a reference in one of a schema's subschemas points to (JSON Schema 2020-12, section 8.2). */
export function resolverOf(root: JsonObject): Resolver {
  const located = new Map<string, JsonObject>();
  const bases = new Map<JsonObject, string>();
  const absolute = (reference: string, base?: string): string =>
    URL.canParse(reference, base) ? new URL(reference, base).href : reference;
  function index(schema: JsonObject, outer: string): void {
    // Draft-07 writes an anchor as the fragment of an `$id`.
    const [base = outer, fragment] = typeof schema.$id === 'string' ? absolute(schema.$id, outer).split('#') : [];
    bases.set(schema, base);
    if (!located.has(base)) located.set(base, schema);
    for (const anchor of [schema.$anchor, schema.$dynamicAnchor, fragment]) {
      if (typeof anchor === 'string') located.set(`${base}#${anchor}`, schema);
    }
    mapSubschemas(schema, (child) => index(child, base));
  }
  index(root, rootUri);
  return (reference, from) => {
    const uri = absolute(reference, bases.get(from) ?? bases.get(root));
    const [resource = '', fragment = ''] = uri.split('#');
    if (fragment !== '' && !fragment.startsWith('/')) return located.get(uri);
    return atPointer(located.get(resource), decodeFragment(fragment));
  };
}

const resolvers = new WeakMap<object, Resolver>();

/** `resolverOf` for a schema that no longer changes. It is indexed once, and only if a reference is followed. */
export function sharedResolverOf(root: object): Resolver {
  return (reference, from) => {
    const resolve = resolvers.get(root) ?? resolverOf(objectOf(root));
    resolvers.set(root, resolve);
    return resolve(reference, from);
  };
}

/** Some schemas, and those that they lead to through `$ref` and these combinators. The nearest come first, and each once. */
export function lookThrough(
  starts: readonly unknown[],
  resolve: Resolver,
  combinators: readonly string[],
): JsonObject[] {
  const found = new Set(starts.filter(isObject));
  for (const schema of found) {
    const target = typeof schema.$ref === 'string' ? resolve(schema.$ref, schema) : undefined;
    for (const next of [target, ...combinators.flatMap((keyword) => schema[keyword])])
      if (isObject(next)) found.add(next);
  }
  return [...found];
}

/** A schema and those that hold wherever it does, through `$ref` and `allOf`. */
export function conjunctsOf(start: unknown, resolve: Resolver): JsonObject[] {
  return lookThrough([start], resolve, ['allOf']);
}

/** A schema's `default`: its own, or else the first that its `$ref` or its `allOf` leads to. */
export function defaultOf(schema: unknown, resolve: Resolver): unknown {
  return conjunctsOf(schema, resolve).find((each) => each.default !== undefined)?.default;
}

/** A schema, every schema object inside it, and those that its references find under keys of the author's own. */
export function reachableFrom(root: JsonObject): JsonObject[] {
  let resolve: Resolver | undefined;
  const found = new Set([root]);
  for (const schema of found) {
    mapSubschemas(schema, (child) => found.add(child));
    const target = typeof schema.$ref === 'string' && (resolve ??= resolverOf(root))(schema.$ref, schema);
    if (isObject(target)) found.add(target);
  }
  return [...found];
}
