import { isArray, isObject, objectOf, throughJson, type JsonObject } from '../../json/values.js';
import { mayRefuseNull, orNull } from './nullable.js';
import { withoutRequired, type OneWayFlag } from './one-way.js';
import { unicodePattern } from './patterns.js';
import { defaultOf, reachableFrom, resolverOf, type Resolver } from '../references.js';
import { hasDynamicReferences, isAnnotation, relink } from './relink.js';
import { mapSubschemas, subschemasOf } from '../subschemas.js';

/** Rewrites one schema object, and not those inside it. It gives the same object if it has nothing to do. */
type Rewrite = (schema: JsonObject) => JsonObject;

const without = (schema: JsonObject, ...keywords: string[]): JsonObject =>
  keywords.some((keyword) => keyword in schema)
    ? Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)))
    : schema;

// Draft-04 and OpenAPI 3.0: `exclusiveMinimum: true` changes the meaning of `minimum`.
const exclusiveBound =
  (exclusive: string, inclusive: string): Rewrite =>
  (schema) => {
    if (typeof schema[exclusive] !== 'boolean') return schema;
    if (!schema[exclusive] || !(inclusive in schema)) return without(schema, exclusive);
    return { ...without(schema, inclusive), [exclusive]: schema[inclusive] };
  };

// Draft-07, section 6.4: `additionalItems` counts only after a list of `items`.
const tuple: Rewrite = (schema) => {
  if (!isArray(schema.items) || 'prefixItems' in schema) return without(schema, 'additionalItems');
  const { items, additionalItems, ...rest } = schema;
  return {
    ...rest,
    ...(items.length > 0 ? { prefixItems: items } : {}),
    ...(additionalItems === undefined ? {} : { items: additionalItems }),
  };
};

const dependencies: Rewrite = (schema) => {
  if (!isObject(schema.dependencies) || 'dependentRequired' in schema || 'dependentSchemas' in schema) return schema;
  const rewritten = without(schema, 'dependencies');
  for (const [name, dependency] of Object.entries(schema.dependencies)) {
    const keyword = isArray(dependency) ? 'dependentRequired' : 'dependentSchemas';
    rewritten[keyword] = { ...objectOf(rewritten[keyword]), [name]: dependency };
  }
  return rewritten;
};

const annotations: Rewrite = (schema) => {
  const rest = without(schema, 'example', 'xml', 'externalDocs', 'discriminator');
  return schema.example === undefined || 'examples' in schema ? rest : { ...rest, examples: [schema.example] };
};

const pattern: Rewrite = (schema) => {
  const rewritten = typeof schema.pattern === 'string' ? unicodePattern(schema.pattern) : schema.pattern;
  return rewritten === schema.pattern ? schema : { ...schema, pattern: rewritten };
};

const patternProperties: Rewrite = (schema) => {
  const members = Object.entries(objectOf(schema.patternProperties));
  if (members.every(([key]) => unicodePattern(key) === key)) return schema;
  const rewritten = new Map<string, unknown>();
  for (const [key, member] of members.map(([written, one]) => [unicodePattern(written), one] as const))
    rewritten.set(key, rewritten.has(key) ? { allOf: [rewritten.get(key), member] } : member);
  return { ...schema, patternProperties: Object.fromEntries(rewritten) };
};

const nullable: Rewrite = (schema) => {
  // A header's parameter must be listed with one type, and ajv reads `nullable` beside a type by itself.
  if (typeof schema.nullable !== 'boolean' || 'x-mcp-header' in schema) return schema;
  const rest = without(schema, 'nullable');
  if (!schema.nullable) return rest;
  if (mayRefuseNull.some((keyword) => keyword in rest)) return orNull(rest);
  if (rest.type !== undefined) rest.type = [...new Set([rest.type, 'null'].flat())];
  if (isArray(rest.enum)) rest.enum = [...new Set([...rest.enum, null])];
  return rest;
};

// Some generators of OpenAPI documents quote every value, as in `"maximum": "50"`.
const unquoted: Rewrite = (schema) => {
  const isQuoted = (keyword: string, value: unknown): value is string =>
    typeof value === 'string' &&
    ((/^(m(in|ax)(imum|Length|Items|Properties)|multipleOf)$/.test(keyword) &&
      /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value)) ||
      (/^(nullable|deprecated|readOnly|writeOnly|uniqueItems|additionalProperties|exclusiveM..imum)$/.test(keyword) &&
        /^(true|false)$/.test(value)));
  return Object.fromEntries(
    Object.entries(schema).map(([keyword, value]) => [keyword, isQuoted(keyword, value) ? JSON.parse(value) : value]),
  );
};

const rewrites = [
  exclusiveBound('exclusiveMinimum', 'minimum'),
  exclusiveBound('exclusiveMaximum', 'maximum'),
  tuple,
  dependencies,
  annotations,
  pattern,
  patternProperties,
  nullable,
];

const rewrite: Rewrite = (schema) => rewrites.reduce((rewritten, next) => next(rewritten), schema);

const rewriteInPlace: Rewrite = (schema) => rewrite(mapSubschemas(schema, rewriteInPlace));

/** Whether a schema's `$schema` names draft-04, draft-06 or draft-07. */
export function isOlderDraft(schema: unknown): boolean {
  return /^https?:\/\/json-schema\.org\/draft-0[467]\/schema#?$/.test(String(objectOf(schema).$schema));
}

/** The keywords that draft-07 ignores, as they stand beside a `$ref` (section 8.3). `nullable` is OpenAPI's, and counts. */
export function ignoredBesideReference(schema: JsonObject): string[] {
  if (typeof schema.$ref !== 'string') return [];
  const counts = /^(\$ref|\$schema|\$id|\$defs|definitions|nullable)$/;
  return Object.keys(schema).filter((keyword) => !isAnnotation(keyword) && !counts.test(keyword));
}

// Before 2019-09 an `$id` beside a `$ref` sets no base, and draft-04 calls it `id`.
function normalizeIds(root: JsonObject): void {
  for (const { schema } of subschemasOf(root)) {
    if (typeof schema.id === 'string') schema.$id ??= schema.id;
    delete schema.id;
    if ('$ref' in schema && schema !== root) delete schema.$id;
  }
}

/** The schema with the `components` that stand beside its references at its root too, where `#/components/` leads. */
function withComponentsAtRoot(root: JsonObject): JsonObject {
  const holders = subschemasOf(root).filter(({ schema }) => schema === root || '$ref' in schema);
  const [components, other] = new Set(holders.map(({ schema }) => schema.components).filter(isObject));
  if (other) throw new Error('its schema has two different `components`. Merge them, and pass the result at its root.');
  return components === undefined || components === root.components ? root : { ...root, components };
}

// `nullable` puts a reference into an `anyOf`, from which its target's default would not be filled in.
function withNullableDefault(schema: JsonObject, written: JsonObject, resolve: Resolver): JsonObject {
  const value = schema.nullable === true ? defaultOf(written, resolve) : undefined;
  return value === undefined ? schema : { ...schema, default: value };
}

/**
 * Translates a schema of draft-04 to draft-07, or of OpenAPI, into JSON Schema 2020-12 that stands alone: what it refers
 * to is in its `$defs`. A schema that needs no change comes back as the same object, and none is ever altered.
 *
 * `document` is the OpenAPI document (2.0, 3.0 or 3.1) in which references are looked up. Without one they are looked up
 * in the schema, which may carry a document's `components`. In such a schema, a property with the flag `absent` is not required.
 */
export function toDraft2020(given: JsonObject, document?: JsonObject, absent?: OneWayFlag): JsonObject {
  const declared = withComponentsAtRoot(given);
  const isOpenApi = document !== undefined || isObject(declared.components);
  const older = isOlderDraft(declared) || /^(2|3\.0)/.test(String(document?.swagger ?? document?.openapi));
  const needsWork = (schema: JsonObject): boolean => 'definitions' in schema || rewrite(schema) !== schema;
  if (!older && !isOpenApi && !reachableFrom(declared).some(needsWork)) return declared;

  let root = declared;
  if (isOlderDraft(declared)) normalizeIds((root = objectOf(throughJson(declared))));
  if (hasDynamicReferences(root)) return rewriteInPlace(root);

  const resolve = resolverOf(document ?? root);
  function fromOpenApi(schema: JsonObject): JsonObject {
    const own = absent ? withoutRequired(absent, schema, resolve) : schema;
    return unquoted(schema === root || '$ref' in schema ? without(own, 'components') : own);
  }
  function before(schema: JsonObject): JsonObject {
    const own = withNullableDefault(isOpenApi ? fromOpenApi(schema) : schema, schema, resolve);
    // MCP needs the root's `type`, whatever else is there.
    const ignored = ignoredBesideReference(own).filter((keyword) => schema !== root || keyword !== 'type');
    return older ? without(own, ...ignored) : own;
  }
  if (older || root.$schema === undefined) return relink(root, { resolve, before, after: rewrite });
  return { $schema: root.$schema, ...relink(root, { resolve, before, after: rewrite, kept: objectOf(root.$defs) }) };
}
