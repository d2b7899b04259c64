import { paths } from '../../catalog/catalog.js';
import { isDurable, type AnyEntry, type OperationEntry } from '../../catalog/entry.js';
import { failed, type Failed, type Ok } from '../../core/outcome.js';
import { problems } from '../../core/problems.js';
import type { Call } from '../../pipeline/call.js';
import { challengeFor } from '../../pipeline/gate.js';
import { performPlain } from '../../pipeline/pipeline.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import { invalidInput } from '../../pipeline/input/invalid-input.js';
import { empty, json, type HttpResponse, type RoutedRequest } from '../../wire/http.js';
import { idempotencyKeysOf } from '../../wire/idempotency-key.js';
import { detailsOf, problemResponse } from '../../wire/problem-details.js';
import { bareData, taskDetailsOf, type Task } from '../../wire/result.js';
import { bind } from './binding.js';

function success({ rest }: OperationEntry, outcome: Ok): HttpResponse {
  const status = rest?.status ?? 200;
  return status === 204 || status === 205 ? empty(status) : json(status, bareData(outcome));
}

function failure(invocation: CallerInvocation, outcome: Failed, status?: number): HttpResponse {
  const details = detailsOf(outcome.problem, invocation.runtime.catalog.app, invocation.correlationId);
  // RFC 9110, section 15.5.2: every 401 has a challenge, even one that a handler gave.
  const headers = details.status === 401 ? { 'www-authenticate': 'Bearer' } : challengeFor(invocation, outcome);
  return problemResponse({ ...details, status: status ?? details.status }, headers);
}

function taskResponse(
  { runtime }: CallerInvocation,
  task: Task,
  status: number,
  headers?: { location: string },
): HttpResponse {
  const wait = task.status === 'working' && { 'retry-after': String(Math.ceil(task.pollIntervalMs / 1000)) };
  return json(status, taskDetailsOf(task, runtime.catalog.app), { ...headers, ...wait });
}

/** Serves an operation's REST route. */
export async function serveOperation(
  invocation: CallerInvocation,
  entry: OperationEntry,
  request: RoutedRequest,
): Promise<HttpResponse> {
  const { limits } = invocation.runtime.catalog;
  const { input, errors } = bind(request, entry.input, limits);
  const unreadable = errors.length > 0 ? invalidInput(errors, limits) : undefined;
  const call: Call = {
    invocation,
    entry,
    input,
    surface: 'rest',
    requestId: invocation.correlationId,
    idempotencyKeys: idempotencyKeysOf(request.headers),
    precheck() {
      if (unreadable) throw unreadable;
    },
    response: { room: limits.responseBytes, render: (outcome) => success(entry, outcome).body },
  };
  const ended = isDurable(entry)
    ? await (await import('../../runs/tasks.js')).callWithoutQuestions(call)
    : (await performPlain(call)).outcome;
  if ('status' in ended)
    return taskResponse(invocation, ended, 202, { location: `${paths.tasks}/${encodeURIComponent(ended.id)}` });
  if (ended.kind === 'ok') return success(entry, ended);
  const oversized = ended.problem.kind === 'validation' && Buffer.byteLength(request.body) > limits.requestBytes;
  return failure(invocation, ended, oversized ? 413 : undefined);
}

const hasRoute = (entry: AnyEntry | undefined): boolean => entry?.kind === 'operation' && entry.rest !== undefined;

/** Serves `GET` and `DELETE` of a task. */
export async function serveTask(
  invocation: CallerInvocation,
  { method, parameters }: RoutedRequest,
): Promise<HttpResponse> {
  const { id = '' } = parameters;
  const { actOnTask } = await import('../../runs/tasks.js');
  const task = await actOnTask(invocation, method === 'DELETE' ? 'cancel' : 'get', id, hasRoute);
  if (task && 'status' in task) return taskResponse(invocation, task, 200);
  return failure(invocation, task ?? failed(problems.notFound('No task has this id. It may have expired.')));
}
