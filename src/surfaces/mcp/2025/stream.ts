import type { Settled } from '../../../core/outcome.js';
import { fits } from '../../../json/size.js';
import { objectOf } from '../../../json/values.js';
import { outcomeOf, type RunStore } from '../../../runs/run-store.js';
import type { Run } from '../../../runs/run.js';
import { statusOf } from '../../../runs/tasks.js';
import type { HttpResponse } from '../../../wire/http.js';
import { responseTo, type Payload } from '../../../wire/json-rpc.js';
import { eventStream, type ServerEvent } from '../../../wire/sse.js';
import { callResult, tellsEnd } from '../following/result.js';
import { unanswered, waitsForLink } from '../questions.js';
import { errorPayload } from '../refusal.js';
import type { McpRequest } from '../request.js';
import { endResult, sharedTaskFields } from '../task-fields.js';
import { closeRequest } from './cancellation.js';
import { eventIdFor, lastEventId, type Position } from './event-id.js';
import { messagesSince, progressFor, relatedTask, withdrawalsOf } from './stream-messages.js';

/** A task of 2025-11-25, where a tool's own error makes it `failed`. */
export function taskFields({ runtime }: RunStore, run: Run): object {
  return {
    ...sharedTaskFields(runtime, run),
    status: statusOf(run),
    ttl: run.expiresAt - run.createdAt,
    pollInterval: run.pollIntervalMs,
  };
}

const longestRetryMs = 30_000;

/** Polls slow down as a run ages. The Python client recurses on each poll, and fails after about 960 of them. */
function retryMs(run: Run): number {
  const shortest = run.stage === 'worker' ? run.pollIntervalMs : 200;
  return Math.round(Math.max(shortest, Math.min((Date.now() - run.createdAt) / 10, longestRetryMs)));
}

async function finalPayload(
  request: McpRequest,
  store: RunStore,
  run: Run,
  { awaits, requestId, following }: Position,
  given?: Settled,
): Promise<Payload | undefined> {
  if (awaits === 'task' && run.stage === 'worker' && !given) return { result: { task: taskFields(store, run) } };
  const outcome = given ?? (await outcomeOf(store, run));
  const isPending = following ? unanswered(run).length === 0 : waitsForLink(run);
  if (awaits === 'call' && (outcome ?? isPending))
    return { result: await callResult(request, run, outcome, following ?? {}) };
  if (!outcome) return undefined;
  // A client that asked for a task cannot read a tool's result in its place.
  if (awaits === 'task' && outcome.kind === 'failed') return errorPayload(request.invocation, requestId, outcome);
  const result = await endResult(request, run, outcome);
  return { result: awaits === 'result' ? { ...result, _meta: { ...result._meta, ...relatedTask(run) } } : result };
}

/**
 * One buffered part of a run's stream: what is new since `position`, and the response if it is there. `outcome` ends
 * the stream with something that the run does not hold.
 */
export async function streamOf(
  request: McpRequest,
  store: RunStore,
  run: Run,
  position: Position,
  { outcome, isPoll = false }: { readonly outcome?: Settled; readonly isPoll?: boolean } = {},
): Promise<HttpResponse> {
  const progress = progressFor(run, position, isPoll);
  const at = (sequence: number): string =>
    eventIdFor(run, { ...position, sequence, progress: progress?.progress ?? position.progress });
  const [news, payload] = await Promise.all([
    messagesSince(request, store, run, position, progress),
    finalPayload(request, store, run, position, outcome),
  ]);
  // Every body has an event id, even one with no messages, because clients forget the id from the previous body.
  const priming: ServerEvent = { id: at(position.sequence), retry: retryMs(run) };
  const events = [priming, ...news.map(({ sequence, message }) => ({ id: at(sequence), message }))];
  if (!payload) return eventStream(events);
  if (position.awaits === 'call' && 'result' in payload)
    await closeRequest(request, store, run, tellsEnd(run, objectOf(payload.result)));
  const notifications = events.filter(({ message = {} }) => !('id' in message));
  // A task can be acknowledged with questions open. Those stay open for `tasks/result`.
  const isOver = run.end !== undefined || outcome !== undefined;
  const withdrawals = isOver ? withdrawalsOf(run, position).map((message) => ({ message })) : [];
  const last = { id: lastEventId(), message: responseTo(position.requestId, payload) };
  const whole = eventStream([...notifications, ...withdrawals, last]);
  return fits(whole.body, request.room) ? whole : eventStream([last]);
}
