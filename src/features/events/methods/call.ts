import type { EventEntry } from '../../../catalog/entry.js';
import { isFault, type Failed } from '../../../core/outcome.js';
import { performListening } from '../perform.js';
import type { Listener } from '../poll.js';
import { objectOf, quote } from '../../../json/values.js';
import { audit } from '../../../pipeline/trail.js';
import { json, type HttpResponse } from '../../../wire/http.js';
import { responseTo } from '../../../wire/json-rpc.js';
import { detailsOf } from '../../../wire/problem-details.js';
import { rpcCodes, RpcError } from '../../../wire/rpc-error.js';
import { stepUpResponse } from '../../../surfaces/mcp/refusal.js';
import { reply } from '../../../surfaces/mcp/reply.js';
import { textParam, type McpRequest } from '../../../surfaces/mcp/request.js';
import { checkHeader, checkParameterHeaders } from '../../../surfaces/mcp/2026/mirrored-headers.js';
import { eventCodes } from './format.js';
import { argumentsOf } from './params.js';

/** The event that a request names. */
export function eventOf(request: McpRequest): EventEntry {
  const name = textParam(request, 'name');
  checkHeader(request, 'Mcp-Name', name);
  const entry = request.invocation.runtime.catalog.entries.get(`event:${name}`);
  if (entry?.kind === 'event') return entry;
  audit(request.invocation, { verdict: 'unknown' });
  throw new RpcError(eventCodes.notFound, `There is no event ${quote(name)}.`, { data: { kind: 'event' } });
}

/** A failure's code, and what the extension adds to its data. */
function codeOf({ invocation }: McpRequest, failure: Failed): { code: number; data?: object } {
  const { kind, slug, record } = failure.problem;
  // Clients try this code again and give up at any other, so it also stands for a switch that is off.
  if (isFault(failure) || failure.temporary) return { code: rpcCodes.internal };
  // A policy may refuse with a problem of any kind.
  if (failure.refusedBy || kind === 'forbidden' || kind === 'unauthorized') return { code: eventCodes.forbidden };
  if (kind === 'not-found') return { code: eventCodes.notFound, data: { kind: 'subscription' } };
  if (slug === 'callback-failed') return { code: eventCodes.callback };
  const max = invocation.runtime.catalog.limits.subscriptions;
  if (slug === 'too-many-subscriptions') return { code: eventCodes.exhausted, data: { limit: 'subscriptions', max } };
  if (kind !== 'rate-limited') return { code: rpcCodes.invalidParams };
  const retryAfterMs = (record.retryAfterSeconds ?? 1) * 1000;
  return { code: eventCodes.exhausted, data: { limit: 'verification', retryAfterMs } };
}

/**
 * Takes a request about an event through the pipeline, with `work` as its handler. That gives it the gate, the input's
 * schema, middleware, the log line and the audit record of any call. `errorData` is what `work` adds to a failure.
 */
export async function serveEventCall(
  request: McpRequest,
  entry: EventEntry,
  work: (listener: Listener) => Promise<object>,
  errorData: object = {},
): Promise<HttpResponse> {
  const { invocation, id, version } = request;
  // Validation fills in defaults, so it gets a copy: a subscription is known by what was sent.
  const input = structuredClone(argumentsOf(request));
  checkParameterHeaders(request, entry.input, input);
  const { outcome } = await performListening({
    invocation,
    entry: { ...entry, run: (valid) => work({ invocation, entry, input: valid }) },
    input,
    surface: 'mcp',
    protocolVersion: version,
    requestId: String(id),
  });
  if (outcome.kind === 'ok') return reply(request, objectOf(outcome.data));
  const { code, data } = codeOf(request, outcome);
  const details = detailsOf(outcome.problem, invocation.runtime.catalog.app, String(id));
  const error = { code, message: outcome.problem.message, data: { ...details, ...data, ...errorData } };
  return stepUpResponse(invocation, id, outcome) ?? json(200, responseTo(id, { error }));
}
