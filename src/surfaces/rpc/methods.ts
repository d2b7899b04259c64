import { isDurable, type AnyEntry, type OperationEntry } from '../../catalog/entry.js';
import { invalid, problems } from '../../core/problems.js';
import { isArray, objectOf, quote } from '../../json/values.js';
import type { Call } from '../../pipeline/call.js';
import { challengeFor } from '../../pipeline/gate.js';
import { performPlain } from '../../pipeline/pipeline.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import { audit } from '../../pipeline/trail.js';
import type { RoutedRequest } from '../../wire/http.js';
import { idempotencyKeysOf } from '../../wire/idempotency-key.js';
import { responseTo, type Request, type MessageSlot } from '../../wire/json-rpc.js';
import { bareData, taskDetailsOf } from '../../wire/result.js';
import { rpcCodes, RpcError } from '../../wire/rpc-error.js';

interface RpcMessage extends Request, MessageSlot, Pick<RoutedRequest, 'headers'> {
  readonly invocation: CallerInvocation;
}

/** What a method gives. */
export interface RpcReply {
  /** The result, or a problem. */
  readonly value: unknown;
  /** The header that asks for a missing scope. */
  readonly challenge?: Readonly<Record<string, string>>;
}

const isMethod = (entry: AnyEntry | undefined): entry is OperationEntry =>
  entry?.kind === 'operation' && entry.surfaces.includes('rpc');

async function callOperation(message: RpcMessage, entry: OperationEntry): Promise<RpcReply> {
  const { invocation, id, params, headers, position, room } = message;
  const call: Call = {
    invocation,
    entry,
    input: objectOf(params),
    surface: 'rpc',
    requestId: id === undefined ? invocation.correlationId : String(id),
    idempotencyKeys: idempotencyKeysOf(headers, position),
    precheck() {
      // Some clients write "no parameters" as an empty list.
      if (isArray(params) && params.length > 0)
        throw invalid([{ pointer: '', detail: 'Send "params" as an object with named members, not as a list.' }]);
    },
    response:
      id === undefined ? undefined : { room, render: (ok) => JSON.stringify(responseTo(id, { result: bareData(ok) })) },
  };
  const ended = isDurable(entry)
    ? await (await import('../../runs/tasks.js')).callWithoutQuestions(call)
    : (await performPlain(call)).outcome;
  if ('status' in ended) return { value: taskDetailsOf(ended, invocation.runtime.catalog.app) };
  return { value: ended.kind === 'ok' ? bareData(ended) : ended.problem, challenge: challengeFor(invocation, ended) };
}

async function callTaskMethod({ invocation, method, params }: RpcMessage): Promise<RpcReply> {
  const { taskId } = objectOf(params);
  if (typeof taskId !== 'string') {
    audit(invocation, { verdict: 'invalid' });
    return { value: invalid([{ pointer: '/taskId', detail: 'Send the taskId that the call gave, as a string.' }]) };
  }
  const { actOnTask } = await import('../../runs/tasks.js');
  const task = await actOnTask(invocation, method === 'rpc.tasks.cancel' ? 'cancel' : 'get', taskId, isMethod);
  if (!task) return { value: problems.notFound('No task has this taskId. It may have expired.') };
  if ('status' in task) return { value: taskDetailsOf(task, invocation.runtime.catalog.app) };
  return { value: task.problem, challenge: challengeFor(invocation, task) };
}

/** Runs the method that a message names. Throws an `RpcError` if there is none. */
export async function callMethod(message: RpcMessage): Promise<RpcReply> {
  const { invocation, method } = message;
  const { catalog } = invocation.runtime;
  const entry = catalog.entries.get(method);
  if (isMethod(entry)) return callOperation(message, entry);
  if (method === 'rpc.discover') return { value: (await import('./openrpc.js')).openRpcOf(catalog, invocation) };
  const aboutTask = method === 'rpc.tasks.get' || method === 'rpc.tasks.cancel';
  if (aboutTask && catalog.operations.some((one) => one.task && isMethod(one))) return callTaskMethod(message);
  audit(invocation, { verdict: 'unknown' });
  throw new RpcError(rpcCodes.methodNotFound, `There is no method ${quote(method)}. Call rpc.discover for the names.`);
}
