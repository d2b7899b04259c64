import type { Verdict } from '../../core/definitions/approval.js';
import type { JournalEntry } from '../replay/journal.js';
import type { Run } from '../run.js';
import type { Posed } from './question.js';

function expiryOf({ approvals }: Run, key: string): number {
  return approvals?.find((approval) => approval.key === key)?.expiresAt ?? Infinity;
}

/** When the first of a run's open approvals expires, or has its `notify` tried again. Infinity if it has none. */
export function firstExpiry(run: Run): number {
  const open = (run.approvals ?? []).filter(({ key }) => run.questions.some((question) => question.key === key));
  return Math.min(...open.flatMap(({ expiresAt, notifying }) => [expiresAt, notifying?.nextAt ?? Infinity]));
}

/** The answers of the approvals that have expired by now, and the run with their questions closed. */
export function takeExpired(run: Run): { answers: JournalEntry[]; rest: Run } {
  const expired = run.questions.filter(({ key }) => expiryOf(run, key) <= Date.now());
  if (expired.length === 0) return { answers: [], rest: run };
  const reply = { result: { action: 'expire' } satisfies Verdict };
  return {
    answers: expired.map(({ key, origin, fingerprint }) => ({ key, origin, answer: { fingerprint, reply } })),
    rest: { ...run, questions: run.questions.filter((question) => !expired.includes(question)) },
  };
}

/** The run, noting what became of each `notify` in a round. One that the handler no longer asks for is not tried again. */
export function withNotified(run: Run, posed: readonly Posed[]): Run {
  const approvals = run.approvals?.map((one) => {
    const { notified = one.notified, notifying } = posed.find(({ key }) => key === one.key)?.request ?? {};
    return { ...one, notified, notifying };
  });
  return { ...run, approvals };
}
