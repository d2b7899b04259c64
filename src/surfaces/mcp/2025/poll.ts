import { failed, isFault, type Failed } from '../../../core/outcome.js';
import { faults } from '../../../core/problems.js';
import type { CallerInvocation } from '../../../pipeline/runtime.js';
import { withStepsDone } from '../../../pipeline/steps-done.js';
import { accessRun } from '../../../runs/access.js';
import { recordReplies } from '../../../runs/questions/answers.js';
import { rescueIfStalled, queueIfDue } from '../../../runs/queue.js';
import { playIfDue } from '../../../runs/rounds/in-request.js';
import type { RunStore } from '../../../runs/run-store.js';
import { isRunId, type Run } from '../../../runs/run.js';
import { empty, type HttpResponse } from '../../../wire/http.js';
import { responseTo, type Response } from '../../../wire/json-rpc.js';
import { eventStream } from '../../../wire/sse.js';
import { callFor } from '../call.js';
import { toolResult } from '../envelope.js';
import { deadEndOf } from '../following/result.js';
import { awaitNews, endOfWait, type Waited } from '../following/wait.js';
import { acknowledgement, errorPayload, stepUpResponse } from '../refusal.js';
import type { McpRequest } from '../request.js';
import { forgetRequest } from './cancellation.js';
import { latest } from './client-support.js';
import { request2025 } from './era.js';
import { isSignedBy, lastEventId, readEventId, renewedEventId, type Position } from './event-id.js';
import { sessionOf } from './session.js';
import { streamOf } from './stream.js';

/** How soon a client polls again while its access cannot be checked. */
const outageRetryMs = 10_000;

/** A client that follows a call has no task's id. Told only of a failure, it would call again, and both would run. */
const stillPaused =
  'If this call became a task, it is paused and goes on when the switch is on. Do not repeat it: await_call will list it.';

/** Plays the run's next round if one is due. */
async function advance(request: McpRequest, store: RunStore, run: Run, { following }: Position): Promise<Waited> {
  const failure = await deadEndOf(store, run);
  if (failure) return { run, failure };
  if (following) return awaitNews(request, store, run, { hasLinks: false }, endOfWait(request));
  // A task's operation is looked up by the worker, not here: during a deploy, this instance may still have the old
  // code.
  const entry = run.stage === 'request' ? store.runtime.catalog.entries.get(run.entry) : undefined;
  if (!entry || run.end) return { run: await rescueIfStalled(store, run) };
  const played = await playIfDue(callFor(request, entry, { input: undefined }), store, run);
  if (!played?.run) return { run };
  return { run: played.run, failure: played.outcome.kind === 'failed' && !played.run.end ? played.outcome : undefined };
}

/** Ends a stream with a failure and nothing of its run. A client that got an HTTP error instead would wait for ever. */
function endWithoutRun(invocation: CallerInvocation, { awaits, requestId }: Position, failure: Failed): HttpResponse {
  const metadata = { requestId: String(requestId), correlationId: invocation.correlationId, durationMs: 0 };
  const payload =
    awaits === 'call'
      ? { result: toolResult(invocation.runtime.catalog.app, latest, failure, metadata) }
      : errorPayload(invocation, requestId, failure);
  return eventStream([{ id: lastEventId(), message: responseTo(requestId, payload) }]);
}

/**
 * Answers a poll that the gate refuses, from its event id alone. Undefined if that is no id of a run's stream. An outage
 * leaves the stream where it is, as the run outlasts it and the client has no other way to its result.
 */
export async function refusePoll(
  invocation: CallerInvocation,
  headers: McpRequest['headers'],
  refusal: Failed,
): Promise<HttpResponse | undefined> {
  const eventId = headers.get('last-event-id') ?? '';
  const resumption = readEventId(eventId);
  if (!resumption) return undefined;
  const { position, expiresAt } = resumption;
  if (isFault(refusal) && expiresAt > Date.now())
    return eventStream([{ id: renewedEventId(eventId), retry: outageRetryMs }]);
  const isPaused = refusal.refusedBy === 'switch' && position.awaits !== 'result';
  const told = isPaused ? failed(faults.switchedOff(`${refusal.problem.message}\n${stillPaused}`)) : refusal;
  const stepUp = stepUpResponse(invocation, position.requestId, refusal);
  if (stepUp) return stepUp;
  await forgetRequest({ invocation, headers, id: position.requestId });
  return endWithoutRun(invocation, position, told);
}

/** Answers a GET with `Last-Event-ID`. Undefined if the id resumes nothing of this caller's. */
export async function poll(
  invocation: CallerInvocation,
  headers: McpRequest['headers'],
): Promise<HttpResponse | undefined> {
  const eventId = headers.get('last-event-id') ?? '';
  const resumption = readEventId(eventId);
  if (!resumption) return undefined;
  const { runId, position, expiresAt } = resumption;
  const matches = (run: Run): boolean => isSignedBy(run, eventId);
  const { store, run: found, refusal } = await accessRun(invocation, runId, { matches, evenLapsed: true });
  if (refusal) return refusePoll(invocation, headers, refusal);
  if (!found) {
    // An expired run cannot check the id's signature, so this answer holds only what the id itself says.
    const detail = 'The call is past the time for which it is kept (limits.runSeconds, or task.retentionSeconds).';
    const expiry = withStepsDone(failed(faults.runLimit(detail)), [], true);
    return expiresAt <= Date.now() ? endWithoutRun(invocation, position, expiry) : undefined;
  }
  const slot = { position: undefined, room: store.limits.responseBytes };
  const call = { id: position.requestId, method: 'tools/call', params: {}, meta: {} };
  const version = sessionOf(headers)?.version === '2025-06-18' ? '2025-06-18' : latest;
  const request = request2025({ ...slot, ...call, invocation, headers, streams: true }, version);
  // This poll will tell the client that its task exists, so queue it: the request that stored it may have died first.
  if (position.awaits === 'task') await queueIfDue(store, found);
  const { run, failure } = await advance(request, store, found, position);
  return streamOf(request, store, run, position, { outcome: failure, isPoll: true });
}

/**
 * Takes a client's response to a question. The next poll plays the round, so that its result has a stream to go to.
 * One that is late or refused gets 202 too, as an HTTP error closes some clients' sessions. The poll tells the cause.
 */
export async function takeAnswer(invocation: CallerInvocation, { id, result, error }: Response): Promise<HttpResponse> {
  const [, runId = '', key = ''] = /^([^:]*):(.*)$/s.exec(String(id)) ?? [];
  if (!isRunId(runId)) return empty(202);
  const { store, run, refusal } = await accessRun(invocation, runId);
  const reply = (error ?? undefined) === undefined ? { result } : ({ refused: true } as const);
  if (run) await recordReplies(store, run, new Map([[key, reply]]));
  return acknowledgement(invocation, refusal);
}
