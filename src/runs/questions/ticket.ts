// A ticket is the part of a page's link that names a run and one of its questions.
import { timingSafeEqual } from 'node:crypto';
import type { Question } from '../../core/definitions/asks.js';
import type { Runtime } from '../../pipeline/runtime.js';
import { accessRunFromPage, type Visitor } from '../access.js';
import { post } from '../outbox.js';
import { queueIfDue } from '../queue.js';
import { changeRun, openRuns, type RunStore } from '../run-store.js';
import { hasLapsed, type PageReceipt, type Run } from '../run.js';
import { answered } from './answers.js';
import { declaredQuestion, linkTokenOf } from './link.js';
import { pageOutcomeOf, withReceipt } from './page-outcome.js';
import type { OpenQuestion, QuestionReply } from './question.js';

/** The run that a ticket leads to, and its question. */
export interface Found {
  readonly store: RunStore;
  readonly run: Run;
  readonly token: string;
  /** `open` and `question` are absent once the question has closed. */
  readonly open?: OpenQuestion;
  readonly question?: Question;
}

/** What a ticket leads to. Undefined unless the run was started by this visitor. */
export async function findByTicket(
  runtime: Runtime,
  ticket: string,
  visitor: Visitor,
  signal: AbortSignal,
): Promise<Found | undefined> {
  const [, owner, id, token] = /^([0-9a-f]{32})\.([0-9a-f]{44})\.([0-9a-f]{32})$/.exec(ticket) ?? [];
  if (owner === undefined || id === undefined || token === undefined) return undefined;
  const store = await openRuns(runtime, owner, signal);
  const { run, refusal } = await accessRunFromPage(store, id, visitor);
  // The question is still open, so its visitor must not be told that it is closed or another's.
  if (refusal?.temporary || (refusal?.refusedBy === 'policy' && !('runtime' in visitor))) throw refusal.problem;
  if (!run) return undefined;
  if (hasLapsed(run)) return { store, run, token };
  const open = run.questions.find((one) => timingSafeEqual(Buffer.from(linkTokenOf(run, one)), Buffer.from(token)));
  return { store, run, token, open, question: open && declaredQuestion(runtime, run, open) };
}

/** Calls a worker for a question that has been answered, as the queue may have refused the message that went with that. */
export async function passOnAgain(found: Found | undefined): Promise<void> {
  if (found && !found.open) await queueIfDue(found.store, found.run);
}

/** Whether this post of a page is the one whose answer was taken. */
export function isRepeat(run: Run, token: string, submission: string | undefined): boolean {
  return submission !== undefined && pageOutcomeOf(run, token).receipt?.submission === submission;
}

/** An answer from a page, ready to be stored. */
interface Checked extends Pick<PageReceipt, 'action' | 'submission'> {
  readonly reply: QuestionReply;
  readonly sealed?: Run['sealed'];
}

/** Stores an answer if its question is still open, and calls a worker to go on. */
export async function recordAnswer(
  { store, run, token }: Found,
  open: OpenQuestion,
  { action, reply, sealed, submission }: Checked,
): Promise<'done' | 'closed'> {
  const { key } = open;
  const attempt = { wasOpen: false };
  const saved = await changeRun(store, run, async (latest) => {
    attempt.wasOpen = latest.questions.some((one) => one.key === key);
    if (!attempt.wasOpen) return undefined;
    // Only a client that was sent the link can be told that its page is complete.
    const outbox = open.token && !open.linked ? post(latest.outbox, { kind: 'page-completed', key }) : latest.outbox;
    const noted = withReceipt(latest, { token, action, at: Date.now(), submission });
    return answered(store, { ...noted, outbox, sealed: { ...latest.sealed, ...sealed } }, new Map([[open, reply]]));
  });
  if (saved) await queueIfDue(store, saved);
  if (saved && (!attempt.wasOpen || saved.end) && isRepeat(saved, token, submission)) return 'done';
  if (!saved || saved.end || !attempt.wasOpen) return 'closed';
  return 'done';
}
