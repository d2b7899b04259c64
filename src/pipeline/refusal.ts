import { isFault, type Failed } from '../core/outcome.js';
import { count, countDenial, idsOf } from './observe.js';
import type { Invocation } from './runtime.js';
import { audit, refusalFacts } from './trail.js';

/** How a door describes a refusal. */
interface RefusalReport {
  /** The log line's message, such as `run refused`, and its further fields. */
  readonly message: string;
  readonly fields: Readonly<Record<string, unknown>>;
  /** The definition's name in metrics. Absent if the caller was refused the service as a whole. */
  readonly label?: string;
}

/**
 * Logs, counts and audits a refusal by the gate or by middleware. Every door calls this, except a call, whose refusal
 * is its outcome and is reported as that.
 */
export function reportRefusal(
  invocation: Invocation,
  refusal: Failed,
  { message, fields, label }: RefusalReport,
): void {
  invocation.runtime.telemetry.log('warn', message, { ...idsOf(invocation), ...fields, problem: refusal.problem.slug });
  countDenial(invocation, label, refusal);
  if (isFault(refusal)) count(invocation, 'mcp.internal.errors.count');
  audit(invocation, refusalFacts(refusal));
}

/** Logs and audits a request that was turned away before it had a caller. `reason` holds nothing that it sent. */
export function reportTurnedAway(invocation: Invocation, status: number, reason: string): void {
  invocation.runtime.telemetry.log('warn', 'refused', { ...idsOf(invocation), status, reason });
  audit(invocation, { reason });
}
