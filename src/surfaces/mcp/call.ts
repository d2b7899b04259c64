import { isDurable, type Entry } from '../../catalog/entry.js';
import type { Call } from '../../pipeline/call.js';
import { performPlain } from '../../pipeline/pipeline.js';
import { audit } from '../../pipeline/trail.js';
import type { HttpResponse } from '../../wire/http.js';
import { responseTo } from '../../wire/json-rpc.js';
import type { CallMetadata } from './envelope.js';
import { createNoticeBuffer } from './notices.js';
import { payloadFor, sendOutcome, toolResultHookOf } from './reply.js';
import type { McpRequest } from './request.js';

/** What a result says about a call that this request made. */
export function metadataOf({ requestId, invocation }: Call, durationMs: number): CallMetadata {
  return { requestId, correlationId: invocation.correlationId, durationMs };
}

/** The pipeline's call for a request. */
export function callFor(
  request: McpRequest,
  entry: Entry,
  fields: Pick<Call, 'input' | 'repair' | 'idempotencyKeys'>,
): Call {
  const { invocation, version, id, room } = request;
  const call: Call = {
    invocation,
    entry,
    ...fields,
    surface: 'mcp',
    protocolVersion: version,
    requestId: String(id),
    response: {
      room,
      // A feature may send something else in the result's place, and then measures that.
      render: (outcome) =>
        request.method === 'tools/call' && toolResultHookOf(request)
          ? ''
          : JSON.stringify(responseTo(id, payloadFor(request, entry, outcome, metadataOf(call, 0)))),
    },
  };
  return call;
}

/** Runs a tool, resource, prompt or completion through the pipeline, and answers. */
export async function serveCall(request: McpRequest, call: Call): Promise<HttpResponse> {
  audit(call.invocation, { call });
  request.era.checkCall(request, call);
  if (isDurable(call.entry)) return request.era.serveRun(request, call);
  const buffer = createNoticeBuffer();
  const { outcome, durationMs } = await performPlain({ ...call, notify: buffer.add });
  return sendOutcome(request, call.entry, outcome, metadataOf(call, durationMs), buffer.notices);
}
