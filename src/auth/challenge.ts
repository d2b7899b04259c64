import type { Caller } from '../core/callers/caller.js';
import { issuerScopes, metadataUrl, signInScopes, type DeployedApp } from './resource-metadata.js';

function challenge(deployed: DeployedApp, error: string | undefined, scopes: readonly string[]): string {
  const parameters = {
    error,
    scope: issuerScopes(deployed, scopes).join(' '),
    resource_metadata: metadataUrl(deployed),
  };
  const written = Object.entries(parameters).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}="${value.replace(/["\\]/g, '\\$&')}"`],
  );
  return `Bearer ${written.join(', ')}`;
}

/** The challenge of a 401. RFC 6750, section 3.1: with no token at all there is no error code. */
export function signInChallenge(deployed: DeployedApp, hadToken: boolean): string {
  return challenge(deployed, hadToken ? 'invalid_token' : undefined, signInScopes(deployed));
}

/** The challenge of a 403. It repeats the scopes already held, as some clients replace theirs with the list. */
export function stepUpChallenge(deployed: DeployedApp, caller: Caller, missing: readonly string[]): string {
  const held = deployed.catalog.scopes.filter((scope) => caller.scopes.includes(scope));
  return challenge(deployed, 'insufficient_scope', [...new Set([...signInScopes(deployed), ...held, ...missing])]);
}
