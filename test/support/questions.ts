import { envelopeOf, mcpClient, type Caller, type Revision, type McpClient } from './mcp.js';

type Reply = Awaited<ReturnType<McpClient['send']>>;
type Sender = Pick<McpClient, 'send' | 'respond' | 'poll'>;

/** Where a call stands: it has questions, a result, or an error. */
export interface Round {
  readonly reply: Reply;
  readonly questions: { id: string; method: string; params: any }[];
  /** The `requestState`, or the last event id. */
  readonly handle: string;
  /** A tool's data and problem. */
  readonly data: any;
  readonly problem: any;
  /** Answers the questions in their order, leaving out those with `undefined`. */
  answer(answers: unknown[], changes?: { by?: Sender; handle?: string; params?: object }): Promise<Round>;
}

export const everything = { elicitation: { form: {}, url: {} }, sampling: { tools: {} }, roots: {} };

export const accept = (content?: object) => ({ action: 'accept', content });

/** Follows a call round by round, in the way of either era. */
export async function questionClient(caller: Caller, revision: Revision, capabilities: object = everything) {
  const client = mcpClient(caller, revision, capabilities);
  await client.open();

  function roundOf(reply: Reply, method: string, params: object): Round {
    const { inputRequests = {}, requestState, content } = reply.result ?? {};
    const questions = [
      ...Object.entries<any>(inputRequests).map(([id, request]) => ({ id, ...request })),
      ...reply.messages.filter((message) => message.method && 'id' in message),
    ];
    const { data, error: problem } = content ? envelopeOf(reply) : ({} as any);
    const own = requestState ?? reply.eventId;
    async function answer(answers: unknown[], { by = client as Sender, handle = own, params: changed = {} } = {}) {
      const given = questions
        .map(({ id }, index) => [id, answers[index]] as const)
        .filter(([, one]) => one !== undefined);
      if (revision === '2026-07-28') {
        const retry = { ...params, ...changed, requestState: handle, inputResponses: Object.fromEntries(given) };
        return roundOf(await by.send(method, retry), method, params);
      }
      for (const [id, result] of given) await by.respond(id, { result });
      return roundOf(await by.poll(handle), method, params);
    }
    return { reply, questions, handle: own, data, problem, answer };
  }

  const start = async (method: string, params: object) => roundOf(await client.send(method, params), method, params);
  const call = (key: string, input: object = {}, more: object = {}) =>
    start('tools/call', { name: `ask_${key}`, arguments: input, ...more });
  return { ...client, start, call };
}
