import { commentLength, type Decision } from '../../core/definitions/approval.js';
import { failed } from '../../core/outcome.js';
import { isProblem, type Problem } from '../../core/problem.js';
import { faults, invalid, problems } from '../../core/problems.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import { audit } from '../../pipeline/trail.js';
import { readMembers } from '../../wire/json-members.js';
import { accessApproval, checkSecondPerson } from './access.js';
import { runNamedBy } from './id.js';
import type { Approval } from '../../runs/questions/approval.js';
import { decide } from './decide.js';
import { listPending } from './pending.js';
import { json, type HttpResponse, type RoutedRequest } from '../../wire/http.js';
import { detailsOf, problemResponse } from '../../wire/problem-details.js';

function decisionIn({ runtime }: CallerInvocation, request: RoutedRequest): Decision {
  const { action, comment } = readMembers(request, runtime.catalog.limits, ['action', 'comment']);
  if (action !== 'approve' && action !== 'reject')
    throw invalid([{ pointer: '/action', detail: 'Send "approve" or "reject".' }]);
  if (comment === undefined || (typeof comment === 'string' && comment.length <= commentLength))
    return { action, comment };
  throw invalid([{ pointer: '/comment', detail: `Send a text of ${commentLength} characters at most.` }]);
}

function whyClosed({ decision, expiresAt }: Approval): Problem {
  if (!decision) {
    const cause = expiresAt <= Date.now() ? 'This approval has expired.' : 'Its task has ended, or was cancelled.';
    return faults.approvalClosed(cause);
  }
  const done = decision.action === 'approve' ? 'approved' : 'rejected';
  const when = new Date(decision.at).toISOString();
  return faults.approvalClosed(`${decision.name} ${done} this at ${when}, and the first decision is final.`);
}

async function list(invocation: CallerInvocation, request: RoutedRequest): Promise<HttpResponse> {
  const refusal = checkSecondPerson(invocation);
  if (refusal) throw refusal.problem;
  const after = new URLSearchParams(request.query).get('after') ?? undefined;
  if (after !== undefined && !runNamedBy(after))
    throw problems.validationFailed('"after" is not the "next" of an earlier answer. Leave it out to start again.');
  return json(200, await listPending(invocation, after));
}

async function post(invocation: CallerInvocation, request: RoutedRequest): Promise<HttpResponse> {
  const { id = '' } = request.parameters;
  const given = decisionIn(invocation, request);
  const { found, refusal } = await accessApproval(invocation, id);
  if (!found) throw refusal?.problem ?? problems.notFound('There is no such approval. Its task may have expired.');
  const { counts, approval, mustRepeat } = await decide(invocation, found, given);
  if (!counts || !approval.decision) throw whyClosed(approval);
  if (mustRepeat) {
    const detail = 'The decision is stored, but its task could not be told. Send the same decision again.';
    throw faults.internal(detail, { retryAfterSeconds: 5 });
  }
  return json(200, { id, ...given, by: approval.decision.by, at: new Date(approval.decision.at).toISOString() });
}

/** Serves `/_approvals` to a caller who has its scope, and a role that approves something. */
export function serveApprovals(invocation: CallerInvocation, request: RoutedRequest): Promise<HttpResponse> {
  return (request.method === 'GET' ? list : post)(invocation, request).catch((error: unknown) => {
    if (!isProblem(error)) throw error;
    audit(invocation, { outcome: failed(error) });
    return problemResponse(detailsOf(error, invocation.runtime.catalog.app, invocation.correlationId));
  });
}
