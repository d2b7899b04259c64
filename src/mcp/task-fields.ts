import { clip } from '../core/json.js';
import type { Settled } from '../core/outcome.js';
import { fitted } from '../pipeline/response-size.js';
import { progressOf } from '../runs/outbox.js';
import type { RunStore } from '../runs/run-store.js';
import type { Run } from '../runs/run.js';
import { runsOf } from '../runs/standing.js';
import { findTask } from '../runs/tasks.js';
import { invalidParams } from '../wire/rpc-error.js';
import { toolResult } from './envelope.js';
import { textParam, type McpRequest } from './request.js';

/** The error for an id that is unknown, expired or another caller's, which all look alike. */
export function noSuchTask(): Error {
  return invalidParams('There is no such task. It may have expired.');
}

/** The task that a request names. */
export async function taskOf(request: McpRequest): Promise<{ store: RunStore; run: Run }> {
  const id = textParam(request, 'taskId');
  const store = await runsOf(request.exchange);
  const run = await findTask(request.exchange, store, id);
  if (!run) throw noSuchTask();
  return { store, run };
}

function statusMessageOf({ end, outbox }: Run): string | undefined {
  if (end)
    return 'value' in end.outcome && 'problem' in end.outcome.value
      ? clip(end.outcome.value.problem.detail, 1000)
      : undefined;
  const latest = progressOf(outbox);
  return latest && (latest.message ?? [latest.progress, latest.total ?? []].flat().join(' of '));
}

/** What both eras say of a task, but for its status and its durations. */
export function sharedTaskFields(run: Run): object {
  const time = (at: number): string => new Date(at).toISOString();
  return {
    taskId: run.id,
    statusMessage: statusMessageOf(run),
    createdAt: time(run.createdAt),
    lastUpdatedAt: time(run.updatedAt),
  };
}

/** The `CallToolResult` of a run that has ended, which speaks of the call that started it. */
export function endResult({ exchange, version, room }: McpRequest, run: Run, outcome: Settled): object {
  const { requestId, correlationId, createdAt, updatedAt } = run;
  const provenance = { requestId, correlationId, durationMs: updatedAt - createdAt, endedAt: updatedAt };
  const write = (one: Settled): object => toolResult(exchange.runtime.catalog.app, version, one, provenance);
  // The task's own fields, and the last notices, need room too.
  return write(fitted(outcome, { room: room - 4096, render: (one) => JSON.stringify(write(one)) }));
}
