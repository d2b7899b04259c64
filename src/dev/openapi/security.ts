import type { ConnectionAuth, KeyPlace } from '../../core/definitions/connection.js';
import { isSecureUrl } from '../../core/urls.js';
import { objectOf, own, quote, type JsonObject } from '../../json/values.js';
import { listOf, resolved, textOf } from './reading/document.js';
import type { DocumentedOperation } from './operations.js';

const bearer: ConnectionAuth = { kind: 'secret', header: 'authorization', prefix: 'Bearer ' };

/** What `--security` takes besides a scheme's name, for a document that describes none. */
const plainSchemes: Readonly<Record<string, ConnectionAuth>> = {
  bearer,
  basic: { kind: 'secret', basic: true },
  none: { kind: 'none' },
};

/** A document's security schemes by name. One that cannot be read has no fields. */
export function schemesOf(document: JsonObject): Map<string, JsonObject> {
  const declared = objectOf(document.securityDefinitions ?? objectOf(document.components).securitySchemes);
  function read(scheme: unknown): JsonObject {
    try {
      return resolved(document, scheme);
    } catch {
      return {};
    }
  }
  return new Map(Object.entries(declared).map(([name, scheme]) => [name, read(scheme)]));
}

/** An operation's requirements, any of which is enough. Each has the scopes of the schemes that it needs. */
export function requirementsOf(document: JsonObject, { fields }: DocumentedOperation): JsonObject[] {
  return listOf(fields.security ?? document.security).map(objectOf);
}

function oauthOf(scheme: JsonObject, scopes: readonly string[] | undefined, baseUrl: string): ConnectionAuth {
  const flows = objectOf(scheme.flows);
  const flow = (name: string, inSwagger: string): JsonObject =>
    scheme.flow === inSwagger ? scheme : objectOf(flows[name]);
  function urlOf(given: unknown): string | undefined {
    const text = textOf(given);
    // A path stays one, so that it follows the connection's URL from stage to stage.
    if (/^\/(?![/\\])/.test(text)) return text;
    const url = text !== '' && URL.canParse(text, baseUrl) ? new URL(text, baseUrl).href : undefined;
    return isSecureUrl(url) ? url : undefined;
  }
  const code = flow('authorizationCode', 'accessCode');
  const [authorizationUrl, codeTokenUrl] = [urlOf(code.authorizationUrl), urlOf(code.tokenUrl)];
  if (authorizationUrl && codeTokenUrl) return { kind: 'user', authorizationUrl, tokenUrl: codeTokenUrl, scopes };
  const tokenUrl = urlOf(flow('clientCredentials', 'application').tokenUrl);
  // No connection runs the other flows, but each ends in a bearer token.
  return tokenUrl ? { kind: 'client', tokenUrl, scopes } : bearer;
}

function authOfScheme(scheme: JsonObject, scopes: readonly string[], baseUrl: string): ConnectionAuth | undefined {
  const [type, name] = [textOf(scheme.type), textOf(scheme.name)];
  if (type === 'oauth2') return oauthOf(scheme, scopes.length > 0 ? scopes : undefined, baseUrl);
  if (type === 'openIdConnect') return bearer;
  const http = type === 'http' ? textOf(scheme.scheme).toLowerCase() : type;
  if (http === 'basic' || http === 'bearer') return plainSchemes[http];
  if (type !== 'apiKey' || name === '') return undefined;
  if (scheme.in === 'query') return { kind: 'secret', query: name };
  return scheme.in === 'cookie'
    ? { kind: 'secret', header: 'cookie', prefix: `${name}=` }
    : { kind: 'secret', header: name };
}

/** Whether a parameter is where a scheme puts its key. */
export const holdsKey = (scheme: JsonObject, parameter: JsonObject): boolean =>
  scheme.in === parameter.in && textOf(scheme.name).toLowerCase() === textOf(parameter.name).toLowerCase();

/** Where a scheme's `auth` puts its credential. Cookies share a header. */
function placeOf(auth: ConnectionAuth): string {
  if ('query' in auth) return `?${auth.query}`;
  if (!('header' in auth) || auth.header === undefined) return 'authorization';
  return auth.header === 'cookie' ? `cookie ${auth.prefix}` : auth.header.toLowerCase();
}

/** Whether one connection can follow all these schemes at once: each is known, and has a place of its own. */
export function canFollow(document: JsonObject, names: readonly string[]): boolean {
  const schemes = schemesOf(document);
  const auths = names.flatMap((name) => authOfScheme(objectOf(schemes.get(name)), [], 'https://api.example') ?? []);
  return new Set(auths.map(placeOf)).size === names.length;
}

/** The scopes of a scheme that these operations need. */
export function scopesOf(document: JsonObject, name: string, operations: readonly DocumentedOperation[]): string[] {
  const scopes = operations.flatMap((one) => {
    const requirement = requirementsOf(document, one).find((needs) => Object.hasOwn(needs, name));
    return listOf(own(requirement, name)).map(textOf);
  });
  return [...new Set(scopes)].sort();
}

/** A connection's `auth` for the schemes that it uses at once, with the scopes that these operations need. */
export function authOf(
  document: JsonObject,
  names: readonly string[],
  operations: readonly DocumentedOperation[],
  baseUrl: string,
): ConnectionAuth {
  const schemes = schemesOf(document);
  const auths = names.map((name): [string, ConnectionAuth] => {
    const scheme = schemes.get(name);
    const auth = scheme ? authOfScheme(scheme, scopesOf(document, name, operations), baseUrl) : own(plainSchemes, name);
    if (auth) return [name, auth];
    const known = [...new Set([...schemes.keys(), ...Object.keys(plainSchemes)])].filter((one) => one !== name);
    throw new Error(`No connection can follow the security scheme ${quote(name)}. Give one of: ${known.join(', ')}.`);
  });
  if (auths.length < 2) return auths[0]?.[1] ?? { kind: 'none' };
  // A scheme's name ends up in a shell command that fills the secret.
  const places = auths.flatMap(([name, { kind, ...place }]) =>
    kind === 'secret' ? [[name.replace(/[^\w.-]/g, '_'), place as KeyPlace] as const] : [],
  );
  const oauth = auths.map(([, auth]) => auth).find((auth) => 'tokenUrl' in auth);
  return { ...(oauth ?? { kind: 'secret' }), keys: Object.fromEntries(places) };
}
