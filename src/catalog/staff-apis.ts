import type { App } from '../core/app.js';
import { approverRolesIn } from '../core/asks.js';

/**
 * Routes that a feature adds for an app's staff, and that no agent may use. They are never tools, and their scope is
 * kept out of `Catalog.scopes`, which is all that MCP sign-in advertises or grants.
 */
export interface StaffApi {
  /** Its key in `staffEndpoints`, in server.ts. */
  readonly name: 'switches' | 'approvals';
  /** Reserved, with all below it, in an app that has the feature. */
  readonly path: string;
  readonly routes: readonly { readonly method: string; readonly path: string }[];
  readonly scope: string;
  /** Its callers need one of these, if there are any. */
  readonly roles: readonly string[];
  /** Whether it stands above tenants, switches and the policy. */
  readonly serviceWide: boolean;
}

/** Where the switches are, and the scope that they need. */
export const switchesApi = { path: '/_switches', scope: 'switches:manage' } as const;

/** Where the approvals are, and the scope that they need. */
export const approvalsApi = { path: '/_approvals', scope: 'approvals:decide' } as const;

/** Where `gatehouse login` waits for the issuer's redirect. Some issuers match the port too, so it is fixed. */
export const staffRedirect = 'http://127.0.0.1:33419/callback';

/** The staff APIs that an app has turned on. The route table, the reserved paths and the stack's scopes all follow. */
export function staffApisOf({ operators, modules }: App): StaffApi[] {
  const apis: StaffApi[] = [];
  if (operators) {
    const one = `${switchesApi.path}/{kind}/{name}`;
    const routes = [
      { method: 'GET', path: switchesApi.path },
      { method: 'PUT', path: one },
      { method: 'DELETE', path: one },
    ];
    apis.push({ name: 'switches', ...switchesApi, routes, roles: operators.roles, serviceWide: true });
  }
  const definitions = modules.flatMap(({ operations = {} }) => Object.values(operations));
  const roles = [...new Set(definitions.flatMap(({ definition }) => approverRolesIn(definition.asks)))];
  if (roles.length > 0) {
    const routes = [
      { method: 'GET', path: approvalsApi.path },
      { method: 'POST', path: `${approvalsApi.path}/{id}` },
    ];
    apis.push({ name: 'approvals', ...approvalsApi, routes, roles, serviceWide: false });
  }
  return apis;
}
