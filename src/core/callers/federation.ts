import { isArray } from '../../json/values.js';
import type { Claims } from './claims.js';
import type { Deployment } from '../deployment.js';

/** A person who signed in to Cognito through a customer's identity provider. */
export interface Federated {
  /** Their provider's name. Undefined unless they are in their own provider's group and no other, and the stack has that provider. */
  readonly tenant: string | undefined;
  /** The groups that the pool's administrators have put them in. No provider can write to those. */
  readonly groups: readonly string[];
}

/** Why such a person has no tenant. */
export const noProvider =
  "The token names no tenant: its account must belong to exactly one of this service's identity providers.";

/**
 * Reads the token of a person who came through a provider, and gives undefined for anyone else's. Cognito itself puts
 * them in the group `<pool id>_<provider>`, and names them `<provider>_<their id there>`.
 */
export function federatedIn(claims: Claims, deployment: Deployment): Federated | undefined {
  const { federation, refusesRegisteredClients: isStacksPool = false } = deployment;
  if (!federation) return undefined;
  const prefix = `${federation.userPoolId}_`;
  const { 'cognito:groups': listed, username = claims['cognito:username'] } = claims;
  const groups = (isArray(listed) ? listed : [listed]).filter((group) => typeof group === 'string');
  const [provider, ...others] = groups
    .filter((group) => group.startsWith(prefix))
    .map((group) => group.slice(prefix.length));
  // The user name still shows where someone came from if they are taken out of their provider's group, or put in another's.
  const name = String(username).toLowerCase();
  const origin = federation.providers.find((each) => name.startsWith(`${each.toLowerCase()}_`));
  // A pool that the stack made names its own people by a UUID, so a `_` shows a provider that is no longer listed.
  const isNamedByProvider = origin !== undefined || (isStacksPool && name.includes('_'));
  if (provider === undefined && !isNamedByProvider) return undefined;
  const isInOwnGroup = others.length === 0 && (!isNamedByProvider || origin === provider);
  return {
    tenant: isInOwnGroup ? federation.providers.find((each) => each === provider) : undefined,
    groups: groups.filter((group) => !group.startsWith(prefix)),
  };
}
