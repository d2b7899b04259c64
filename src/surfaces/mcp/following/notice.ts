import { pendingCallTools } from '../../../catalog/pending-calls.js';
import type { Ok } from '../../../core/outcome.js';
import type { Runtime } from '../../../pipeline/runtime.js';
import { linkableQuestionOf, linkTo } from '../../../runs/questions/link.js';
import type { Run } from '../../../runs/run.js';
import { progressTextOf } from '../task-fields.js';

/** What an open run waits for. */
export interface Standing {
  readonly status: 'working' | 'waiting-for-approval' | 'waiting-for-user';
  /** Where its user can answer. */
  readonly link?: string;
}

const awaiting = `call ${pendingCallTools.await} with this id for the result.`;

const advice: Readonly<Record<Standing['status'], string>> = {
  working: `It goes on by itself: ${awaiting}`,
  'waiting-for-approval': `It waits for a second person's approval, and then goes on by itself. Tell the user, and ${awaiting}`,
  'waiting-for-user': `It has a question that only the user can answer. Show them the link, and then ${awaiting}`,
};

/** What a repeat is told, beside the result or the notice. */
export const joinedText =
  'This call joined an earlier one with the same input, so its work is not done a second time. If the user really wants it done again, send a new idempotencyKey.';

/** What an open run waits for, as a client that is not asked its questions must be told. */
export function standingOf(runtime: Runtime, run: Run): Standing {
  const question = linkableQuestionOf(runtime, run);
  if (question) return { status: 'waiting-for-user', link: linkTo(runtime, run, question) };
  return { status: run.questions.some(({ approval }) => approval) ? 'waiting-for-approval' : 'working' };
}

/** The success that stands in for the result of an open run. An error would make a model call again. */
export function pendingNotice(runtime: Runtime, run: Run, joined: boolean): Ok {
  const { status, link } = standingOf(runtime, run);
  // A call that is no task has no worker, and is played on by the request that waits for it.
  const next = status === 'working' && run.stage === 'request' ? `To let it go on, ${awaiting}` : advice[status];
  const state = run.end ? `It has finished: ${awaiting}` : `Not finished, and not failed. Do not repeat it. ${next}`;
  const message = joined ? `${state} ${joinedText}` : state;
  const pendingCall = { id: run.id, status, message, link, progress: progressTextOf(run), joined: joined || undefined };
  return { kind: 'ok', data: { pendingCall } };
}
