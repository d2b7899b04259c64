import { plainName } from '../../features/connections/plain-name.js';
import { objectOf, quote, type JsonObject } from '../../json/values.js';
import { nearestWord } from '../../schema/spelling.js';
import { typesOf } from '../../schema/subschemas.js';
import { listOf } from './reading/document.js';
import type { Field } from './parameters.js';
import { mapPlaces, placesOf } from './schemas/places.js';

/** Who gives a parameter its value: a member of the caller, or the model. */
export type Source = 'tenant' | 'subject' | 'argument';

/** What `--bind` and `--argument` have decided for a module, by the parameter's name. It holds for every spelling. */
export type Decisions = Readonly<Record<string, Source>>;

/** The name of a parameter, or of a member inside one. */
export interface Named {
  readonly name: string;
  readonly isHeader: boolean;
  /** Whether it comes after `/tenants` in a path, and so names one whatever it is called. */
  readonly followsTenants?: boolean;
}

/** What has been decided for a name. */
export function sourceOf(decisions: Decisions, name: string): Source | undefined {
  return Object.entries(decisions).find(([one]) => plainName(one) === plainName(name))?.[1];
}

/** Whether the caller gives a name its value. */
export const isBound = (decisions: Decisions, name: string): boolean =>
  (sourceOf(decisions, name) ?? 'argument') !== 'argument';

/** The earlier decisions with those of this command. A name that is bound stays so, as a connection may set it. */
export function decide(earlier: Decisions, bind: readonly string[] = [], argument: readonly string[] = []): Decisions {
  const bound = bind.map((text): [string, Source] => {
    const [, name, source] = /^(.+)=(tenant|subject)$/s.exec(text) ?? [];
    if (name === undefined) throw new Error(`--bind ${quote(text)} must be NAME=tenant or NAME=subject.`);
    return [name, source as Source];
  });
  let decisions = earlier;
  for (const [name, source] of [...argument.map((one): [string, Source] => [one, 'argument']), ...bound]) {
    const before = sourceOf(decisions, name);
    if (before === source) continue;
    if (argument.some((one) => source !== 'argument' && plainName(one) === plainName(name)))
      throw new Error(`${quote(name)} has both --bind and --argument. Give one.`);
    if (isBound(decisions, name))
      throw new Error(
        `${quote(name)} is bound to the caller's ${before}. To change that, take it out of the module's parameters.json and its connections.`,
      );
    const others = Object.entries(decisions).filter(([one]) => plainName(one) !== plainName(name));
    decisions = Object.fromEntries([...others, [name, source]]);
  }
  return decisions;
}

/** The names in a field: its own, and those of its members at any depth. */
export function namesIn({ parameter, schema }: Field): Named[] {
  const members = placesOf(schema, () => true).flatMap((place) => place.slice(-1).filter((step) => step !== '*'));
  const inner = members.map((name) => ({ name, isHeader: false }));
  return parameter.in === 'whole-body'
    ? inner
    : [{ name: parameter.name, isHeader: parameter.in === 'header' }, ...inner];
}

function namesTenant({ name, isHeader, followsTenants = false }: Named): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, '-');
  const isAccount = /organi[sz]ation|account|workspace|(^|[^a-z])x?orgs?(id|slug|name|[^a-z]|$)/i.test(words);
  return followsTenants || /(?<!lieu)tenan(t|cy)/i.test(name) || (isHeader && isAccount);
}

/** Whether a name may choose whose data is reached. A server reads `filter[org]` and `org__in` as a bound `org`. */
export function choosesData(decisions: Decisions, named: Named): boolean {
  return namesTenant(named) || named.name.split(/[[\].]|__/).some((part) => part !== '' && isBound(decisions, part));
}

/** Stops an import that would let a model choose whose data the service's credential reaches. */
export function refuseUndecided(
  decisions: Decisions,
  operations: readonly { id: string; names: readonly Named[] }[],
): void {
  const open = new Map<string, string>();
  for (const { id, names } of operations.toReversed())
    for (const { name } of names.filter((one) => choosesData(decisions, one) && !sourceOf(decisions, one.name)))
      open.set(plainName(name), `  ${quote(name)}, as in ${quote(id)}`);
  if (open.size === 0) return;
  const lines = [
    "Nothing was imported. The credential is the service's, and with these a model could choose whose data it reaches:",
    ...open.values(),
    "For each, give --bind NAME=tenant (or =subject) to send the caller's, or --argument NAME to let the model choose.",
  ];
  throw new Error(lines.join('\n'));
}

/** Refuses a new decision for a name that nothing has, as a misspelt one would leave the real one to the model. */
export function refuseUnknownNames(wanted: readonly string[], named: readonly Named[]): void {
  const known = [...new Set(named.map(({ name }) => name))];
  const unknown = wanted.find((name) => !known.some((one) => plainName(one) === plainName(name)));
  if (unknown === undefined) return;
  const near = nearestWord(unknown, known);
  const advice = near
    ? `Did you mean ${quote(near)}?`
    : "For a header that the document omits, set the connection's headers.";
  throw new Error(`The document has no parameter ${quote(unknown)}. ${advice}`);
}

function withoutMembers(schema: JsonObject, isGone: (name: string) => boolean): JsonObject {
  const properties = Object.entries(objectOf(schema.properties));
  if (!properties.some(([name]) => isGone(name))) return schema;
  const required = listOf(schema.required).filter((name) => !isGone(String(name)));
  return { ...schema, properties: Object.fromEntries(properties.filter(([name]) => !isGone(name))), required };
}

/** A field without the bound names, and with the places where `callApi` fills them in. If it is one itself, it is no argument. */
export function withBound(field: Field, decisions: Decisions): Field {
  const { parameter, schema } = field;
  const isGone = (name: string): boolean => isBound(decisions, name);
  const isWhole = parameter.in !== 'whole-body' && isGone(parameter.name);
  const placesWith = (types: RegExp): (readonly string[])[] =>
    placesOf(
      schema,
      (one, place) => (place.length === 0 ? isWhole : isGone(place.at(-1) ?? '')) && types.test(typesOf(one).join()),
    );
  const places = placesWith(/^/);
  if (places.length === 0) return field;
  if (placesWith(parameter.in === 'query' ? /object/ : /object|array/).length > 0)
    throw new Error(`a bound name in ${quote(parameter.name)} is a list or an object, and the caller's value is text.`);
  const numbers = placesWith(/^(integer|number)(,null)?$/);
  const integers = numbers.length > 0 && parameter.in.endsWith('body') ? numbers : undefined;
  if (isWhole) return { ...field, isBound: true, parameter: { ...parameter, integers, bodyType: undefined } };
  return {
    ...field,
    parameter: { ...parameter, integers, boundMembers: places },
    schema: mapPlaces(schema, (one) => withoutMembers(one, isGone)),
  };
}
