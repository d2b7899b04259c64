// Slips that are common in documents. Taken at its word, each makes a schema that is invalid or that no value fits.
import { isArray, isObject, objectOf, own, tryParse, type JsonObject } from '../../../json/values.js';
import { typesOf } from '../../../schema/subschemas.js';

/** YAML reads a key with nothing after it as null. */
function withoutBlanks(schema: JsonObject): JsonObject {
  const isBlank = ([keyword, value]: [string, unknown]): boolean =>
    keyword === 'enum' ? !isArray(value) || value.length === 0 : value === null && !/^(const|default)$/.test(keyword);
  const kept = Object.fromEntries(Object.entries(schema).filter((entry) => !isBlank(entry)));
  if (!isObject(kept.properties)) return kept;
  const properties = Object.entries(kept.properties).map(([name, property]) => [name, property ?? {}] as const);
  return { ...kept, properties: Object.fromEntries(properties) };
}

/** JSON Schema's name for each type that other languages name otherwise. */
const synonyms: Readonly<Record<string, string>> = {
  int: 'integer',
  long: 'integer',
  float: 'number',
  double: 'number',
  bool: 'boolean',
  date: 'string',
  datetime: 'string',
  list: 'array',
};

function typeNamed(written: unknown): unknown {
  // YAML reads the null of `[string, null]` as a value.
  if (typeof written !== 'string') return written ?? 'null';
  return own(synonyms, written.toLowerCase()) ?? written.toLowerCase();
}

/** A choice as the type that its schema names: `1` under `string` means `"1"`, and `"1"` under `integer` means `1`. */
function asType(choice: unknown, type: unknown): unknown {
  if (type === 'string') return typeof choice === 'number' || typeof choice === 'boolean' ? String(choice) : choice;
  const parsed = typeof choice === 'string' ? tryParse(choice) : undefined;
  return typeof parsed === (type === 'integer' ? 'number' : type) ? parsed : choice;
}

function withTypedChoices(schema: JsonObject): JsonObject {
  const { enum: choices, ...rest } = schema;
  const [type, otherType] = typesOf(schema).filter((one) => one !== 'null');
  if (!isArray(choices) || type === undefined || otherType !== undefined) return schema;
  if (type !== 'array') return { ...schema, enum: [...new Set(choices.map((choice) => asType(choice, type)))] };
  // Choices that are no lists were meant for the list's items.
  return choices.some(isArray) ? schema : { ...rest, items: { enum: choices, ...objectOf(schema.items) } };
}

/** One schema object as its author meant it. Those inside it are left as they are. */
export function withoutSlips(given: JsonObject): JsonObject {
  const schema = withoutBlanks(given);
  if (schema.type === 'any') delete schema.type;
  if (schema.type === 'file' || schema.format === 'file') Object.assign(schema, { type: 'string', format: 'binary' });
  // No specification has the format `url`, and the validator's refuses such as `http://localhost`.
  if (schema.format === 'url') schema.format = 'uri';
  if (schema.type === 'long' || schema.format === 'uint64') schema.format = 'int64';
  if ('type' in schema)
    schema.type = isArray(schema.type) ? [...new Set(schema.type.map(typeNamed))] : typeNamed(schema.type);
  // A pattern that is written as a literal, such as `/^a$/i`, is left to the API.
  if (typeof schema.pattern === 'string' && /^\/(\^.*|.*\$)\/[a-z]*$/s.test(schema.pattern)) delete schema.pattern;
  return withTypedChoices(schema);
}
