// What happens to every call, on every surface, in order:
//
//   authorize, validate, check, rate limit, idempotency, audit, middleware, run, output check
//
// A call that asks questions or is a task has several rounds. Each round is authorized and takes the last three steps;
// only the first takes the five in between. Rate limits and idempotency are loaded when a call first needs them.
// The audit step writes a record before anything can change. Another, when the request ends, says how it went.
import { failed, type Outcome, type Settled } from '../core/outcome.js';
import { digest } from '../json/identifiers.js';
import type { Call, Result, TimedResult } from './call.js';
import { check } from './check.js';
import type { Execution } from './context/execution.js';
import { requireTimeLeft, withinDeadline } from './deadline.js';
import { gate } from './gate.js';
import type { Admitted, RunLink } from './idempotency.js';
import { throughMiddleware } from './middleware.js';
import { observe } from './observe.js';
import { checkOutput } from './output-check.js';
import { withinResponseSize } from './response-size.js';
import { runHandler } from './run.js';
import { audit, auditAhead, isReadOnly, refusalFacts, runResource } from './trail.js';
import { validInput } from './validate.js';

/** Authorize. Each round is also logged, measured and traced, and has a deadline and a largest response. */
export function performRound(call: Call, work: (execution: Execution) => Promise<Result>): Promise<TimedResult> {
  const { invocation, entry } = call;
  return observe(call, async () => {
    const refusal = gate(invocation, entry);
    audit(invocation, refusal ? { call, ...refusalFacts(refusal) } : { call });
    const outcome: Result = refusal ?? withinResponseSize(await withinDeadline(call, work), call.response);
    audit(
      invocation,
      outcome.runId === undefined ? { outcome } : { outcome, resource: runResource(outcome.runId, entry.id) },
    );
    return outcome;
  });
}

/** Whether an idempotency key counts for this call. */
export function takesKey({ entry, surface }: Call): boolean {
  return entry.idempotent === true || (entry.joinsRepeats === true && surface === 'mcp');
}

/** Validate, check, rate limit, idempotency and audit, then `proceed`. A call that may become a run has a `link` to it. */
export function performFirstRound(
  call: Call,
  proceed: (execution: Execution, admitted: Admitted) => Promise<Result>,
  link?: RunLink,
): Promise<TimedResult> {
  const { entry, invocation } = call;
  const hasKey = takesKey(call) && call.idempotencyKeys?.length;
  const start: typeof proceed = async (execution, admitted) => {
    if (invocation.attempt && !isReadOnly(entry)) {
      await auditAhead(invocation, { id: link?.id });
      requireTimeLeft(call);
    } else audit(invocation, { id: link?.id });
    return proceed(execution, admitted);
  };
  const joinOrStart: typeof proceed = (execution, admitted) =>
    link?.join?.(execution, admitted, (claimed) => start(execution, claimed)) ?? start(execution, admitted);
  return performRound(call, async (execution) => {
    // Validation fills in defaults and `check` may change the input, so a repeat is known by what the caller sent.
    const sentDigest = hasKey || link ? digest(call.input) : '';
    const sent = link && structuredClone(call.input);
    const input = await validInput(call);
    const admitted = { input, sentDigest, validation: link && { sent, validDigest: digest(input) } };
    audit(invocation, { call: { entry, input } });
    await check(execution, input);
    if (entry.rateLimit) await (await import('./rate-limit.js')).takeQuota(invocation, entry.id, entry.rateLimit);
    requireTimeLeft(call);
    if (!hasKey) return joinOrStart(execution, admitted);
    return (await import('./idempotency.js')).onceForKey(execution, admitted, joinOrStart, link);
  });
}

/** Middleware, run and output check. A round of a run passes its own `handler`, which can stop to wait. It never rejects. */
export async function performHandler(
  execution: Execution,
  input: unknown,
  handler = (): Promise<Outcome> => runHandler(execution, input),
): Promise<Outcome> {
  // Held one by one, as middleware may answer before its handler does, and a round may be cut before either.
  const outcome = await execution.holdReleases(
    throughMiddleware(execution, input, () => execution.holdReleases(handler())),
  );
  return outcome.kind === 'ok' ? checkOutput(outcome, execution.call.entry.output).catch(failed) : outcome;
}

/** All of the steps, for a definition with no questions and no task, whose first round is its only one. */
export function performPlain(call: Call): Promise<TimedResult<Settled>> {
  return performFirstRound(call, async (execution, { input }) => {
    const outcome = await performHandler(execution, input);
    if (outcome.kind === 'ok' || outcome.kind === 'failed') return outcome;
    throw new Error(`Middleware gave the outcome "${outcome.kind}", which only a handler can give.`);
  }) as Promise<TimedResult<Settled>>;
}
