// An owner includes the tenant, so turning tenants on gives every caller a new one. What the old one stored stays theirs.
import { ownerOf, type CallerRecord } from './caller.js';

/** The owner that a caller was before their app had tenants. */
export function ownerBeforeTenants(caller: CallerRecord): string {
  return ownerOf({ ...caller, tenant: undefined });
}

/** A caller's owner, and then the one before tenants if that is another. */
export function ownersOf(caller: CallerRecord): string[] {
  return caller.tenant === undefined ? [ownerOf(caller)] : [ownerOf(caller), ownerBeforeTenants(caller)];
}
