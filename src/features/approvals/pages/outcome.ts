import type { FoundApproval } from '../access.js';
import { callStateOf, type CallState } from '../../../runs/questions/page-outcome.js';
import { hasLapsed } from '../../../runs/run.js';
import type { Notice } from '../../../pages/notices.js';
import { moment } from '../../../pages/time.js';
import { visibleName } from '../../../pages/visible.js';

/** What follows an approval. The page knows how the task stands, but not its result. */
const afterApproval: Readonly<Record<CallState, string>> = {
  'needs-client': 'The call has not finished yet: it goes on only while the client that made it is waiting.',
  working: 'The task has not finished yet.',
  succeeded: 'The task has finished.',
  failed: 'The task then failed.',
  cancelled: 'The task was then cancelled.',
  lapsed: 'The call then ran out of time before it finished.',
};

function undecided({ run, approval: { expiresAt, withdrawn } }: FoundApproval): [title: string, what: string] {
  if (withdrawn ?? (!run.end && Date.now() < expiresAt && !hasLapsed(run)))
    return ['No longer needed', 'was withdrawn'];
  // A run is not written after its end, so `updatedAt` tells which came first.
  if (!run.end || run.updatedAt >= expiresAt) return ['Time ran out', `expired on ${moment(expiresAt)}`];
  return run.end.as === 'cancelled' ? ['Cancelled', 'was cancelled'] : ['No longer needed', 'has ended'];
}

/** Says what became of an approval, to the visitor with this subject. `late` is for one whose post came after that. */
export function outcomeNotice(found: FoundApproval, subject: string, late: boolean): Omit<Notice, 'next'> {
  const { run, approval } = found;
  const { decision } = approval;
  const request = `request of ${visibleName(approval.requestedBy.name)} to run ${run.entry}`;
  const unused = late ? ' What you just sent was not used.' : '';
  if (!decision) {
    const [title, what] = undecided(found);
    return { status: 410, title, text: `The ${request} ${what}, with no decision.${unused}` };
  }
  const approved = decision.action === 'approve';
  const who = decision.by === subject ? 'You' : visibleName(decision.name);
  const done = `${who} ${approved ? 'approved' : 'rejected'} the ${request} on ${moment(decision.at)}.${unused}`;
  const title = late ? 'Already decided' : approved ? 'Approved' : 'Rejected';
  return { status: 200, title, text: approved ? `${done}\n${afterApproval[callStateOf(run)]}` : done };
}
