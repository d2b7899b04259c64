import type { Settled } from '../core/outcome.js';
import { fits } from '../core/size.js';
import { outcomeOf, type RunStore } from '../runs/run-store.js';
import type { Run } from '../runs/run.js';
import { statusOf } from '../runs/tasks.js';
import type { HttpResponse } from '../wire/http.js';
import { responseTo } from '../wire/json-rpc.js';
import { eventStream, type ServerEvent } from '../wire/sse.js';
import { eventIdFor, lastEventId, type Position } from './event-id.js';
import { notifier } from './notices.js';
import { requestFor, unanswered } from './questions.js';
import type { McpRequest } from './request.js';
import { endResult, sharedTaskFields } from './task-fields.js';
import { reserved } from './versions.js';

/** A task of 2025-11-25, where a tool's own error makes it `failed`. */
export function taskFields(run: Run): object {
  return {
    ...sharedTaskFields(run),
    status: statusOf(run),
    ttl: run.expiresAt - run.createdAt,
    pollInterval: run.pollIntervalMs,
  };
}

/** The `_meta` of every message that belongs to a task. */
export function relatedTask({ id }: Run): object {
  return { [reserved.relatedTask]: { taskId: id } };
}

/** The JSON-RPC id of a question, by which its answer finds the run on any instance. */
const questionId = (run: Run, key: string): string => `${run.id}:${key}`;

async function newsSince(
  request: McpRequest,
  store: RunStore,
  run: Run,
  position: Position,
): Promise<{ sequence: number; message: object }[]> {
  const _meta = position.awaits === 'result' ? relatedTask(run) : undefined;
  const isNew = ({ sequence }: { sequence: number }): boolean => sequence > position.sequence;
  const items = run.outbox.items.filter(isNew);
  const notices = items.flatMap(({ news }) => (news.kind === 'page-completed' ? [] : [news]));
  const write = await notifier(request, notices, position.progressToken, _meta);
  const completion = (key: string): object => ({
    jsonrpc: '2.0',
    method: 'notifications/elicitation/complete',
    params: { elicitationId: questionId(run, key), _meta },
  });
  const told = items.flatMap(({ sequence, news }) =>
    (news.kind === 'page-completed' ? [completion(news.key)] : write(news)).map((message) => ({ sequence, message })),
  );
  const asked = unanswered(run)
    .filter(isNew)
    .map(async (question) => {
      const id = questionId(run, question.key);
      const { method, params } = await requestFor(store, run, question);
      const message = { jsonrpc: '2.0', id, method, params: { ...params, elicitationId: question.token && id, _meta } };
      return { sequence: question.sequence, message };
    });
  return [...told, ...(await Promise.all(asked))].sort((a, b) => a.sequence - b.sequence);
}

/** An answer from a program comes at once and one from a person does not, so polls slow down as a question ages. */
function retryMs(run: Run): number {
  if (run.stage === 'worker') return run.pollIntervalMs;
  return Math.round(Math.min(Math.max((Date.now() - run.updatedAt) / 10, 200), 3000));
}

async function finalResult(
  request: McpRequest,
  store: RunStore,
  run: Run,
  { awaits }: Position,
  given?: Settled,
): Promise<object | undefined> {
  if (awaits === 'task' && run.stage === 'worker' && !given) return { task: taskFields(run) };
  const outcome = given ?? (await outcomeOf(store, run));
  return outcome && { ...endResult(request, run, outcome), _meta: awaits === 'result' ? relatedTask(run) : undefined };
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
  outcome?: Settled,
): Promise<HttpResponse> {
  const at = (sequence: number): string => eventIdFor(run, { ...position, sequence });
  const [news, result] = await Promise.all([
    newsSince(request, store, run, position),
    finalResult(request, store, run, position, outcome),
  ]);
  // Every body has an event id, even with no news, because clients forget the one before.
  const priming: ServerEvent = { id: at(position.sequence), retry: retryMs(run) };
  const events = [priming, ...news.map(({ sequence, message }) => ({ id: at(sequence), message }))];
  if (!result) return eventStream(events);
  const last = { id: lastEventId, message: responseTo(position.requestId, { result }) };
  const whole = eventStream([...events.filter(({ message = {} }) => !('id' in message)), last]);
  return fits(whole.body, request.room) ? whole : eventStream([last]);
}
