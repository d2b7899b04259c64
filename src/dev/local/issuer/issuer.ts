import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { CompactSign, type JSONWebKeySet } from 'jose';
import { localClients } from './clients.js';
import { issuerPath, lifetimes, type IssuerOptions } from './options.js';
import { createProvider, metadataPath } from './provider.js';
import { signingKeyIn } from './signing-key.js';
import { tenantClaims } from './tenant-claims.js';

export type { IssuerOptions };

/** Whom a minted token stands for. */
export interface MintOptions {
  readonly sub?: string;
  readonly roles?: readonly string[];
  /** Besides the base scope. */
  readonly scopes?: readonly string[];
  readonly tenant?: string;
  /** These override any other claim; one that is undefined is left out. */
  readonly claims?: Readonly<Record<string, unknown>>;
}

/** An OAuth and OpenID issuer for development, served on the gateway's port. */
export interface Issuer {
  readonly url: string;
  /** Its public keys. */
  readonly jwks: JSONWebKeySet;
  readonly pageClientId: string;
  /** Signs an access token without a login. */
  mint(options?: MintOptions): Promise<string>;
  /** Whether a path, without its query, is the issuer's. */
  handles(path: string): boolean;
  /** Answers a request whose body has not been read. */
  serve(request: IncomingMessage, response: ServerResponse): void;
}

/** Creates the issuer. The OAuth server behind it loads with its first request, so minting alone is quick. */
export async function createIssuer(options: IssuerOptions): Promise<Issuer> {
  const key = await signingKeyIn(options.dataDirectory);
  const { kty, n, e, kid, alg, use } = key;
  const url = options.origin + issuerPath;
  let provider: ReturnType<typeof createProvider> | undefined;
  return {
    url,
    jwks: { keys: [{ kty, n, e, kid, alg, use }] },
    pageClientId: localClients.page,
    async mint({ sub = 'developer', roles = [], scopes = [], tenant, claims } = {}) {
      const iat = Math.floor(Date.now() / 1000);
      const payload = {
        iss: url,
        aud: options.resource,
        sub,
        client_id: localClients.public,
        scope: [...new Set([options.baseScope, ...scopes])].join(' '),
        ...(roles.length > 0 && { roles }),
        ...tenantClaims(options.tenantClaim, tenant),
        jti: randomUUID(),
        iat,
        exp: iat + lifetimes.mintedToken,
        ...claims,
      };
      const signer = new CompactSign(new TextEncoder().encode(JSON.stringify(payload)));
      return signer.setProtectedHeader({ alg: 'RS256', typ: 'at+jwt', kid }).sign(key);
    },
    handles: (path) => path.startsWith(`${issuerPath}/`) || path === metadataPath,
    serve(request, response) {
      provider ??= createProvider(options, key);
      provider
        .then((listener) => listener(request, response))
        .catch((error: unknown) => {
          console.error('The local issuer failed:', error);
          if (!response.headersSent) response.writeHead(500, { 'content-type': 'text/plain' });
          response.end('The local issuer failed. Its terminal says why.');
        });
    },
  };
}
