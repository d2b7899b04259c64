// Functions make these tables, so that a bundle with no connection holds none of them.
import { about, callback, count, flag, is, listOf, matching, names, object, oneOf } from '../../catalog/settings.js';
import { recordOf, settings, text, type Check, type Checks } from '../../catalog/settings.js';
import type { Connection, ConnectionDefinition } from '../../core/definitions/connection.js';
import type { ClientAuth, ExchangeAuth, UserAuth } from '../../core/definitions/connection.js';
import { isSecureUrl } from '../../core/urls.js';
import { objectOf, own, quote } from '../../json/values.js';

const headerName = /^[\w!#$%&'*+.^`|~-]+$/;

/** A host, or `*.` and a domain of two labels or more. */
const hostPattern = /^(\*\.[a-z0-9-]+\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d+)?$/;

// The errors of the next three checks leave out the value, which may hold a password.
const baseUrl: Check = (url, place) => {
  if (!isSecureUrl(url) || /[?#]/.test(url))
    throw new Error(`${place} must be HTTPS, or HTTP on loopback, with no user, query or fragment.`);
};
const endpoint: Check = (url, place) => {
  if (!isSecureUrl(url) && !(typeof url === 'string' && /^\/(?![/\\])/.test(url)))
    throw new Error(`${place} must be an HTTPS URL, or a path on the host of baseUrl.`);
};
const headers: Check = (given, place) => {
  if (typeof given !== 'function' && given !== objectOf(given))
    throw new Error(`${place} must be an object or a function.`);
  const wrong = Object.keys(objectOf(given)).find((name) => !headerName.test(name));
  if (wrong !== undefined) throw new Error(`${place} has ${quote(wrong)}, which is not a header's name.`);
};

/** Adds to a check that a secret goes in exactly one place. */
function inOnePlace(check: Check): Check {
  return (given, place) => {
    check(given, place);
    const { header, query, basic, keys } = objectOf(given);
    if ([header, query, basic, keys].filter(Boolean).length !== 1)
      throw new Error(`${place} must say where its secret goes. Set one of header, query and basic.`);
  };
}

const auth: Check = (given, place) => {
  const inHeader = {
    header: matching(headerName, 'That is not the name of a header.'),
    prefix: matching(/^[\x20-\x7e]*$/, 'No header can hold that.'),
  };
  const keyPlace = { ...inHeader, query: text, basic: flag };
  const keys: Check = (places, at) => {
    is(() => Object.keys(objectOf(places)).length > 0, `Write { apiKey: { header: 'x-api-key' } }.`)(places, at);
    recordOf(inOnePlace(settings(keyPlace)))(places, at);
  };
  const allowed = listOf(matching(hostPattern, `Give a host, or one such as '*.example.com'.`));
  const client: Checks<ClientAuth> = {
    kind: text,
    tokenUrl: endpoint,
    clientId: text,
    scopes: names,
    scopeSeparator: text,
    clientAuthentication: oneOf('basic', 'body'),
    tokenBody: oneOf('form', 'json'),
    tokenParameters: object,
    hostFrom: settings({ field: matching(/./, 'Name a field of the token response.'), allowed }, 'field', 'allowed'),
    tokenErrors: names,
    ...inHeader,
    keys,
  };
  const user: Checks<UserAuth> = {
    ...client,
    authorizationUrl: endpoint,
    authorizationParameters: object,
    pkce: flag,
    scopeParameter: text,
    tokenField: text,
    revocationUrl: endpoint,
  };
  const byKind: Record<string, Check> = {
    none: settings({ kind: text }),
    secret: inOnePlace(settings({ kind: text, ...keyPlace, keys })),
    client: settings(client, 'tokenUrl'),
    user: settings(user, 'tokenUrl', 'authorizationUrl'),
    exchange: settings<ExchangeAuth>({ ...client, grant: oneOf('token-exchange', 'on-behalf-of') }, 'tokenUrl'),
  };
  const { kind } = objectOf(given);
  oneOf(...Object.keys(byKind))(kind, `${place}.kind`);
  own(byKind, String(kind))?.(given, place);
};

/** Declares another system that operations may call, and throws on a mistake in it. It does no I/O. */
export function defineConnection(definition: ConnectionDefinition): Connection {
  const table: Checks<ConnectionDefinition> = {
    name: matching(
      /^(?=.{1,40}$)[a-z][a-z0-9]*(-[a-z0-9]+)*$/,
      'It needs a name of at most 40 lower-case letters, digits and hyphens, such as "crm".',
    ),
    title: text,
    baseUrl,
    auth,
    headers,
    isFailure: callback,
    responseBytes: count,
    timeoutSeconds: count,
    attempts: count,
    standIn: callback,
  };
  about(`The connection ${quote(definition.name)}`, () => settings(table, 'name', 'baseUrl', 'auth')(definition));
  return { ...definition, kind: 'connection' };
}
