import { accessRuns } from '../../../runs/access.js';
import { rescueIfStalled } from '../../../runs/queue.js';
import { cancelRun, outcomeOf } from '../../../runs/run-store.js';
import { isRunId } from '../../../runs/run.js';
import { statusOf } from '../../../runs/tasks.js';
import type { HttpResponse } from '../../../wire/http.js';
import { invalidParams } from '../../../wire/rpc-error.js';
import { reply } from '../reply.js';
import type { McpRequest } from '../request.js';
import { endResult, noSuchTask, withTask } from '../task-fields.js';
import { relatedTask } from './stream-messages.js';
import { streamOf, taskFields } from './stream.js';

const mostListed = 50;

/** `tasks/get`. */
export function getTask(request: McpRequest): Promise<HttpResponse> {
  return withTask(request, (store, run) => reply(request, taskFields(store, run)));
}

/** `tasks/result`. It waits by SSE polling, which also carries the task's questions. */
export function taskResult(request: McpRequest): Promise<HttpResponse> {
  return withTask(request, async (store, run) => {
    const outcome = await outcomeOf(store, run);
    if (outcome) {
      const result = await endResult(request, run, outcome);
      return reply(request, { ...result, _meta: { ...result._meta, ...relatedTask(run) } });
    }
    if (!request.streams)
      throw invalidParams('The task has not ended. Accept text/event-stream to wait for it, or poll tasks/get first.');
    return streamOf(request, store, run, {
      awaits: 'result',
      requestId: request.id,
      progressToken: run.listener?.progressToken,
      sequence: 0,
    });
  });
}

/** `tasks/list`: the caller's tasks, oldest first. */
export async function listTasks(request: McpRequest): Promise<HttpResponse> {
  const { invocation, params } = request;
  const cursor = (params.cursor === '' ? undefined : params.cursor) ?? undefined;
  if (cursor !== undefined && (typeof cursor !== 'string' || !isRunId(cursor))) {
    throw invalidParams('params.cursor is not one that tasks/list gave out. Leave it out to start again.');
  }
  const size = Math.min(invocation.runtime.catalog.limits.pageSize, mostListed);
  const { store, runs, next } = await accessRuns(invocation, cursor, size);
  const shown = runs.filter((run) => run.listed && run.stage === 'worker');
  const tasks = await Promise.all(shown.map(async (run) => taskFields(store, await rescueIfStalled(store, run))));
  return reply(request, { tasks, nextCursor: next });
}

/** `tasks/cancel`. This revision refuses to cancel a task that has ended. */
export function cancelTask(request: McpRequest): Promise<HttpResponse> {
  return withTask(request, async (store, found) => {
    const run = found.end ? found : await cancelRun(store, found.id);
    if (!run) throw noSuchTask();
    if (found.end || run.end?.as !== 'cancelled')
      throw invalidParams(`The task cannot be cancelled: it is already ${statusOf(run)}.`);
    return reply(request, taskFields(store, run));
  });
}
