import type { Deployment } from '../../src/core/deployment.js';
import type { Manifest } from '../../src/manifest.js';
import type { McpServiceProps } from '../props.js';

/** What the authorizer and the function must know about the issuer. */
export interface SignIn {
  readonly audiences: readonly string[];
  /** The base scope, in each way that a token may spell it. A route needs any one. */
  readonly routeScopes: readonly string[];
  readonly deployment: Required<Pick<Deployment, 'issuer'>> &
    Pick<Deployment, 'scopePrefix' | 'machineClients' | 'issuerMetadata' | 'pageClientId'>;
}

/** A machine client whose scopes include the base scope. */
export interface Machine {
  readonly name: string;
  readonly scopes: readonly string[];
  readonly roles: readonly string[] | undefined;
}

/** The machine clients. A misspelt scope is refused here, where it would else show only as a 403. */
export function machinesOf({ machineClients = {} }: McpServiceProps, manifest: Manifest): Machine[] {
  return Object.entries(machineClients).map(([name, { scopes = [], roles }]) => {
    const unknown = scopes.find((scope) => !manifest.scopes.includes(scope));
    if (unknown !== undefined) {
      const known = manifest.scopes.join(', ');
      throw new Error(`machineClients.${name} has the scope "${unknown}", but the app names only ${known}.`);
    }
    return { name, roles, scopes: [...new Set([manifest.baseScope, ...scopes])] };
  });
}
