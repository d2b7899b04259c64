import type { CallToolResult, ListToolsResult, ReadResourceResult } from '@modelcontextprotocol/client';
import type { PreviewCaller, PreviewReply, PreviewState } from './messages.js';
import { createPendingLine } from './pending.js';
import { post } from './post.js';
import { ask } from './question.js';

interface Results {
  'tools/list': ListToolsResult;
  'tools/call': CallToolResult;
  'resources/read': ReadResourceResult;
}

const pollMs = 300;

/** The build that is being served. */
export const currentState = (): Promise<PreviewState> => post('state', {}) as Promise<PreviewState>;

/** Makes an MCP request as this caller, and gives its result after any questions. A task is listed while it lasts. */
export async function request<Method extends keyof Results>(
  caller: PreviewCaller,
  method: Method,
  params: { readonly name?: string; readonly uri?: string; readonly arguments?: unknown } = {},
  onPending?: () => void,
): Promise<Results[Method]> {
  const line = createPendingLine(`${params.name ?? params.uri ?? method}, as ${caller.sub}`);
  try {
    let reply = (await post('request', { caller, method, params })) as PreviewReply;
    while (!('result' in reply)) {
      if ('error' in reply) throw new Error(reply.error);
      if ('question' in reply) {
        reply = (await post('answer', { id: reply.question.id, answer: await ask(reply.question) })) as PreviewReply;
        continue;
      }
      if (!line.isShown()) onPending?.();
      line.show(reply.pending);
      await new Promise((elapsed) => setTimeout(elapsed, pollMs));
      reply = (await post('poll', { id: reply.pending.id })) as PreviewReply;
    }
    return reply.result as Results[Method];
  } finally {
    line.remove();
  }
}
