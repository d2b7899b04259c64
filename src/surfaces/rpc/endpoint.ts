import { isProblem } from '../../core/problem.js';
import { fits } from '../../json/size.js';
import { reportException } from '../../pipeline/observe.js';
import { tooLarge } from '../../pipeline/output/response-size.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import { audit, auditedMessages } from '../../pipeline/trail.js';
import { empty, json, type HttpResponse, type RoutedRequest } from '../../wire/http.js';
import { answerBody, responseTo, type Request, type MessageSlot, type Responder } from '../../wire/json-rpc.js';
import { rpcErrorOf } from '../../wire/problem-details.js';
import { explain } from '../../wire/protocol-errors.js';
import { invalidRequest, rpcCodes, type RpcError } from '../../wire/rpc-error.js';
import { callMethod, type RpcReply } from './methods.js';

function responseOf(
  { runtime }: CallerInvocation,
  { id = null }: Request,
  { room }: MessageSlot,
  reply: RpcReply,
): HttpResponse {
  const { value, challenge } = reply;
  const write = (answer: unknown): object =>
    responseTo(
      id,
      isProblem(answer) ? { error: rpcErrorOf(answer, runtime.catalog.app, String(id)) } : { result: answer },
    );
  const response = json(challenge ? 403 : 200, write(value), challenge);
  // The pipeline has measured an operation's result, but not a task or the contract.
  return isProblem(value) || fits(response.body, room) ? response : json(200, write(tooLarge()));
}

function responderFor(invocation: CallerInvocation, headers: RoutedRequest['headers']): Responder {
  const { telemetry } = invocation.runtime;
  const record = (thrown: unknown): RpcError =>
    explain(thrown, telemetry, (error) => reportException(invocation, error));
  return {
    async answer(message, slot) {
      if (!('method' in message)) throw invalidRequest('A JSON-RPC request needs a "method" that is a string.');
      const replying = callMethod({ ...message, ...slot, invocation, headers });
      if (message.id !== undefined) return responseOf(invocation, message, slot, await replying);
      // JSON-RPC 2.0, section 4.1: a notification runs, and gets no response even if it fails.
      const challenge = await replying.then(
        (reply) => reply.challenge,
        (thrown: unknown) => {
          if (record(thrown).code === rpcCodes.internal) audit(invocation, { verdict: 'failed' });
          return undefined;
        },
      );
      return challenge ? empty(403, challenge) : empty(202);
    },
    explain: record,
  };
}

/** Serves the JSON-RPC path. */
export function serveRpc(invocation: CallerInvocation, request: RoutedRequest): Promise<HttpResponse> {
  const responder = auditedMessages(invocation, (own) => responderFor(own, request.headers));
  return answerBody(request, invocation.runtime.catalog.limits, responder);
}
