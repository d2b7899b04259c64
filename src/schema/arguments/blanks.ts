// Models fill the optional fields that they have no use for with null or "". Repair drops such a blank only where the
// schema is sure to refuse it. ajv's errors cannot tell that: they are bounded in number, and come from every branch of
// a union.
import { isArray, isObject, objectOf, own, type JsonObject } from '../../json/values.js';
import { sharedResolverOf } from '../references.js';

/** What a model sends for "nothing". */
export type Blank = null | '';

/** The names and indexes that lead from an input's root to one of its values. */
export type Path = readonly (string | number)[];

/** Whether a schema refuses the blank, or undefined if it does not describe the field at all. */
type Refuses = boolean | undefined;

/** The formats that an empty text never has. It is a valid `uri-reference`, `regex` and so on. */
const neverEmpty = new Set(
  `date time date-time iso-time iso-date-time duration uri url iri email idn-email hostname idn-hostname ipv4 ipv6 uuid
  json-pointer-uri-fragment relative-json-pointer`.split(/\s+/),
);

const listed = (value: unknown): readonly unknown[] => (isArray(value) ? value : []);

const matches = (pattern: string, text: string): boolean => new RegExp(pattern, 'u').test(text);

function keywordsRefuse(schema: JsonObject, blank: Blank): boolean {
  const { type, nullable, minLength, pattern, format } = schema;
  const types = [type ?? [], nullable === true ? 'null' : []].flat();
  if (type !== undefined && !types.includes(blank === null ? 'null' : 'string')) return true;
  if (('const' in schema && schema.const !== blank) || (isArray(schema.enum) && !schema.enum.includes(blank)))
    return true;
  if (blank === null) return false;
  return (
    Number(minLength) > 0 || neverEmpty.has(String(format)) || (typeof pattern === 'string' && !matches(pattern, ''))
  );
}

function childrenOf(schema: JsonObject, step: Path[number]): unknown[] {
  if (typeof step === 'number') return [listed(schema.prefixItems)[step] ?? schema.items];
  const patterned = Object.entries(objectOf(schema.patternProperties)).filter(([pattern]) => matches(pattern, step));
  const named = [own(objectOf(schema.properties), step) ?? [], patterned.map(([, child]) => child)].flat();
  // A key that is not allowed at all is most likely misspelt, so its blank stays for the error to name it.
  return named.length > 0 ? named : [schema.additionalProperties].filter(isObject);
}

/** Joins the answers of schemas that must all hold (`some` refusal is enough), or of alternatives (`every`). */
function joined(answers: readonly Refuses[], rule: 'some' | 'every'): Refuses {
  const given = answers.filter((answer) => answer !== undefined);
  return given.length === 0 ? undefined : given[rule](Boolean);
}

/** Whether a schema is sure to refuse a blank at this path. In a union, one branch that allows it there is enough. */
export function refusesBlank(root: object, path: Path, blank: Blank): boolean {
  // Each schema is judged once at each depth, or a recursive union would double the work with every level.
  const judged: Map<JsonObject, Refuses>[] = [];

  function refusalOf(schema: unknown, depth: number): Refuses {
    if (typeof schema === 'boolean') return depth === path.length ? !schema : undefined;
    if (!isObject(schema)) return undefined;
    const known = (judged[depth] ??= new Map<JsonObject, Refuses>());
    if (known.has(schema)) return known.get(schema);
    known.set(schema, undefined);
    const answer = judge(schema, depth);
    known.set(schema, answer);
    return answer;
  }

  function judge(schema: JsonObject, depth: number): Refuses {
    const step = path[depth];
    const here = (branch: unknown): Refuses => refusalOf(branch, depth);
    const { $ref, allOf, anyOf, oneOf } = schema;
    const direct =
      step === undefined
        ? [keywordsRefuse(schema, blank)]
        : childrenOf(schema, step).map((child) => refusalOf(child, depth + 1));
    const referred = typeof $ref === 'string' ? sharedResolverOf(root)($ref, schema) : undefined;
    const unions = [anyOf, oneOf].map((branches) => joined(listed(branches).map(here), 'every'));
    return joined([...direct, here(referred), ...listed(allOf).map(here), ...unions], 'some');
  }

  return refusalOf(root, 0) === true;
}
