import { failed, type Settled } from '../core/outcome.js';
import { faults } from '../core/problems.js';
import { authorize } from '../pipeline/authorize.js';
import type { Call } from '../pipeline/call.js';
import { perform } from '../pipeline/perform.js';
import type { Exchange } from '../pipeline/runtime.js';
import { recordReplies } from '../runs/answers.js';
import { playIfDue } from '../runs/follow.js';
import { tend, wake } from '../runs/queue.js';
import { findRun, loadRun, type RunStore } from '../runs/run-store.js';
import { hasLapsed, isRunId, type Run } from '../runs/run.js';
import { runsOf } from '../runs/standing.js';
import { startRun } from '../runs/start.js';
import { empty, type HttpResponse } from '../wire/http.js';
import type { Response } from '../wire/json-rpc.js';
import { rpcCodes, RpcError } from '../wire/rpc-error.js';
import { callFor, provenanceOf } from './call.js';
import { rememberRequest } from './cancellation-2025.js';
import { asksForTask, canPoll, request2025 } from './era-2025.js';
import { positionIn, runIdIn } from './event-id.js';
import { createNoticeBuffer } from './notices.js';
import { send, sendOutcome } from './reply.js';
import { progressTokenOf, type McpRequest } from './request.js';
import { streamOf, taskFields } from './stream-2025.js';

/** Serves a call that may ask questions or become a task. */
export async function serveRun(request: McpRequest, call: Call): Promise<HttpResponse> {
  const { notices, add } = createNoticeBuffer();
  const listed = asksForTask(request) && call.entry.task !== undefined;
  const progressToken = progressTokenOf(request);
  const { outcome, durationMs, run } = await startRun(
    { ...call, notify: add },
    {
      // A poll carries nothing of its request, and only a tool's call can be rebuilt from its run.
      abilities: request.method === 'tools/call' ? request.abilities : [],
      background: listed || (call.entry.task !== undefined && canPoll(request)),
      listed,
      listener: { progressToken },
    },
  );
  if (listed && run?.stage === 'worker') return send(request, { result: { task: taskFields(run) } }, notices);
  if (outcome.kind === 'ok' || outcome.kind === 'failed')
    return sendOutcome(request, call.entry, outcome, provenanceOf(call, durationMs), notices);
  if (!run) throw new Error('A call is waiting, but has no run.');
  const store = await runsOf(call.exchange);
  // Only `tasks/cancel` cancels what a client has asked for as a task.
  if (!listed && !run.listed) await rememberRequest(request, store, run);
  return streamOf(request, store, run, {
    awaits: listed ? 'task' : 'call',
    requestId: request.id,
    progressToken,
    sequence: 0,
  });
}

/** Brings a run as far as a poll can. An outcome is given only if the run does not hold it. */
async function advance(request: McpRequest, store: RunStore, run: Run): Promise<{ run: Run; outcome?: Settled }> {
  const refuse = (problem: Error): { run: Run; outcome: Settled } => ({ run, outcome: failed(problem) });
  if (hasLapsed(run)) return refuse(faults.runLimit('The questions were not answered in time (limits.runSeconds).'));
  const entry = store.runtime.catalog.entries.get(run.entry);
  if (!entry)
    return run.end ? { run } : refuse(faults.replayMismatch(`The operation ${run.entry} is no longer served.`));
  const call = callFor(request, entry, { input: undefined });
  const denial = authorize(entry.rule, call.exchange.caller);
  if (denial) return perform(call, () => Promise.resolve(denial)).then(() => ({ run, outcome: denial }));
  const played = await playIfDue(call, store, run);
  if (!played?.run) return { run: await tend(store, run) };
  return { run: played.run, outcome: played.outcome.kind === 'failed' && !played.run.end ? played.outcome : undefined };
}

/** Answers a GET with `Last-Event-ID`. Undefined if the id resumes nothing of this caller's. */
export async function poll(
  exchange: Exchange,
  headers: ReadonlyMap<string, string>,
): Promise<HttpResponse | undefined> {
  const eventId = headers.get('last-event-id') ?? '';
  if (!isRunId(runIdIn(eventId))) return undefined;
  const store = await runsOf(exchange);
  const found = await loadRun(store, runIdIn(eventId));
  const position = found && positionIn(eventId, found);
  if (!found || !position) return undefined;
  const slot = { position: undefined, room: store.limits.responseBytes };
  const message = {
    ...slot,
    exchange,
    headers,
    id: position.requestId,
    method: 'tools/call',
    params: {},
    meta: {},
    streams: true,
  };
  const request = request2025(message, '2025-11-25');
  // This poll will acknowledge the task, and the one that stored it may have died before queuing it.
  if (position.awaits === 'task') await wake(store, found);
  const { run, outcome } = await advance(request, store, found);
  return streamOf(request, store, run, position, outcome);
}

/** Takes a client's response to a question. The next poll plays the round, so that its result has a stream to go to. */
export async function takeAnswer(exchange: Exchange, { id, result, error }: Response): Promise<HttpResponse> {
  const [, runId = '', key = ''] = /^([^:]*):(.*)$/s.exec(String(id)) ?? [];
  if (!isRunId(runId)) return empty(202);
  const store = await runsOf(exchange);
  const run = await findRun(store, runId);
  if (!run)
    throw new RpcError(rpcCodes.invalidParams, 'This answers no question that is open. It may have expired.', {
      status: 400,
    });
  await recordReplies(
    store,
    run,
    new Map([[key, (error ?? undefined) === undefined ? { result } : { refused: true }]]),
  );
  return empty(202);
}
