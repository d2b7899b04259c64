import type { Deployment, MachineClient } from '../core/deployment.js';
import { isTenantName, tenantForm } from '../core/callers/tenant.js';
import { origins } from './app-settings.js';
import { about, flag, is, names, object, recordOf, settings, text, type Checks } from './settings.js';

/** The settings that `McpService` and a deployment share. */
type Shared = Omit<
  Deployment,
  'issuerMetadata' | 'verify' | 'refusesRegisteredClients' | 'federation' | 'standInIssuer' | 'pageAudiences'
>;

/** Their checks. A function makes them, so that a Lambda bundle, which calls nothing in this file, holds none. */
export function deploymentChecks(): Checks<Shared> {
  return {
    origin: text,
    issuer: text,
    allowedOrigins: origins,
    scopePrefix: text,
    allScopesAtSignIn: flag,
    documentationUrl: text,
    homePage: flag,
    machineClients: recordOf(
      settings<MachineClient>({ scopes: names, roles: names, tenant: is(isTenantName, `Give ${tenantForm}.`) }),
    ),
    modules: recordOf(flag),
    pageClientId: text,
  };
}

/** Throws on a mistake in a deployment that was written by hand. */
export function checkDeployment(deployment: Deployment): void {
  const table: Checks<Deployment> = {
    ...deploymentChecks(),
    issuerMetadata: object,
    verify: object,
    refusesRegisteredClients: flag,
    federation: object,
    standInIssuer: flag,
    pageAudiences: names,
  };
  about('The deployment', () => settings(table, 'origin')(deployment));
}
