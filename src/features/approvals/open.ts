import { faults } from '../../core/problems.js';
import { readKept } from '../../storage/chunks.js';
import type { Posed } from '../../runs/questions/question.js';
import { chunkGroupOf, type RunStore } from '../../runs/run-store.js';
import type { Run } from '../../runs/run.js';
import { approvalId } from './id.js';
import type { Approval, ApprovalRequest } from '../../runs/questions/approval.js';
import { inboxOf } from './inbox.js';

/** A run's approvals, open or closed, all stay in its one item, which holds 400 KB. */
const mostApprovals = 100;

/** An approver is shown all of the message and the input, never a part of them. */
const mostShownBytes = 100_000;

async function open(store: RunStore, run: Run, posed: Posed, request: ApprovalRequest): Promise<Approval> {
  const { key, name, wording } = posed;
  const { seconds = Infinity, ...rest } = request;
  const input = await readKept(chunkGroupOf(store, run), run.input);
  if (Buffer.byteLength(JSON.stringify([wording, input])) > mostShownBytes)
    throw faults.runLimit(`The input and the message exceed ${mostShownBytes} bytes, the most that can be approved.`);
  const requestedAt = Date.now();
  // The last tenth is for the handler to go on in, and for the client to collect the result.
  const longest = ((run.stage === 'worker' ? run.expiresAt : run.answerBy) - requestedAt) * 0.9;
  const expiresAt = requestedAt + Math.round(Math.min(seconds * 1000, longest));
  const item = { id: approvalId(run, key), entry: run.entry, name, person: run.person };
  await inboxOf(store.table, request.tenant).put(item.id, item, expiresAt);
  return { ...rest, key, name, requestedAt, expiresAt };
}

/** The run with the approvals among these new questions, which are put in the inbox. Throws the problem of a limit. */
export async function withApprovals(store: RunStore, run: Run, fresh: readonly Posed[]): Promise<Run> {
  const asked = fresh.flatMap((posed) => (posed.request ? [{ posed, request: posed.request }] : []));
  if (asked.length === 0) return run;
  const { approvals = [] } = run;
  if (approvals.length + asked.length > mostApprovals)
    throw faults.runLimit(`The run asked for more than ${mostApprovals} approvals, which is the most that one can.`);
  const opened = await Promise.all(asked.map(({ posed, request }) => open(store, run, posed, request)));
  return { ...run, approvals: [...approvals, ...opened] };
}

/** Takes withdrawn approvals out of the inbox. A failure does no harm, as a stale item is removed when it is read. */
export async function tidyInbox({ table }: RunStore, run: Run, keys: readonly string[]): Promise<void> {
  const lost = (run.approvals ?? []).filter(({ key, withdrawn }) => withdrawn && keys.includes(key));
  await Promise.allSettled(lost.map(({ key, tenant }) => inboxOf(table, tenant).delete(approvalId(run, key))));
}
