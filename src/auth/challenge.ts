import type { Caller } from '../core/caller.js';
import { issuerScopes, metadataUrl, signInScopes, type Site } from './resource-metadata.js';

function challenge(site: Site, error: string | undefined, scopes: readonly string[]): string {
  const parameters = { error, scope: issuerScopes(site, scopes).join(' '), resource_metadata: metadataUrl(site) };
  const written = Object.entries(parameters).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}="${value.replace(/["\\]/g, '\\$&')}"`],
  );
  return `Bearer ${written.join(', ')}`;
}

/** The challenge of a 401. RFC 6750, section 3.1: with no token at all there is no error code. */
export function signInChallenge(site: Site, hadToken: boolean): string {
  return challenge(site, hadToken ? 'invalid_token' : undefined, signInScopes(site));
}

/** The challenge of a 403. It repeats the scopes already held, as some clients replace theirs with the list. */
export function stepUpChallenge(site: Site, caller: Caller, missing: readonly string[]): string {
  const held = site.catalog.scopes.filter((scope) => caller.scopes.includes(scope));
  return challenge(site, 'insufficient_scope', [...new Set([...signInScopes(site), ...held, ...missing])]);
}
