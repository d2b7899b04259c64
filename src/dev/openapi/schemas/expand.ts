import { atPointer, isObject, objectOf, type JsonObject } from '../../../json/values.js';
import { decodeFragment } from '../../../schema/references.js';
import { mapSubschemas } from '../../../schema/subschemas.js';
import { mergeAllOf } from './all-of.js';
import { brokenReference, listOf } from '../reading/document.js';
import { placesOf } from './places.js';

/** The keywords whose schemas describe the same value as their parent does, and not a part of it. */
const sameValue = ['allOf', 'anyOf', 'oneOf'];

/** A schema under one of these must be whole: with a part left out, it would refuse more instead of less. */
const conditions = ['not', 'if', 'then', 'else'];

/** A reference that is being written out, and how deep in the value it stands. */
interface Visit {
  readonly reference: string;
  readonly depth: number;
}

/** What is said of a value whose members are not described. */
function summary({ type, description }: JsonObject, remark: string): JsonObject {
  const said = { description: typeof description === 'string' ? `${remark} ${description}` : remark };
  return type === undefined ? said : { type, ...said };
}

/**
 * A copy of a 2020-12 schema with no reference and, where possible, no `allOf`. A recursive schema is written out twice,
 * and objects below `deepest` are not described; the API still checks both. Undefined if it has over `most` subschemas.
 */
export function expand(root: JsonObject, deepest: number, most: number): JsonObject | undefined {
  let count = 0;
  let cuts = 0;
  const cut = (schema: JsonObject, remark: string): JsonObject => (cuts++, summary(schema, remark));

  function follow(reference: string, depth: number, visits: readonly Visit[]): unknown {
    const target = reference.startsWith('#/$defs/') ? atPointer(root, decodeFragment(reference)) : undefined;
    if (!isObject(target)) throw brokenReference(reference);
    const earlier = visits.filter((visit) => visit.reference === reference);
    // A subtype that inherits from the union which lists it adds nothing the second time.
    if (earlier.some((visit) => visit.depth === depth)) return {};
    if (earlier.length === 2) return cut(target, 'Nests further, in the same shape.');
    return copy(target, depth, [...visits, { reference, depth }]);
  }

  function copy(schema: JsonObject, depth: number, visits: readonly Visit[]): JsonObject {
    if (++count > most) return {};
    if (depth > deepest && 'properties' in schema) return cut(schema, "See the API's documentation for its members.");
    const { $ref, ...rest } = schema;
    const { $ref: unread } = objectOf(schema.properties);
    if (typeof unread === 'string') throw brokenReference(unread);
    delete rest.$defs;
    const before = cuts;
    const copied = mapSubschemas(rest, (child, keyword) =>
      copy(child, [...sameValue, ...conditions].includes(keyword) ? depth : depth + 1, visits),
    );
    const kept = Object.entries(copied).filter(([keyword]) => cuts === before || !conditions.includes(keyword));
    const own = mergeAllOf(Object.fromEntries(kept));
    return typeof $ref === 'string' ? mergeAllOf({ allOf: [objectOf(follow($ref, depth, visits)), own] }) : own;
  }

  const expanded = copy(root, 0, []);
  return count > most ? undefined : expanded;
}

/** An expanded schema in which the objects below `deepest` describe only the members that they require, or that matter. */
export function pruned(schema: JsonObject, deepest: number, matters: (name: string) => boolean): JsonObject {
  const all = Object.entries(objectOf(schema.properties));
  const isKept = ([name, member]: [string, unknown]): boolean =>
    listOf(schema.required).includes(name) ||
    placesOf(objectOf(member), (_one, place) => matters(place.at(-1) ?? name)).length > 0;
  const kept = deepest < 0 ? all.filter(isKept) : all;
  const rest = {
    ...summary(schema, "See the API's documentation for its other members."),
    additionalProperties: undefined,
  };
  const own = kept.length < all.length ? { ...schema, ...rest, properties: Object.fromEntries(kept) } : schema;
  return mapSubschemas(own, (child, keyword) =>
    conditions.includes(keyword) ? child : pruned(child, sameValue.includes(keyword) ? deepest : deepest - 1, matters),
  );
}
