import type { PendingApproval } from '../../../core/definitions/approval.js';
import { clip } from '../../../json/values.js';
import { gate } from '../../../pipeline/gate.js';
import type { CallerInvocation } from '../../../pipeline/runtime.js';
import { audit, refusalFacts } from '../../../pipeline/trail.js';
import { approverGuard, checkSecondPerson } from '../access.js';
import { approvalPages, runNamedBy } from '../id.js';
import { listPending } from '../pending.js';
import type { HttpResponse } from '../../../wire/http.js';
import { invocationOf, type Page, type Visit } from '../../../pages/flow.js';
import { htmlPage, markup, type Markup } from '../../../pages/html.js';
import { accountOf, noticePage, notices, switchParameter } from '../../../pages/notices.js';
import { timeUntil } from '../../../pages/time.js';
import { visibleMessage, visibleName } from '../../../pages/visible.js';

const { inbox } = approvalPages;

function row({ id, message, operation, requestedBy, expiresAt }: PendingApproval): Markup {
  return markup`<h2><a href="${approvalPages.of(id)}">${visibleMessage(clip(message, 200))}</a></h2>
<p class="note">${visibleName(requestedBy.name)} asks to run ${operation}. It expires in ${timeUntil(Date.parse(expiresAt))}.</p>`;
}

/** The operations whose approvals the visitor would be shown, but for a switch. */
function switchedOffFor(invocation: CallerInvocation): string[] {
  const { runtime } = invocation;
  const isOff = (id: string, name: string): boolean => {
    const guard = approverGuard(runtime, id, name);
    return guard !== undefined && gate(invocation, guard)?.refusedBy === 'switch';
  };
  return [...runtime.catalog.entries.values()]
    .filter(({ id, asks = {} }) => Object.keys(asks).some((name) => isOff(id, name)))
    .map(({ id }) => id);
}

async function show(visit: Visit, roles: readonly string[], after: string | undefined): Promise<HttpResponse> {
  const { service, visitor } = visit;
  const invocation = invocationOf(visit);
  const refusal = checkSecondPerson(invocation) ?? gate(invocation, { rule: { roles, scopes: [] } });
  if (refusal) {
    audit(visit, refusalFacts(refusal));
    return noticePage(service, notices.refused(inbox, visitor, refusal));
  }
  const { items, next } = await listPending(invocation, after);
  const off = switchedOffFor(invocation).join(', ');
  const content = markup`${items.map(row)}
${off !== '' && markup`<p role="status">An operator has switched off ${off}. Any approvals for that are not shown, and their time runs on.</p>`}
${items.length === 0 && next === undefined && off === '' && markup`<p>Nothing ${after !== undefined && 'more '}is waiting for you.</p>`}
${next === undefined ? markup`<a class="button" href="${inbox}">Check again</a>` : markup`<a class="button" href="${inbox}?from=${next}">Show more</a>`}
<p class="note">You are signed in as ${accountOf(visitor)}. What you asked for yourself is not shown. <a href="${inbox}?${switchParameter}">Switch account</a></p>`;
  return htmlPage({ service, title: 'Approvals' }, content);
}

/** The page that lists what its visitor may decide. It has no form. */
export function inboxPage(query: URLSearchParams, roles: readonly string[]): Page {
  const from = query.get('from') ?? '';
  return {
    path: inbox,
    show: (visit) => show(visit, roles, runNamedBy(from) && from),
    submit: () => Promise.resolve({}),
  };
}
