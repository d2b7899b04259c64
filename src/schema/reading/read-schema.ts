import { isArray, isObject, objectOf, throughJson, type JsonObject } from '../../json/values.js';
import { toDraft2020 } from './dialects.js';
import { inlineReferences } from './inline-references.js';
import { withoutNullableLists } from './nullable.js';
import { standardOf, withOrigin } from '../origins.js';
import { conjunctsOf, resolverOf, type Resolver } from '../references.js';
import { relink } from './relink.js';
import { shapeOf } from '../shape.js';
import { subschemasOf } from '../subschemas.js';

/**
 * What a schema describes. An operation's `input` and `output` keep their references, which name the components of its
 * contracts. `arguments` are those of a prompt, a resource or a sampling tool. `fields` are a form's or a page's.
 */
export type SchemaRole = 'input' | 'output' | 'arguments' | 'fields' | 'answer';

// A library lists one result of a default's function, such as one UUID. A model would send that with every call.
function dropChangingDefaults(schema: JsonObject, writtenAgain: JsonObject): void {
  const again = new Map(subschemasOf(writtenAgain).map(({ at, schema: each }) => [at, each.default]));
  for (const { at, schema: each } of subschemasOf(schema))
    if (JSON.stringify(each.default) !== JSON.stringify(again.get(at))) delete each.default;
}

function fromLibrary(standard: NonNullable<ReturnType<typeof standardOf>>, role: SchemaRole): JsonObject {
  const { vendor = 'its library', jsonSchema } = standard;
  if (role === 'fields' || role === 'answer')
    throw new Error(`a form or a page takes JSON Schema, and was given a schema of ${vendor}. Write its fields out.`);
  const side = role === 'output' ? 'output' : 'input';
  if (!jsonSchema) {
    throw new Error(
      `its ${side} schema is ${vendor}'s, and gives no JSON Schema. ` +
        'Use zod 4.2 or later (not zod/mini), arktype, or valibot wrapped in toStandardJsonSchema.',
    );
  }
  try {
    const write = (): JsonObject => objectOf(throughJson(jsonSchema[side]({ target: 'draft-2020-12' })));
    const schema = write();
    dropChangingDefaults(schema, write());
    if (String(schema.$schema).includes('2020-12')) delete schema.$schema;
    return schema;
  } catch (error) {
    const advice = side === 'output' ? 'End a transform with a schema of its result' : 'Take text and transform it';
    throw new Error(
      `${vendor} cannot write its ${side} schema as JSON Schema: ${(error as Error).message.replace(/\.$/, '')}. ` +
        `${advice}, and describe only what JSON can hold.`,
      { cause: error },
    );
  }
}

// A form's field has one type, and one that is left empty is absent.
function withoutNullableFields(form: JsonObject): JsonObject {
  if (!Object.values(objectOf(form.properties)).some((field) => 'nullable' in objectOf(field))) return form;
  const copy = objectOf(throughJson(form));
  for (const field of Object.values(objectOf(copy.properties))) delete objectOf(field).nullable;
  return copy;
}

/** Whether only an object can pass a schema, by the types of its own alternatives and of what it refers to. */
function allowsOnlyObjects(schema: unknown, resolve: Resolver, depthLeft = 8): boolean {
  const holds = (inner: unknown): boolean => depthLeft > 1 && allowsOnlyObjects(inner, resolve, depthLeft - 1);
  return conjunctsOf(schema, resolve).some(
    ({ type, anyOf, oneOf }) =>
      type === 'object' || [anyOf, oneOf].some((union) => isArray(union) && union.every(holds)),
  );
}

/** Gives the root the `type` that MCP needs, if the schema describes objects. Arguments are objects in any case. */
function withObjectRoot(schema: JsonObject, role: SchemaRole): JsonObject {
  if (schema.type === 'object') return schema;
  const fits = role === 'output' ? allowsOnlyObjects(schema, resolverOf(schema)) : shapeOf(schema).types?.has('object');
  return fits ? { ...schema, type: 'object' } : schema;
}

function jsonSchemaOf(declared: unknown, role: SchemaRole): unknown {
  const standard = standardOf(declared);
  if (standard) return fromLibrary(standard, role);
  // The official SDK also takes an object of fields.
  if (Object.values(objectOf(declared)).some(standardOf))
    throw new Error(`its ${role === 'output' ? role : 'input'} is not a schema. Wrap the fields in z.object().`);
  if (typeof declared === 'boolean')
    return { ...(role === 'output' ? {} : { type: 'object' }), ...(declared ? {} : { not: {} }) };
  return role === 'fields' && isObject(declared) ? withoutNullableFields(declared) : declared;
}

/**
 * The JSON Schema 2020-12 for a schema as its author wrote it, in any dialect or library. `place` must be unique in the
 * app. What is no schema at all comes back as it is, for the caller or the build to refuse.
 */
export function readSchema(declared: object, role: SchemaRole, place: string): object {
  const written = jsonSchemaOf(declared, role);
  if (!isObject(written)) return declared;
  let schema = toDraft2020(written, undefined, role === 'output' ? 'writeOnly' : 'readOnly');
  // A library writes a named schema as a reference, even at the root.
  if (standardOf(declared) && '$ref' in schema) schema = relink(schema, { resolve: resolverOf(schema) });
  if (role !== 'answer' && (role !== 'output' || schema !== declared)) schema = withObjectRoot(schema, role);
  const inlined = inlineReferences(schema);
  if (inlined === declared) return declared;
  const listed = schema === declared ? inlined : withoutNullableLists(inlined);
  const keepsReferences = role !== 'arguments' && role !== 'fields';
  // A copy, as one object may be declared in several places.
  const read = { ...(keepsReferences ? schema : inlined) };
  const isListedAsRead = JSON.stringify(listed) === JSON.stringify(read);
  const origin = { place, declared, listed: isListedAsRead ? read : listed };
  withOrigin(origin.listed, origin);
  return withOrigin(read, origin);
}
