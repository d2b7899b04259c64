import type { CallToolResult, ListToolsResult, ReadResourceResult } from '@modelcontextprotocol/client';
import type { PreviewCaller, PreviewReply, PreviewState } from './messages.js';
import { ask } from './question.js';

interface Results {
  'tools/list': ListToolsResult;
  'tools/call': CallToolResult;
  'resources/read': ReadResourceResult;
}

/** The path of the page, which its other routes are under. */
export const basePath = location.pathname.replace(/\/$/, '');

async function post(route: string, body: object): Promise<unknown> {
  const response = await fetch(`${basePath}/${route}`, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`gatehouse dev answered ${response.status}.`);
  return response.json();
}

/** The build that is being served. */
export const currentState = (): Promise<PreviewState> => post('state', {}) as Promise<PreviewState>;

/** Makes an MCP request as this caller, and gives its result after any questions. */
export async function request<Method extends keyof Results>(
  caller: PreviewCaller,
  method: Method,
  params: object = {},
): Promise<Results[Method]> {
  let reply = (await post('request', { caller, method, params })) as PreviewReply;
  while ('question' in reply)
    reply = (await post('answer', { id: reply.question.id, answer: await ask(reply.question) })) as PreviewReply;
  if ('error' in reply) throw new Error(reply.error);
  return reply.result as Results[Method];
}
