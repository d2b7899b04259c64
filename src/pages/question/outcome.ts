import type { CallState, PageOutcome } from '../../runs/questions/page-outcome.js';
import type { Notice } from '../notices.js';
import { moment } from '../time.js';

const backToClient = 'You can close this page and go back to your client.';
const seeWhatWasDone = 'Go back to your client to see what the call had done by then.';

/** What follows an answer. The page knows how the call stands, but not what the call did with the answer. */
const afterAnswer: Readonly<Record<CallState, readonly [text: string, next: string]>> = {
  'needs-client': [
    'The call has not finished yet: it goes on only while your client is waiting for it.',
    'Go back to your client for the result. If it has stopped waiting, tell it that you have answered.',
  ],
  working: ['The task has not finished yet.', 'Go back to your client for the result.'],
  succeeded: ['The call has finished.', 'Go back to your client for the result.'],
  failed: ['The call then failed.', 'Go back to your client for the cause.'],
  cancelled: ['The call was then cancelled.', seeWhatWasDone],
  lapsed: ['The call then ran out of time before it finished.', seeWhatWasDone],
};

function unanswered(call: CallState): Pick<Notice, 'title' | 'text' | 'next'> {
  if (call === 'lapsed') return { title: 'Time ran out', text: 'The call is past its deadline.', next: seeWhatWasDone };
  if (call === 'cancelled') return { title: 'Cancelled', text: 'The call was cancelled.', next: seeWhatWasDone };
  const text =
    'The call is not waiting for this page. The question may have been declined or cancelled in your client.';
  return { title: 'This question is closed', text, next: 'Go back to your client to see how the call went.' };
}

/** Says what became of a question. `late` is for a visitor whose own post came after it had closed. */
export function outcomeNotice(service: string, { receipt, call }: PageOutcome, late: boolean): Notice {
  const unused = late ? ' What you just sent was not used.' : '';
  if (!receipt) {
    const notice = unanswered(call);
    return { ...notice, status: 410, text: notice.text + unused };
  }
  const sent = receipt.action === 'accept';
  const when = moment(receipt.at);
  const done = sent ? `Your answer reached ${service} on ${when}.` : `You declined on ${when}, and sent nothing.`;
  const [since, next] = sent ? afterAnswer[call] : ['', backToClient];
  const title = late ? 'Already answered' : sent ? 'Sent' : 'Declined';
  return { status: 200, title, text: `${done}${unused}\n${since}`.trim(), next };
}
