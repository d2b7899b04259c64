import { failed, type Failed } from '../core/outcome.js';
import { Problem } from '../core/problem.js';
import { quote } from '../json/values.js';

/** The problems by which Gatehouse breaks a handler off. Each advises another try, which is right only if nothing was done. */
const interruptions = new Set([
  'cancelled',
  'capability-required',
  'deadline-exceeded',
  'internal-error',
  'question-refused',
  'replay-mismatch',
  'run-limit-exceeded',
]);

const mostNamed = 20;

const recovery = 'Do not repeat the call: what was done has not been undone. Tell the user, who must check it.';

/** Whether a failure broke its handler off, and is not the handler's own answer. */
export function isInterruption({ problem }: Failed): boolean {
  return interruptions.has(problem.slug) && problem.record.recovery !== recovery;
}

/** Names steps: `"read", "pay" (3 times)`. A long list keeps its end, which shows how far the work got. */
function listOf(steps: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const name of steps) counts.set(name, (counts.get(name) ?? 0) + 1);
  const named = [...counts]
    .slice(-mostNamed)
    .map(([name, count]) => quote(name) + (count > 1 ? ` (${count} times)` : ''));
  return [...(counts.size > mostNamed ? [`${counts.size - mostNamed} earlier ones`] : []), ...named].join(', ');
}

/** An interruption that names the steps which were done before it. `mayBeMore` is for one that may have had its effect too. */
export function withStepsDone(failure: Failed, steps: readonly string[], mayBeMore: boolean): Failed {
  if (!isInterruption(failure) || (steps.length === 0 && !mayBeMore)) return failure;
  const { record } = failure.problem;
  const detail = [
    record.detail,
    ...(steps.length > 0 ? [`Steps done: ${listOf(steps)}.`] : []),
    ...(mayBeMore ? ['A step that was under way may have taken effect.'] : []),
  ].join(' ');
  return { ...failure, ...failed(new Problem({ ...record, detail, recovery })) };
}
