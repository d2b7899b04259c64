import type { ConnectionRequest } from '../../../core/definitions/connection.js';
import { isObject } from '../../../json/values.js';
import { bodyOf } from './body.js';
import { unsendable, type ApiEndpoint, type Argument } from './endpoint.js';
import { encode, encodeReserved, inlineText, joinPairs, pairsOf, type Pair } from './styles.js';

function pathOf(template: string, all: readonly Argument[]): string {
  return template.replace(/\{([^{}]+)\}/g, (_placeholder, name: string) => {
    const argument = all.find((one) => one.in === 'path' && one.name === name);
    if (!argument) throw new Error(`The path ${template} has {${name}}, which is not among its parameters.`);
    const text = argument.value == null ? '' : inlineText(argument, argument.allowReserved ? encodeReserved : encode);
    // Such a value would lead to another of the API's paths, at once or in a server that decodes the slash.
    if (/^$|^\/|(^|\/|%5C)\.\.?($|\/|%5C)/.test(text.replaceAll('%2F', '/')))
      throw unsendable(argument, 'Must not be empty, start with "/", or have "." or ".." as a segment.');
    return text;
  });
}

/** The pairs of one location. The members of an exploded object may not stand in for another parameter. */
function pairsIn(location: 'query' | 'cookie', all: readonly Argument[], fixed: readonly string[] = []): Pair[] {
  const here = all.filter((argument) => argument.in === location);
  return here.flatMap((argument) => {
    if (argument.value == null) return [];
    const pairs = pairsOf(argument);
    const others = [...fixed, ...here.filter((one) => one !== argument).map(({ name }) => name)];
    const taken = isObject(argument.value) && others.find((name) => pairs.some(([key]) => key === encode(name)));
    if (taken) throw unsendable(argument, `Must not have the member "${taken}", which is another parameter.`);
    return pairs;
  });
}

function headersOf({ accept = 'application/json' }: ApiEndpoint, all: readonly Argument[]): Headers {
  const headers = new Headers({ accept });
  for (const argument of all.filter((one) => one.in === 'header' && one.value != null)) {
    const text = inlineText(argument, String);
    if (/[^\t\x20-\x7e]/.test(text))
      throw unsendable(argument, 'Must be one line of ASCII, as it is sent in a header.');
    headers.set(argument.name, text);
  }
  const cookies = pairsIn('cookie', all);
  if (cookies.length > 0) headers.set('cookie', joinPairs(cookies, '; '));
  return headers;
}

/** The query that these arguments make, after any that the endpoint's path has. */
export function queryOf({ path }: ApiEndpoint, all: readonly Argument[]): string {
  const fixed = pathOf(/\?(.*)/s.exec(path)?.[1] ?? '', all);
  return [fixed, joinPairs(pairsIn('query', all, [...new URLSearchParams(fixed).keys()]))].filter(Boolean).join('&');
}

/** What to give a connection's `fetch`. Throws a problem for an argument that would change more than its own part. */
export function requestOf(endpoint: ApiEndpoint, all: readonly Argument[]): { path: string } & ConnectionRequest {
  const path = pathOf(endpoint.path.replace(/\?.*/s, ''), all);
  const query = queryOf(endpoint, all);
  const headers = headersOf(endpoint, all);
  const given = all.filter(({ value }) => value !== undefined);
  const body = bodyOf(endpoint, given);
  if (body?.type) headers.set('content-type', body.type);
  const { method } = endpoint;
  return { path: query === '' ? path : `${path}?${query}`, method, headers, body: body?.content };
}
