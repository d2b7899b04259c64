import { objectOf, own } from '../../json/values.js';

/** The claims of a token that has been verified. */
export type Claims = Readonly<Record<string, unknown>>;

/** A claim by its whole name, as Auth0's are URLs with dots, or else by a dotted path. */
export function claimAt(claims: Claims, name: string): unknown {
  return own(claims, name) ?? name.split('.').reduce<unknown>((value, step) => own(objectOf(value), step), claims);
}

/** Whether Entra ID left a person's groups out of their token, as it does when they are in too many. */
export function hasGroupOverage(claims: Claims): boolean {
  if (claims.groups !== undefined) return false;
  return objectOf(claims._claim_names).groups !== undefined || claims.hasgroups === true || claims.hasgroups === 'true';
}

/** Explains that marker to a caller. */
export const groupOverage =
  "The token has Entra ID's overage marker in place of its groups, because the account is in too many. " +
  'An administrator can use app roles, or have only the groups that are assigned to the application sent.';
