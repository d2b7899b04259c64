// What a call tells the audit trail. One record is written before anything can change, and another when the request ends.
import type { Failed } from '../core/outcome.js';
import type { Call, Result } from './call.js';
import { requireTimeLeft } from './deadline.js';
import { audit, auditAhead, isReadOnly, refusalFacts, runResource } from './trail.js';

/** Notes a round and the gate's answer. Gives a function that notes its outcome, and gives that back. */
export function auditRound(call: Call, refusal: Failed | undefined): (outcome: Result) => Result {
  const { invocation, entry } = call;
  audit(invocation, refusal ? { call, ...refusalFacts(refusal) } : { call });
  return (outcome) => {
    const { runId } = outcome;
    audit(invocation, runId === undefined ? { outcome } : { outcome, resource: runResource(runId, entry.id) });
    return outcome;
  };
}

/** Writes the first record of a call that may change something. Throws the problem if that fails, or takes too long. */
export async function auditBeforeWork(call: Call, runId: string | undefined): Promise<void> {
  const { invocation, entry } = call;
  audit(invocation, { id: runId });
  if (!invocation.attempt || isReadOnly(entry)) return;
  await auditAhead(invocation, {});
  requireTimeLeft(call);
}
