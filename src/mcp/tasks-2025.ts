import { tend } from '../runs/queue.js';
import { cancelRun, listRuns, outcomeOf } from '../runs/run-store.js';
import { isRunId } from '../runs/run.js';
import { runsOf } from '../runs/standing.js';
import { isVisibleTask, statusOf } from '../runs/tasks.js';
import type { HttpResponse } from '../wire/http.js';
import { invalidParams } from '../wire/rpc-error.js';
import { reply } from './reply.js';
import type { McpRequest } from './request.js';
import { relatedTask, streamOf, taskFields } from './stream-2025.js';
import { endResult, noSuchTask, taskOf } from './task-fields.js';

const mostListed = 50;

/** `tasks/get`. */
export async function getTask(request: McpRequest): Promise<HttpResponse> {
  return reply(request, taskFields((await taskOf(request)).run));
}

/** `tasks/result`. It waits by SSE polling, which also carries the task's questions. */
export async function taskResult(request: McpRequest): Promise<HttpResponse> {
  const { store, run } = await taskOf(request);
  const outcome = await outcomeOf(store, run);
  if (outcome) return reply(request, { ...endResult(request, run, outcome), _meta: relatedTask(run) });
  if (!request.streams)
    throw invalidParams('The task has not ended. Accept text/event-stream to wait for it, or poll tasks/get first.');
  return streamOf(request, store, run, {
    awaits: 'result',
    requestId: request.id,
    progressToken: run.listener?.progressToken,
    sequence: 0,
  });
}

/** `tasks/list`: the caller's tasks, oldest first. */
export async function listTasks(request: McpRequest): Promise<HttpResponse> {
  const { exchange, params } = request;
  const cursor = (params.cursor === '' ? undefined : params.cursor) ?? undefined;
  if (cursor !== undefined && (typeof cursor !== 'string' || !isRunId(cursor))) {
    throw invalidParams('params.cursor is not one that tasks/list gave out. Leave it out to start again.');
  }
  const store = await runsOf(exchange);
  const size = Math.min(store.limits.pageSize, mostListed);
  const runs = await listRuns(store, cursor, size + 1);
  const page = runs.slice(0, size);
  const shown = page.filter((run) => run.listed && isVisibleTask(exchange, run));
  const tasks = await Promise.all(shown.map(async (run) => taskFields(await tend(store, run))));
  return reply(request, { tasks, nextCursor: runs.length > size ? page.at(-1)?.id : undefined });
}

/** `tasks/cancel`. This revision refuses to cancel a task that has ended. */
export async function cancelTask(request: McpRequest): Promise<HttpResponse> {
  const { store, run: found } = await taskOf(request);
  const run = found.end ? found : await cancelRun(store, found.id);
  if (!run) throw noSuchTask();
  if (found.end || run.end?.as !== 'cancelled')
    throw invalidParams(`The task cannot be cancelled: it is already ${statusOf(run)}.`);
  return reply(request, taskFields(run));
}
