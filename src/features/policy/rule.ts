import { failed, mayPass, type Failed } from '../../core/outcome.js';
import type { Policy, PolicyTarget } from '../../core/policy.js';
import { isProblem } from '../../core/problem.js';
import { faults, problems } from '../../core/problems.js';
import { describeError, idsOf } from '../../pipeline/observe.js';
import type { CallerInvocation, LiveRule } from '../../pipeline/runtime.js';
import { withTimeLimit } from '../../time/time-limit.js';

type Decide = Awaited<ReturnType<Policy>>;

/** Runs the policy, until `limits.policySeconds` or half of the time that is left, so that the refusal can be sent. */
async function inTime({ caller, runtime, deadline }: CallerInvocation, policy: Policy): Promise<Decide> {
  const { policySeconds } = runtime.catalog.limits;
  const controller = new AbortController();
  const endsAt = Math.min(Date.now() + policySeconds * 1000, (Date.now() + deadline) / 2);
  const decide = await withTimeLimit(endsAt, policy(caller, { signal: controller.signal }), () => {
    const error = new Error('The policy did not answer in time (limits.policySeconds).');
    controller.abort(error);
    return Promise.reject(error);
  });
  if (typeof decide === 'function') return decide;
  throw new TypeError('The policy must give a function: policy: async (caller) => (target) => true.');
}

/** Only `true` lets a caller in. A promise in particular does not, though JavaScript would count it as true. */
function refusalBy(decide: Decide, target: PolicyTarget): Failed | undefined {
  const decision: unknown = decide(target);
  if (decision === true) return undefined;
  if (decision === false || isProblem(decision)) {
    const refusal = failed(decision || problems.forbidden(`The service's policy does not let you use ${target.name}.`));
    return { ...refusal, refusedBy: 'policy', temporary: mayPass(refusal) };
  }
  // An unhandled rejection would end the process.
  Promise.resolve(decision).catch(() => undefined);
  throw new TypeError(`The policy's answer for ${target.name} is not true, false or a problem. It cannot be async.`);
}

/** The policy's rule for one caller. If the policy throws or hangs, the rule refuses every definition for now. */
export async function policyRule(invocation: CallerInvocation, policy: Policy): Promise<LiveRule> {
  function outage(error: unknown): Failed {
    invocation.runtime.telemetry.log('error', 'policy failed', { ...idsOf(invocation), error: describeError(error) });
    const problem = faults.accessUnknown("The service's policy could not be checked, so nothing was done.");
    return { ...failed(problem), temporary: true };
  }
  const resolved = await inTime(invocation, policy).catch(outage);
  return (target) => {
    if (!target) return undefined;
    try {
      return typeof resolved === 'function' ? refusalBy(resolved, target) : resolved;
    } catch (error) {
      return outage(error);
    }
  };
}
