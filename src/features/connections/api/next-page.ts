import { isArray, type JsonObject } from '../../../json/values.js';
import { plainName } from '../plain-name.js';
import type { ApiEndpoint, Argument } from './endpoint.js';
import { queryOf } from './request.js';
import { delimiterOf, joinPairs, pairsOf } from './styles.js';

/** The target of a `Link` header's `next` (RFC 8288). Sentry always gives one, and marks the last with `results`. */
function nextLink(header: string): string | undefined {
  const valuesOf = (name: string, parameters = ''): string[] =>
    (new RegExp(`;\\s*${name}\\s*=\\s*("[^"]*"|[^\\s;,]*)`).exec(parameters.toLowerCase())?.[1] ?? '').split(/[\s"]/);
  return [...header.matchAll(/<([^<>]*)>([^<]*)/g)].find(
    ([, , parameters]) =>
      valuesOf('rel', parameters).includes('next') && !valuesOf('results', parameters).includes('false'),
  )?.[1];
}

/** A query in a form that is equal for equal queries, whatever their order and escapes. */
function comparable(query: string, keeps: (name: string, text: string) => boolean): string {
  const kept = new URLSearchParams([...new URLSearchParams(query)].filter(([name, text]) => keeps(name, text)));
  kept.sort();
  return kept.toString();
}

/** The value of an argument that a link's query has, or null if it has none. */
function valueIn(query: string, argument: Argument): unknown {
  const { name, value, numeric, inLink, style = 'form', explode = style === 'form' } = argument;
  const texts = new URLSearchParams(query).getAll(name);
  function read(text: string): unknown {
    if ((inLink === 'boolean' || typeof value === 'boolean') && /^(true|false)$/.test(text)) return text === 'true';
    const isExact = String(Number(text)) === text && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
    return numeric && isExact ? Number(text) : text;
  }
  if (texts[0] === undefined) return null;
  if (inLink !== 'list' && !isArray(value)) return read(texts[0]);
  return (explode ? texts : texts[0].split(delimiterOf(style, String))).map(read);
}

/** The arguments to change so that the link's query is sent, with null for one to leave out. If none do, the link itself. */
export function nextPageOf(
  header: string | null,
  endpoint: ApiEndpoint,
  all: readonly Argument[],
): { nextPage?: JsonObject; nextUrl?: string } {
  const link = nextLink(header ?? '');
  if (link === undefined) return {};
  const query = /\?([^#]*)/.exec(link)?.[1] ?? '';
  const bound = Object.keys(endpoint.bound ?? {}).map(plainName);
  // A link cannot change a bound value, and the connection writes REDACTED over a key that it added to the query.
  const isFree = (name: string, text?: string): boolean => !bound.includes(plainName(name)) && text !== 'REDACTED';
  function isUnchanged(argument: Argument): boolean {
    const sent = argument.value == null ? '' : joinPairs(pairsOf(argument));
    const names = [argument.name, ...new URLSearchParams(sent).keys()];
    const isOwn = (name: string, text: string): boolean => names.includes(name) && isFree(name, text);
    return comparable(sent, isOwn) === comparable(query, isOwn);
  }
  const next = all.map((one) =>
    one.in !== 'query' || isUnchanged(one) ? one : { ...one, value: valueIn(query, one) },
  );
  // The unchanged arguments are left out, as `run` may have added some that the tool's input does not take.
  const changes = next.filter((one, index) => one !== all[index]).map(({ key, value }) => [key, value] as const);
  const isExact = comparable(queryOf(endpoint, next), isFree) === comparable(query, isFree);
  return isExact && changes.some(([, value]) => value !== null)
    ? { nextPage: Object.fromEntries(changes) }
    : { nextUrl: link };
}
