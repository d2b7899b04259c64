import { isArray, objectOf, quote, type JsonObject } from '../../../json/values.js';
import { hasLibrary, listingOf } from '../../../schema/origins.js';
import { subschemasOf, typesOf, type Subschema } from '../../../schema/subschemas.js';
import type { DeclaredSchema } from '../declared-schemas.js';

/** Under these keywords a schema narrows a value that is described elsewhere, so it may be partial. */
const narrowing = ['if', 'then', 'else', 'not', 'dependentSchemas', 'dependencies', 'contains', 'allOf'];
const describing = ['properties', '$ref', 'allOf', 'anyOf', 'oneOf'];

/** What in a pattern some clients refuse, if anything. */
export function unportablePart(pattern: string): string | undefined {
  // Escapes and character classes are matched whole, so that nothing inside one is taken for a group.
  for (const [part] of pattern.matchAll(/\\.|\[(?:\\.|[^\\\]])*\]|\(\?<?[=!]/gs)) {
    if (/^\\[1-9k]$/.test(part)) return 'a backreference';
    if (part.startsWith('(')) return part.includes('<') ? 'a lookbehind' : 'a lookahead';
  }
  return undefined;
}

function* subschemaWarnings({ schema, at, via }: Subschema): Generator<string> {
  for (const name of Object.keys(objectOf(schema.properties))) {
    if (!/^[\w.-]{1,64}$/.test(name)) {
      yield `${at} has the property ${quote(name)}, and some clients refuse such a name. Use at most 64 letters, digits, _, . and -.`;
    }
  }
  const part = typeof schema.pattern === 'string' ? unportablePart(schema.pattern) : undefined;
  if (part) yield `${at} has ${part} in its pattern, which some clients refuse. Put that rule in check.`;
  if (isArray(schema.type)) {
    yield `${at} has a list as its type, which some clients refuse. Give it one type, or an anyOf with a branch for each.`;
  }
  const isPartial = via.some((keyword) => narrowing.includes(keyword));
  if (typesOf(schema).includes('object') && !isPartial && !describing.some((keyword) => keyword in schema)) {
    yield `${at} is an object without properties, which some clients refuse. Describe its members, or add properties: {}.`;
  }
}

/** Whether a schema says what becomes of a key that it does not name: itself, or in each of its alternatives. */
function decidesOnOtherKeys(schema: JsonObject): boolean {
  if ('additionalProperties' in schema || 'unevaluatedProperties' in schema) return true;
  const decides = (part: unknown): boolean => decidesOnOtherKeys(objectOf(part));
  const { allOf, anyOf, oneOf } = schema;
  return (
    (isArray(allOf) && allOf.some(decides)) || [anyOf, oneOf].some((union) => isArray(union) && union.every(decides))
  );
}

/** What in a tool's input is legal, but is refused by some model's API or hides a model's mistake. */
export function* modelInputWarnings({ use, schema }: DeclaredSchema): Generator<string> {
  if (use !== 'tool-input' && use !== 'sampling-tool') return;
  if (!decidesOnOtherKeys(objectOf(listingOf(schema)))) {
    // additionalProperties would refuse the keys that the schema's parts name.
    const isCombined = ['$ref', 'allOf', 'anyOf', 'oneOf'].some((combinator) => combinator in schema);
    const keyword = isCombined ? 'unevaluatedProperties' : 'additionalProperties';
    const fix = hasLibrary(schema)
      ? 'Use a strict object, such as z.strictObject, or z.looseObject if that is meant.'
      : `Add ${keyword}: false, or true if that is meant.`;
    yield `it allows any other key, so a call with a mistyped key runs without that argument. ${fix}`;
  }
  for (const subschema of subschemasOf(schema)) yield* subschemaWarnings(subschema);
}
