import { refuseUnknownKeys } from '../../src/catalog/known-keys.js';
import type { Manifest } from '../../src/manifest.js';
import { approvalsApi } from '../../src/features/approvals/feature.js';
import type { Deployment, MachineClient } from '../../src/core/deployment.js';
import { isTenantName, tenantForm } from '../../src/core/tenant.js';
import { isArray, isObject } from '../../src/json/values.js';
import type { McpServiceProps } from '../props.js';

/** What the authorizer and the function must know about the issuer. */
export interface SignIn {
  readonly audiences: readonly string[];
  /** The base scope, in each way that a token may spell it. A route needs any one. */
  readonly routeScopes: readonly string[];
  readonly deployment: Omit<Deployment, 'origin'> & { readonly issuer: string };
}

/** A machine client whose scopes include the base scope. */
export interface ScopedMachineClient {
  readonly name: string;
  readonly scopes: readonly string[];
  readonly roles: readonly string[] | undefined;
  readonly tenant: string | undefined;
}

const clientKeys: Record<keyof MachineClient, true> = { scopes: true, roles: true, tenant: true };

/** `cdk` runs the app without checking its types, so a client of the wrong shape gets this far. */
function checkShape(client: unknown, subject: string): void {
  if (!isObject(client)) {
    throw new Error(`${subject} is ${JSON.stringify(client)}. Give an object: { scopes?, roles? }.`);
  }
  refuseUnknownKeys(client, clientKeys, subject);
  const { tenant, ...lists } = client;
  if (tenant !== undefined && !isTenantName(tenant))
    throw new Error(`${subject}.tenant is ${JSON.stringify(tenant)}. Give ${tenantForm}.`);
  for (const [key, names] of Object.entries(lists)) {
    if (names === undefined || (isArray(names) && names.every((name) => typeof name === 'string'))) continue;
    throw new Error(`${subject}.${key} is ${JSON.stringify(names)}. Give a list of names.`);
  }
}

/** The machine clients. A misspelt scope is refused here, where it would else show only as a 403. */
export function machineClientsOf({ machineClients = {} }: McpServiceProps, manifest: Manifest): ScopedMachineClient[] {
  return Object.entries(machineClients).map(([name, client]) => {
    checkShape(client, `machineClients.${name}`);
    const { scopes = [], roles, tenant } = client;
    if (tenant !== undefined && manifest.tenantClaim === undefined)
      throw new Error(`machineClients.${name} has a tenant, but the app has none. Set tenant in defineApp.`);
    if (scopes.includes(approvalsApi.scope) && manifest.staffScopes.includes(approvalsApi.scope))
      throw new Error(`machineClients.${name} has the scope ${approvalsApi.scope}, but only a person can approve.`);
    const named = [...manifest.scopes, ...manifest.staffScopes];
    const unknown = scopes.find((scope) => !named.includes(scope));
    if (unknown !== undefined) {
      const known = named.join(', ');
      throw new Error(`machineClients.${name} has the scope "${unknown}", but the app names only ${known}.`);
    }
    return { name, roles, tenant, scopes: [...new Set([manifest.baseScope, ...scopes])] };
  });
}
