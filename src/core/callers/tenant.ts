import { isArray } from '../../json/values.js';
import type { App } from '../definitions/app.js';
import { claimAt, hasGroupOverage, groupOverage, type Claims } from './claims.js';
import type { Deployment } from '../deployment.js';
import { federatedIn } from './federation.js';

/** Keeps a tenant's name, percent-encoded, within the table's limit on a key. */
const tenantBytes = 256;

/** The claim in which the local issuer and `testClient` name a tenant, as they cannot run an app's function backwards. */
const standInClaim = 'gatehouse_tenant';

/** What a tenant's name must be, for a message. */
export const tenantForm = `one name of 1 to ${tenantBytes} bytes`;

/** Whether a value can name a tenant. */
export function isTenantName(value: unknown): value is string {
  return typeof value === 'string' && value !== '' && value.isWellFormed() && Buffer.byteLength(value) <= tenantBytes;
}

/** The claim in which a token that is made for development names its tenant. An app without tenants has none. */
export function developmentClaimOf({ tenant }: App): string | undefined {
  return typeof tenant === 'function' ? standInClaim : tenant;
}

function valueIn(claims: Claims, { tenant }: App, { standInIssuer }: Deployment): unknown {
  if (typeof tenant === 'string') return claimAt(claims, tenant);
  return (standInIssuer ? claims[standInClaim] : undefined) ?? tenant?.(claims);
}

/** The tenant that verified claims name. A whole number or a list of one counts. A list of several does not. */
export function tenantIn(claims: Claims, app: App, deployment: Deployment): string | undefined {
  const federated = federatedIn(claims, deployment);
  if (federated) return federated.tenant;
  const found = valueIn(claims, app, deployment);
  const value = isArray(found) && found.length === 1 ? found[0] : found;
  const name = typeof value === 'number' && Number.isSafeInteger(value) ? String(value) : value;
  return isTenantName(name) ? name : undefined;
}

/** Why these claims name no tenant. It quotes nothing of the token. */
export function whyNoTenant(claims: Claims, { tenant }: App): string {
  if (typeof tenant !== 'string') {
    const cause = hasGroupOverage(claims) ? ` ${groupOverage}` : '';
    return `The token names no tenant: the app's tenant function did not find ${tenantForm} in its claims.${cause}`;
  }
  return claimAt(claims, tenant) === undefined
    ? `The token names no tenant: it lacks the claim "${tenant}".`
    : `The token names no tenant: its claim "${tenant}" must hold ${tenantForm}.`;
}
