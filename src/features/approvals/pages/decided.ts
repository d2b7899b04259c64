import { htmlPage, markup, type Markup } from '../../../pages/html.js';
import { invocationOf, type Visit } from '../../../pages/flow.js';
import { moment } from '../../../pages/time.js';
import { visibleMessage, visibleName } from '../../../pages/visible.js';
import { tableOf } from '../../../pipeline/runtime.js';
import type { HttpResponse } from '../../../wire/http.js';
import { decisionsOf, type PastDecision } from '../decisions.js';
import { approvalPages } from '../id.js';
import { mayDecide } from '../pending.js';

/** Decisions on the page. With every character escaped, they stay under Lambda's 6 MB. */
const mostShown = 200;

/** The message of a decided approval, and its approver's comment. */
export function whatWasDecided({ message, comment }: PastDecision): Markup {
  return markup`<p>${visibleMessage(message)}</p>
${comment !== undefined && markup`<p>Your comment: ${visibleMessage(comment)}</p>`}`;
}

function row(past: PastDecision): Markup {
  const { id, action, asker, entry, at } = past;
  return markup`<h2><a href="${approvalPages.of(id)}">${action === 'approve' ? 'Approved' : 'Rejected'} on ${moment(at)}</a></h2>
${whatWasDecided(past)}
<p class="note">${visibleName(asker)} asked to run ${entry}.</p>`;
}

/** The visitor's own decisions, the latest first. */
export async function decidedPage(visit: Visit): Promise<HttpResponse> {
  const invocation = invocationOf(visit);
  const all = await decisionsOf(await tableOf(invocation), invocation).list();
  const seen = all.filter((past) => mayDecide(invocation, past)).sort((a, b) => b.at - a.at);
  const content = markup`<p class="note">${seen.length > mostShown && `These are the latest ${mostShown} of ${seen.length}. `}A decision is listed for as long as its task is stored. <a href="${approvalPages.inbox}">All approvals</a></p>
${seen.length === 0 && markup`<p>You have decided nothing lately.</p>`}
${seen.slice(0, mostShown).map(row)}`;
  return htmlPage({ service: visit.service, title: 'Your decisions' }, content);
}
