import { rolesAllow, type Rule } from '../core/access.js';
import type { Caller } from '../core/caller.js';
import { failed, type Failed, type Outcome } from '../core/outcome.js';
import { faults, problems } from '../core/problems.js';
import type { Exchange } from './runtime.js';

/** The denial, if the rule does not let the caller in. Roles come first, as signing in again cannot supply one. */
export function authorize(rule: Rule, caller: Caller): Failed | undefined {
  if (!rolesAllow(rule, caller)) {
    const needed = rule.roles.length > 1 ? 'one of the roles' : 'the role';
    return {
      ...failed(problems.forbidden(`This needs ${needed} ${rule.roles.join(', ')}.`)),
      missingRoles: rule.roles,
    };
  }
  const missingScopes = rule.scopes.filter((scope) => !caller.scopes.includes(scope));
  if (missingScopes.length === 0) return undefined;
  const needed = missingScopes.length > 1 ? 'scopes' : 'scope';
  return {
    ...failed(faults.missingScope(`The token lacks the ${needed} ${missingScopes.join(', ')}.`)),
    missingScopes,
  };
}

/** The challenge header for an outcome that a further scope would mend. It goes with HTTP 403. */
export function challengeFor({ runtime, caller }: Exchange, outcome: Outcome): Record<string, string> | undefined {
  if (outcome.kind !== 'failed' || !outcome.missingScopes) return undefined;
  return { 'www-authenticate': runtime.stepUp(caller, outcome.missingScopes) };
}
