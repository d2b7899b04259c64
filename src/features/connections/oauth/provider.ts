import * as oauth from 'oauth4webapi';
import type { OAuth } from '../../../core/definitions/connection.js';
import type { ClientIdentity } from '../secret.js';
import type { Target } from '../target.js';

/** What oauth4webapi needs for a request to a connection's authorization server. */
export interface Provider {
  readonly server: oauth.AuthorizationServer;
  readonly client: oauth.Client;
  readonly authenticate: oauth.ClientAuth;
  readonly options: oauth.TokenEndpointRequestOptions;
}

/** How long the authorization server has for one request. */
export const providerTimeoutMs = 8000;

/** One of a connection's OAuth URLs, which may be given as a path. */
export function endpointOf({ baseUrl }: Target, url: string): URL {
  return new URL(url, baseUrl);
}

/** The `scope` parameter, under the name given, or nothing if there are no scopes. */
export function scopeParameter({ scopes = [], scopeSeparator = ' ' }: OAuth, name = 'scope'): Record<string, string> {
  return scopes.length > 0 ? { [name]: scopes.join(scopeSeparator) } : {};
}

/**
 * HTTP Basic as in RFC 6749, section 2.3.1. The library's own also encodes `-`, `_` and `.`, which providers that do not
 * decode, such as Google and Notion, then refuse.
 */
function basic({ clientId, clientSecret }: ClientIdentity): oauth.ClientAuth {
  const pair = `${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`;
  return (_server, _client, _body, headers) => headers.set('authorization', `Basic ${btoa(pair)}`);
}

const fetchAsJson: oauth.TokenEndpointRequestOptions[typeof oauth.customFetch] = (url, { body, headers, ...others }) =>
  fetch(url, {
    ...others,
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify(Object.fromEntries(body)),
  });

/** Describes a connection's authorization server and client. */
export function providerOf(target: Target, auth: OAuth, identity: ClientIdentity, signal: AbortSignal): Provider {
  const tokenUrl = endpointOf(target, auth.tokenUrl);
  const revocationUrl = auth.kind === 'user' ? auth.revocationUrl : undefined;
  return {
    // No ID token is read, so the issuer is never compared with anything.
    server: {
      issuer: tokenUrl.origin,
      token_endpoint: tokenUrl.href,
      revocation_endpoint: revocationUrl && endpointOf(target, revocationUrl).href,
    },
    client: { client_id: identity.clientId },
    authenticate:
      auth.clientAuthentication === 'body' ? oauth.ClientSecretPost(identity.clientSecret) : basic(identity),
    options: {
      signal,
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- The catalog has refused HTTP except on loopback.
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: auth.tokenBody === 'json' ? fetchAsJson : undefined,
    },
  };
}
