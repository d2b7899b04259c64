import type { AnyEntry, Entry } from '../../catalog/entry.js';
import type { Notice } from '../../core/context.js';
import { isFault, type Settled } from '../../core/outcome.js';
import type { PromptMessage } from '../../core/definitions/prompt.js';
import { fits } from '../../json/size.js';
import { json, type HttpResponse } from '../../wire/http.js';
import { responseTo, type Payload } from '../../wire/json-rpc.js';
import { rpcCodes } from '../../wire/rpc-error.js';
import { eventStream } from '../../wire/sse.js';
import { blockFor } from './content.js';
import { toolResult, type CallMetadata, type McpResult } from './envelope.js';
import { mcpHooksOf, type McpHooks } from './hooks.js';
import { notifier } from './notices.js';
import { problemFor } from './problem.js';
import { stepUpResponse } from './refusal.js';
import { progressTokenOf, type McpRequest } from './request.js';

/** Answers with a result, and with what the era adds to each. */
export function reply(request: McpRequest, result: object, cacheSeconds?: number): HttpResponse {
  return json(
    200,
    responseTo(request.id, { result: { ...request.era.resultFields(request, cacheSeconds), ...result } }),
  );
}

/** A result with what the era adds to each, and with the author's `_meta` kept. */
export function resultPayload(request: McpRequest, fields: McpResult, cacheSeconds?: number): Payload {
  const added = request.era.resultFields(request, cacheSeconds);
  return { result: { ...added, ...fields, _meta: fields._meta ? { ...fields._meta, ...added?._meta } : added?._meta } };
}

/** A settled call as the method that made it answers: a tool's failure is a result, any other's a JSON-RPC error. */
export function payloadFor(request: McpRequest, called: Entry, outcome: Settled, metadata: CallMetadata): Payload {
  const { invocation, version, era, method, params } = request;
  const { app } = invocation.runtime.catalog;
  const entry = called as AnyEntry;
  const result = (fields: McpResult, cacheSeconds?: number): Payload => resultPayload(request, fields, cacheSeconds);
  if (entry.kind === 'operation') return result(toolResult(app, version, outcome, metadata));
  if (outcome.kind === 'failed') {
    const { problem } = outcome;
    const missing = method === 'resources/read' && problem.kind === 'not-found';
    const code = isFault(outcome) ? rpcCodes.internal : missing ? era.resourceNotFound : rpcCodes.invalidParams;
    return {
      error: {
        code,
        message: problem.message,
        data: { ...problemFor(problem, app, metadata.requestId), uri: params.uri },
      },
    };
  }
  if (method === 'completion/complete') {
    const values = outcome.data as readonly string[];
    return result({ completion: { values: values.slice(0, 100), total: values.length, hasMore: values.length > 100 } });
  }
  if (entry.kind === 'resource') return result({ contents: outcome.data }, entry.definition.cacheSeconds ?? 0);
  const messages = (outcome.data as readonly PromptMessage[]).map(({ role, content }) => ({
    role,
    content: blockFor(content, version),
  }));
  return result({ description: entry.definition.description, messages });
}

/** Sends a payload, after the notices that the client asked for. Without any, the body is plain JSON. */
export async function send(request: McpRequest, payload: Payload, notices: readonly Notice[]): Promise<HttpResponse> {
  const message = responseTo(request.id, payload);
  if (notices.length === 0 || !request.streams) return json(200, message);
  const notifications = notices.flatMap(await notifier(request, notices, progressTokenOf(request)));
  const stream = notifications.length > 0 && eventStream([...notifications, message].map((one) => ({ message: one })));
  return stream && fits(stream.body, request.room) ? stream : json(200, message);
}

/** The hook that decides what is sent of a tool's result, if a feature of the app has one. */
export function toolResultHookOf({ invocation }: McpRequest): McpHooks['toolResult'] {
  return mcpHooksOf(invocation.runtime.catalog).find(({ toolResult }) => toolResult)?.toolResult;
}

/** Answers a call that has settled. A missing scope is HTTP 403, so that the client steps up. */
export async function sendOutcome(
  request: McpRequest,
  entry: Entry,
  outcome: Settled,
  metadata: CallMetadata,
  notices: readonly Notice[] = [],
): Promise<HttpResponse> {
  const error = outcome.kind === 'failed' ? request.era.errorFor(outcome) : undefined;
  if (error) throw error;
  const stepUp = outcome.kind === 'failed' ? stepUpResponse(request.invocation, request.id, outcome) : undefined;
  const hook = request.method === 'tools/call' ? toolResultHookOf(request) : undefined;
  const sent =
    outcome.kind === 'ok' && hook
      ? await hook(request, { entry: entry.id, rule: entry.rule }, outcome, metadata)
      : outcome;
  return stepUp ?? send(request, payloadFor(request, entry, sent, metadata), notices);
}
