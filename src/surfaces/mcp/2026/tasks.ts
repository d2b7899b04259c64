import { isObject } from '../../../json/values.js';
import { recordReplies } from '../../../runs/questions/answers.js';
import type { QuestionReply } from '../../../runs/questions/question.js';
import { cancelRun, outcomeOf, type RunStore } from '../../../runs/run-store.js';
import type { Run } from '../../../runs/run.js';
import { statusOf } from '../../../runs/tasks.js';
import type { HttpResponse } from '../../../wire/http.js';
import { invalidParams, rpcCodes } from '../../../wire/rpc-error.js';
import { problemFor } from '../problem.js';
import { requestFor, unanswered } from '../questions.js';
import { reply } from '../reply.js';
import type { McpRequest } from '../request.js';
import { endResult, sharedTaskFields, withTask } from '../task-fields.js';
import { requireTasks } from './client-support.js';

/** A task of the extension. A tool's own error is a result there, so only an exception makes it `failed`. */
export function taskFields({ runtime }: RunStore, run: Run): object {
  const waitsForPage = run.questions.length > 0 && unanswered(run).length === 0;
  const status = run.end?.as === 'refused' ? 'completed' : waitsForPage ? 'working' : statusOf(run);
  return {
    ...sharedTaskFields(runtime, run),
    status,
    ttlMs: run.expiresAt - run.createdAt,
    pollIntervalMs: run.pollIntervalMs,
  };
}

/** A run's `inputRequests`, if it has any. */
export async function inputRequestsOf(store: RunStore, run: Run): Promise<object | undefined> {
  const requests = await Promise.all(
    unanswered(run).map(async (question) => [question.key, await requestFor(store, run, question)] as const),
  );
  return requests.length > 0 ? Object.fromEntries(requests) : undefined;
}

/** A request's `inputResponses`. */
export function inputResponsesOf({ params }: McpRequest): Readonly<Record<string, unknown>> {
  const responses = params.inputResponses ?? {};
  if (!isObject(responses))
    throw invalidParams('params.inputResponses must be an object, with the keys of inputRequests.');
  return responses;
}

/** A request's `inputResponses`, as a run takes them. */
export function repliesOf(request: McpRequest): Map<string, QuestionReply> {
  return new Map(Object.entries(inputResponsesOf(request)).map(([key, result]) => [key, { result }]));
}

async function detailsFor(request: McpRequest, store: RunStore, run: Run): Promise<object> {
  const outcome = run.end?.as === 'cancelled' ? undefined : await outcomeOf(store, run);
  if (!outcome) return { inputRequests: await inputRequestsOf(store, run) };
  if (run.end?.as !== 'crashed' || outcome.kind === 'ok')
    return { result: { resultType: 'complete', ...(await endResult(request, run, outcome)) } };
  const data = problemFor(outcome.problem, store.runtime.catalog.app, run.requestId);
  return { error: { code: rpcCodes.internal, message: outcome.problem.message, data } };
}

/** `tasks/get`. */
export function getTask(request: McpRequest): Promise<HttpResponse> {
  requireTasks(request);
  return withTask(request, async (store, run) => {
    return reply(request, { ...taskFields(store, run), ...(await detailsFor(request, store, run)) });
  });
}

/** `tasks/update`. */
export function updateTask(request: McpRequest): Promise<HttpResponse> {
  requireTasks(request);
  return withTask(request, async (store, run) => {
    await recordReplies(store, run, repliesOf(request));
    return reply(request, {});
  });
}

/** `tasks/cancel`. A task that has ended stays as it is. */
export function cancelTask(request: McpRequest): Promise<HttpResponse> {
  requireTasks(request);
  return withTask(request, async (store, run) => {
    if (!run.end) await cancelRun(store, run.id);
    return reply(request, {});
  });
}
