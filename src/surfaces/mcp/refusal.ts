import { isFault, type Failed } from '../../core/outcome.js';
import { challengeFor } from '../../pipeline/gate.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import { empty, json, type HttpResponse } from '../../wire/http.js';
import { responseTo, type Payload, type RequestId } from '../../wire/json-rpc.js';
import { rpcCodes } from '../../wire/rpc-error.js';
import { problemFor } from './problem.js';

/** A failure as a JSON-RPC error whose data is the problem, for a request that cannot be answered with a tool's result. */
export function errorPayload({ runtime, correlationId }: CallerInvocation, id: RequestId, failure: Failed): Payload {
  const { problem } = failure;
  const data = problemFor(problem, runtime.catalog.app, String(id ?? correlationId));
  return {
    error: { code: isFault(failure) ? rpcCodes.internal : rpcCodes.invalidParams, message: problem.message, data },
  };
}

/**
 * HTTP 403 with a challenge, if a further scope would mend the refusal. The body is an error and not a tool's result,
 * because clients that do not step up read only an error from a 403.
 */
export function stepUpResponse(
  invocation: CallerInvocation,
  id: RequestId,
  refusal?: Failed,
): HttpResponse | undefined {
  const challenge = refusal && challengeFor(invocation, refusal);
  return challenge && json(403, responseTo(id, errorPayload(invocation, id, refusal)), challenge);
}

/** Answers a message that has no response. One that was not taken, but may be if it is sent again, gets an HTTP error. */
export function acknowledgement(invocation: CallerInvocation, refusal?: Failed): HttpResponse {
  if (!refusal?.temporary) return stepUpResponse(invocation, null, refusal) ?? empty(202);
  return json(refusal.problem.status, responseTo(null, errorPayload(invocation, null, refusal)));
}
