import type { Manifest } from '../../manifest.js';
import { createIssuer, type Issuer } from './issuer/issuer.js';
import type { LocalOptions } from './options.js';

/** Keeps one issuer, and so its sign-ins, from build to build, for as long as the MCP URL and base scope stay. */
export function createIssuerCache(origin: string, options: LocalOptions): (manifest: Manifest) => Promise<Issuer> {
  const issuers = new Map<string, Issuer>();
  let latest: Manifest;
  return async (manifest) => {
    latest = manifest;
    const { path, baseScope } = manifest;
    const issuer =
      issuers.get(`${path} ${baseScope}`) ??
      (await createIssuer({
        origin,
        resource: origin + path,
        baseScope,
        dataDirectory: options.dataDirectory,
        ...options.issuer,
        get service() {
          return latest.title;
        },
        get scopes() {
          return options.issuer?.scopes ?? latest.scopes;
        },
        get staffScopes() {
          return latest.staffScopes;
        },
        get tenantClaim() {
          return latest.tenantClaim;
        },
        get roles() {
          return options.issuer?.roles ?? latest.roles;
        },
      }));
    issuers.set(`${path} ${baseScope}`, issuer);
    return issuer;
  };
}
