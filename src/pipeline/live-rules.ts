import type { Caller } from '../core/caller.js';
import type { CallerInvocation, Invocation, LiveRule } from './runtime.js';

/**
 * Gives an invocation its caller, and reads the rules that can change without a deploy: the switches and the policy.
 * That happens once for each request or round, so that the gate never waits. It never rejects: a rule that cannot be
 * read refuses. An app that has neither loads nothing.
 */
export async function withCaller(invocation: Invocation, caller: Caller): Promise<CallerInvocation> {
  const { operators, policy, tenant } = invocation.runtime.catalog.app;
  const liveRules: LiveRule[] = [];
  const signedIn = { ...invocation, caller, liveRules };
  // The gate refuses such a caller anyway, and a policy may count on there being a tenant.
  if (tenant !== undefined && caller.tenant === undefined) return signedIn;
  if (operators) liveRules.push(await (await import('../features/switches/rule.js')).switchRule(signedIn));
  // A caller who is switched off costs no more I/O.
  if (policy && !liveRules.some((rule) => rule(undefined)))
    liveRules.push(await (await import('../features/policy/rule.js')).policyRule(signedIn, policy));
  return signedIn;
}
