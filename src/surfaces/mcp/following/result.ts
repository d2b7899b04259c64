import type { Notice } from '../../../core/context.js';
import { failed, type Failed, type Settled } from '../../../core/outcome.js';
import { faults } from '../../../core/problems.js';
import { isArray } from '../../../json/values.js';
import { describeError } from '../../../pipeline/observe.js';
import { interrupting, lapseOf } from '../../../runs/interruption.js';
import { chunkGroupOf, outcomeOf, type RunStore } from '../../../runs/run-store.js';
import { hasLapsed, logFieldsOf, type Run } from '../../../runs/run.js';
import type { HttpResponse } from '../../../wire/http.js';
import { toolResult, type McpResult } from '../envelope.js';
import { stepUpResponse } from '../refusal.js';
import { resultPayload, send } from '../reply.js';
import type { Following, McpRequest } from '../request.js';
import { endResult } from '../task-fields.js';
import { joinedText, pendingNotice } from './notice.js';
import type { Waited } from './wait.js';

/** How a call that no worker has must end, if it cannot go on: its time has run out, or its operation is gone. */
export async function deadEndOf(store: RunStore, run: Run): Promise<Failed | undefined> {
  if (hasLapsed(run)) return lapseOf(chunkGroupOf(store, run), run);
  if (run.stage === 'worker' || run.end || store.runtime.catalog.entries.has(run.entry)) return undefined;
  const problem = faults.replayMismatch(`The operation ${run.entry} is no longer served.`);
  return interrupting(chunkGroupOf(store, run), run, failed(problem));
}

/** The `CallToolResult` of a run: its outcome, or without one the notice that it is pending. */
export async function callResult(
  request: McpRequest,
  run: Run,
  outcome: Settled | undefined,
  { joined = false }: Following,
): Promise<McpResult> {
  const { invocation, version, id } = request;
  const { runtime, correlationId } = invocation;
  if (!outcome) {
    const metadata = { requestId: String(id), correlationId, durationMs: Date.now() - run.createdAt };
    return toolResult(runtime.catalog.app, version, pendingNotice(runtime, run, joined), metadata);
  }
  const result = await endResult(request, run, outcome);
  if (!joined || !isArray(result.content)) return result;
  // The data must still pass the output schema, and programs read the first block.
  const content = [...result.content, { type: 'text', text: joinedText }];
  return { ...result, content, _meta: { ...result._meta, 'gatehouse/joined': run.id } };
}

function noticesOf({ outbox }: Run): Notice[] {
  return outbox.items.flatMap(({ news }) => ('key' in news ? [] : [news]));
}

/** Whether a result tells a client how its run ended. It does not if a success could not be sent, and became a problem. */
export function tellsEnd({ end }: Run, result: McpResult): boolean {
  return end !== undefined && !(end.as === 'succeeded' && result.isError === true);
}

/** How a run has ended, if that can be read now. A failure in its place would tell the model that the work had failed. */
export async function outcomeIfReadable(store: RunStore, run: Run): Promise<Settled | undefined> {
  try {
    return await outcomeOf(store, run);
  } catch (error) {
    store.runtime.telemetry.log('warn', 'task not read', { ...logFieldsOf(run), error: describeError(error) });
    return undefined;
  }
}

/** Answers a call that has waited for its run, with the outcome or as a pending call. `heard` is set if it tells the run's end. */
export async function answerWaited(
  request: McpRequest,
  store: RunStore,
  { run, failure }: Waited,
  following: Following,
): Promise<{ response: HttpResponse; heard: boolean }> {
  const outcome = failure ?? (await outcomeIfReadable(store, run)) ?? (await deadEndOf(store, run));
  if (outcome?.kind === 'failed') {
    const stepUp = stepUpResponse(request.invocation, request.id, outcome);
    if (stepUp) return { response: stepUp, heard: run.end !== undefined };
  }
  const result = await callResult(request, run, outcome, following);
  const response = await send(request, resultPayload(request, result), run.end ? noticesOf(run) : []);
  return { response, heard: outcome !== undefined && tellsEnd(run, result) };
}
