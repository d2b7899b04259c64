// The checks are here, and not in the catalog, so that a bundle with no connection holds none of them.
import { isFitForCredentials, type Connection, type ConnectionDefinition, type OAuth } from '../../core/connection.js';
import { isArray, objectOf, own, quote } from '../../json/values.js';
import { refuseUnknownKeys } from '../../catalog/known-keys.js';

const keys = (...names: string[]): object => Object.fromEntries(names.map((name) => [name, true]));

const connectionKeys: Record<keyof ConnectionDefinition, true> = {
  name: true,
  title: true,
  baseUrl: true,
  auth: true,
  headers: true,
  isFailure: true,
  responseBytes: true,
  timeoutSeconds: true,
  attempts: true,
  standIn: true,
};

function keysOf(kind: string): readonly string[] | undefined {
  const oauthKeys = ['kind', 'tokenUrl', 'clientId', 'scopes', 'scopeSeparator', 'clientAuthentication', 'tokenBody'];
  const tokenKeys = [...oauthKeys, 'tokenParameters', 'hostFrom', 'tokenErrors', 'header', 'prefix', 'keys'];
  const consentKeys = ['authorizationUrl', 'authorizationParameters', 'scopeParameter', 'tokenField', 'revocationUrl'];

  const byKind: Readonly<Record<string, readonly string[]>> = {
    none: ['kind'],
    secret: ['kind', 'header', 'prefix', 'query', 'basic', 'keys'],
    client: tokenKeys,
    user: [...tokenKeys, ...consentKeys, 'pkce'],
    exchange: [...tokenKeys, 'grant'],
  };

  return own(byKind, kind);
}

const headerName = /^[\w!#$%&'*+.^`|~-]+$/;

/** A host, or `*.` and a domain of two labels or more. */
const hostPattern = /^(\*\.[a-z0-9-]+\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d+)?$/;

function checkChoice(key: string, value: string | undefined, ...choices: string[]): void {
  if (value !== undefined && !choices.includes(value))
    throw new Error(`has auth.${key}: ${quote(value)}. Write '${choices.join("' or '")}'.`);
}

function checkHeader(header: unknown): void {
  if (typeof header !== 'string' || !headerName.test(header))
    throw new Error(`has auth.header: ${quote(header)}, which is not the name of a header.`);
}

function checkEndpoint(key: string, url: unknown): void {
  if (!isFitForCredentials(url) && !(typeof url === 'string' && /^\/(?![/\\])/.test(url)))
    throw new Error(`needs auth.${key}: an HTTPS URL, or a path on the host of baseUrl.`);
}

function checkPlace(place: unknown, at: string): void {
  const { header, query, basic, keys: several } = objectOf(place);
  if ([header, query, basic, several].filter(Boolean).length !== 1)
    throw new Error(`must say where its secret goes. Set one of ${at}.header, ${at}.query and ${at}.basic.`);
  if (header !== undefined) checkHeader(header);
}

function checkKeys(given: unknown): void {
  const places = Object.entries(objectOf(given));
  if (places.length === 0) throw new Error(`needs auth.keys in the form { apiKey: { header: 'x-api-key' } }.`);
  for (const [name, place] of places) {
    refuseUnknownKeys(objectOf(place), keys('header', 'prefix', 'query', 'basic'), `has auth.keys.${name}, which`);
    checkPlace(place, `auth.keys.${name}`);
  }
}

function checkOAuth(auth: OAuth): void {
  checkEndpoint('tokenUrl', auth.tokenUrl);
  const { header = 'authorization', prefix = '', pkce = true } = objectOf(auth);
  checkHeader(header);
  if (typeof prefix !== 'string' || !/^[\x20-\x7e]*$/.test(prefix))
    throw new Error(`has auth.prefix: ${quote(prefix)}, which no header can hold.`);
  if (typeof pkce !== 'boolean') throw new Error(`has auth.pkce: ${quote(pkce)}. Write true or false.`);
  checkChoice('clientAuthentication', auth.clientAuthentication, 'basic', 'body');
  checkChoice('tokenBody', auth.tokenBody, 'form', 'json');
  for (const key of ['scopes', 'tokenErrors'] as const)
    if (!isArray(auth[key] ?? [])) throw new Error(`needs a list as auth.${key}.`);
  if (auth.kind === 'exchange') checkChoice('grant', auth.grant, 'token-exchange', 'on-behalf-of');
  if (auth.kind === 'user') checkEndpoint('authorizationUrl', auth.authorizationUrl);
  if (auth.kind === 'user' && auth.revocationUrl !== undefined) checkEndpoint('revocationUrl', auth.revocationUrl);
  if (auth.hostFrom === undefined) return;
  const { field, allowed } = objectOf(auth.hostFrom);
  if (!field || !isArray(allowed) || !allowed.every((host) => hostPattern.test(String(host))))
    throw new Error(`needs auth.hostFrom in the form { field: 'instance_url', allowed: ['*.example.com'] }.`);
}

function checkConnection(connection: ConnectionDefinition): void {
  const { name, baseUrl, auth, headers = {} } = connection;
  if (!name || !/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(name) || name.length > 40)
    throw new Error('needs a name of at most 40 lower-case letters, digits and hyphens, such as "crm".');
  refuseUnknownKeys(connection, connectionKeys, 'itself');
  if (!isFitForCredentials(baseUrl) || /[?#]/.test(baseUrl))
    throw new Error('needs a baseUrl that is HTTPS, or HTTP on loopback, with no user, query or fragment.');
  for (const key of ['responseBytes', 'timeoutSeconds', 'attempts'] as const) {
    const value = connection[key] ?? 1;
    if (!Number.isSafeInteger(value) || value < 1)
      throw new Error(`has ${key}: ${value}. Give a whole number above 0.`);
  }
  const badHeader = Object.keys(headers).find((header) => !headerName.test(header));
  if (badHeader !== undefined) throw new Error(`has ${quote(badHeader)} under headers, which is not a header's name.`);
  if (typeof (connection.isFailure ?? Boolean) !== 'function') throw new Error('needs a function as isFailure.');
  const known = keysOf(String(objectOf(auth).kind));
  if (!known) throw new Error('needs auth.kind: one of none, secret, client, user, exchange.');
  refuseUnknownKeys(auth, keys(...known), `has an auth of the kind ${auth.kind}, which`);
  if ('keys' in auth) checkKeys(auth.keys);
  if (auth.kind === 'secret') checkPlace(auth, 'auth');
  else if (auth.kind !== 'none') checkOAuth(auth);
}

/** Declares another system that operations may call, and throws on a mistake in it. It does no I/O. */
export function defineConnection(definition: ConnectionDefinition): Connection {
  try {
    checkConnection(definition);
  } catch (error) {
    throw new Error(`The connection ${quote(definition.name)} ${(error as Error).message}`, { cause: error });
  }
  return { ...definition, kind: 'connection' };
}
