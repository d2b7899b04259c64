import { readResultName } from '../../../catalog/budget.js';
import { idempotencyArgument, type OperationEntry } from '../../../catalog/entry.js';
import { pendingCallTools } from '../../../catalog/pending-calls.js';
import { isObject, quote } from '../../../json/values.js';
import { count } from '../../../pipeline/observe.js';
import { audit } from '../../../pipeline/trail.js';
import { fromText } from '../../../schema/from-text.js';
import { repairArguments, withoutClientKeys } from '../../../schema/repair.js';
import { shapeOf } from '../../../schema/shape.js';
import type { HttpResponse } from '../../../wire/http.js';
import { idempotencyKeysOf } from '../../../wire/idempotency-key.js';
import { invalidParams } from '../../../wire/rpc-error.js';
import { callFor, serveCall } from '../call.js';
import { hasViews } from '../identity.js';
import { textParam, type McpRequest } from '../request.js';
import { answerList } from './list.js';
import { listsKey, toolFor } from './tool-listing.js';

/** `tools/list`. */
export async function listTools(request: McpRequest): Promise<HttpResponse> {
  const { catalog } = request.invocation.runtime;
  count(request.invocation, 'mcp.tools.list.count');
  if (hasViews(catalog)) return (await import('../../../features/views/list.js')).listToolsWithViews(request);
  if (!catalog.limits.resultCharacters && !catalog.needs.pendingCalls)
    return answerList(request, 'tools', catalog.tools.values(), toolFor);
  const { toolsFor, listedTool } = await import('./added-tools.js');
  return answerList(request, 'tools', toolsFor(request.invocation), listedTool);
}

/** One of Gatehouse's own tools, if the app has one of this name. */
async function ownToolNamed(request: McpRequest, name: string): Promise<OperationEntry | undefined> {
  const { limits, needs } = request.invocation.runtime.catalog;
  if (name === readResultName && limits.resultCharacters)
    return (await import('../../../features/budget/read-result.js')).readResultFor(request);
  if (!needs.pendingCalls) return undefined;
  const { awaitCallTool, cancelCallTool } = await import('../../../features/pending-calls/tools.js');
  return [awaitCallTool, cancelCallTool].find(({ label }) => label === name);
}

/** `tools/call`. */
export async function callTool(request: McpRequest): Promise<HttpResponse> {
  const { invocation, params, meta, headers, position } = request;
  const { catalog } = invocation.runtime;
  const name = textParam(request, 'name');
  const entry = catalog.tools.get(name) ?? (await ownToolNamed(request, name));
  if (!entry) {
    audit(invocation, { verdict: 'unknown', details: { name } });
    throw invalidParams(`There is no tool ${quote(name)}. Call tools/list for the names.`);
  }
  const repairs = catalog.app.repairArguments ?? true;
  // Arguments sent as one JSON string are parsed here, before validation, as the idempotency key may be among them.
  const given = params.arguments ?? {};
  let input =
    repairs && typeof given === 'string'
      ? fromText(given.trim() || '{}', shapeOf(entry.input), catalog.limits.nesting)
      : given;
  // A client's own keys, such as `toolCallId`, pass an open schema and would make each retry look like different input.
  if (repairs && (entry.idempotent || entry.joinsRepeats)) input = withoutClientKeys(input, entry.input, catalog);
  let argumentKey: unknown;
  if (listsKey(entry) && isObject(input)) ({ [idempotencyArgument]: argumentKey, ...input } = input);
  const idempotencyKeys = idempotencyKeysOf(headers, position, meta[idempotencyArgument], argumentKey);
  const repair = repairs ? (invalid: unknown): unknown => repairArguments(invalid, entry.input, catalog) : undefined;
  const call = callFor(request, entry, { input, repair, idempotencyKeys });
  const isOnPendingCall = entry.id === pendingCallTools.await || entry.id === pendingCallTools.cancel;
  return isOnPendingCall
    ? (await import('../../../features/pending-calls/calls.js')).servePendingCallTool(request, call)
    : serveCall(request, call);
}
