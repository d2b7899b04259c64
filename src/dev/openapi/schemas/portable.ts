// What the build warns of in an input is written here in a form that every client takes, or is left to the API.
import { isNested, modestLength, repeatsFreely } from '../../bundle/checks/costly-keywords.js';
import { unportablePart } from '../../bundle/checks/model-inputs.js';
import { isArray, objectOf, type JsonObject } from '../../../json/values.js';
import { mayRefuseNull, orNull } from '../../../schema/reading/nullable.js';
import { isAnnotation } from '../../../schema/reading/relink.js';
import { mapSubschemas, typesOf } from '../../../schema/subschemas.js';
import { listOf, textOf } from '../reading/document.js';

const anyType = ['string', 'number', 'boolean', 'object', 'array', 'null'];

/** The keywords that apply to only one type of value. */
const keywordsOf: Readonly<Record<string, RegExp>> = {
  string: /^(pattern|m..Length|content.*)$/,
  number: /^(multipleOf|m..imum|exclusiveM..imum)$/,
  array: /^(items|.+Items|contains|.+Contains)$/,
  object: /^(properties|.+Properties|propertyNames|required|dependent.+)$/,
};

/** A pattern that one of these fits is for a text that can be long, which a `maxLength` of ours would refuse. */
const longTexts = ['Some words, and more.', 'QUJD+/8=', 'data:image/png;base64,QUJD', '<a>b</a>', '{"a":1}'];

function withSafePattern(schema: JsonObject): JsonObject {
  const { pattern, ...rest } = schema;
  if (typeof pattern !== 'string') return schema;
  const { maxLength } = schema;
  if (!unportablePart(pattern) && !isNested(pattern)) {
    if (!repeatsFreely(pattern) || Number(maxLength) <= modestLength) return schema;
    const isForLongText = maxLength !== undefined || longTexts.some((text) => new RegExp(pattern, 'u').test(text));
    if (!isForLongText) return { ...schema, maxLength: modestLength };
  }
  return { ...rest, description: `${textOf(schema.description)} Pattern: ${pattern}`.trim() };
}

/** Members whose names have a slow pattern are allowed under any name. */
function withSafeNames(schema: JsonObject): JsonObject {
  if (!Object.keys(objectOf(schema.patternProperties)).some(repeatsFreely)) return schema;
  return Object.fromEntries(Object.entries(schema).filter(([key]) => !/^(pattern|additional)Properties$/.test(key)));
}

const typeOfValue = (value: unknown): string => (value === null ? 'null' : isArray(value) ? 'array' : typeof value);

/** Names the types of a property that has none: those of its choices, or else all. */
function typed(schema: JsonObject): JsonObject {
  if (['type', 'allOf', 'anyOf', 'oneOf'].some((keyword) => keyword in schema)) return schema;
  const choices = 'const' in schema ? [schema.const] : listOf(schema.enum);
  const meant = 'properties' in schema ? ['object', 'null'] : 'items' in schema ? ['array', 'null'] : anyType;
  return { ...schema, type: choices.length > 0 ? [...new Set(choices.map(typeOfValue))] : meant };
}

/** Gives an object `properties` that name all it requires, and a list `items`. */
function described(schema: JsonObject): JsonObject {
  if (schema.type === 'array') return { ...schema, items: schema.items ?? {} };
  if (schema.type !== 'object' && !('properties' in schema)) return schema;
  const properties = objectOf(schema.properties);
  const stray = listOf(schema.required)
    .map(String)
    .filter((name) => !Object.hasOwn(properties, name));
  const all = [
    ...Object.entries(properties),
    ...stray.map((name) => [name, objectOf(schema.additionalProperties)] as const),
  ];
  const named = all.map(([name, one]) => [name, one === false ? one : typed(objectOf(one))] as const);
  return { ...schema, properties: Object.fromEntries(named) };
}

/** Writes a list of types as an `anyOf`, each branch with the keywords and the choices of its type. */
function withOneType(schema: JsonObject): JsonObject {
  if (!isArray(schema.type)) return schema;
  const members = Object.entries(schema).filter(([keyword]) => keyword !== 'type');
  const branches = schema.type.flatMap((type) => {
    const kind = type === 'integer' ? 'number' : type;
    if (type === 'null' && !mayRefuseNull.some((keyword) => keyword in schema) && !('enum' in schema))
      return [{ type }];
    const isOthers = (keyword: string): boolean =>
      Object.entries(keywordsOf).some(([other, keywords]) => other !== kind && keywords.test(keyword));
    const branch = { type, ...Object.fromEntries(members.filter(([key]) => !isAnnotation(key) && !isOthers(key))) };
    if (!isArray(schema.enum)) return [branch];
    const choices = schema.enum.filter((choice) => typeOfValue(choice) === kind);
    return choices.length === 0 ? [] : [type === 'null' ? { type } : { ...branch, enum: choices }];
  });
  const annotations = Object.fromEntries(members.filter(([keyword]) => isAnnotation(keyword)));
  return branches.length > 1 ? { ...annotations, anyOf: branches } : { ...branches[0], ...annotations };
}

/** A tidy schema in the form that draws no warning from the build. */
export function portable(given: JsonObject): JsonObject {
  const schema = described(withOneType(withSafeNames(withSafePattern(given))));
  // Under a condition, a schema with a part left out would refuse more instead of less.
  return mapSubschemas(schema, (child, keyword) => (/^(not|if)$/.test(keyword) ? child : portable(child)));
}

/** A schema that allows null too. */
export function nullable(schema: JsonObject): JsonObject {
  const branches = [schema, ...listOf(schema.anyOf)];
  return branches.some((branch) => typesOf(branch).includes('null')) ? schema : orNull(schema);
}
