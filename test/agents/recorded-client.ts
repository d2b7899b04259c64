import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestCaller } from 'gatehouse-mcp/testing';

/** A request as a product sent it, and the status with which it went on. */
interface Recorded {
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: any;
  readonly status: number;
}

const yes = { action: 'accept', content: { sure: true } };

function messagesIn(body: string): any[] {
  const texts = body.startsWith('{') ? [body] : [...body.matchAll(/^data: (\{.*)$/gm)].map(([, text]) => text!);
  return texts.map((text) => JSON.parse(text));
}

/**
 * Sends what a product sends when it connects, from its file in `requests`. The file ends with a tool call, whose headers
 * and `_meta` every later request has.
 */
export async function connectAs(name: string, caller: TestCaller<any>) {
  const recorded: Recorded[] = JSON.parse(readFileSync(`test/agents/requests/${name}.json`, 'utf8'));
  const model = recorded.pop()!;
  let session: string | undefined;
  let count = 100;
  /** The ways in which the service has had this client wait or answer. */
  const used = new Set<'form' | 'poll' | 'task'>();

  async function send({ method, headers, body }: Omit<Recorded, 'status'>) {
    const all = { ...headers, ...(session && { 'mcp-session-id': session }) };
    const response = await caller.request({ method, url: '/mcp', headers: all, body: body && JSON.stringify(body) });
    session ??= response.headers['mcp-session-id'] as string | undefined;
    return response;
  }

  async function request(method: string, params: any): Promise<any> {
    const mirrored = model.headers['mcp-method'] && { 'mcp-method': method, 'mcp-name': params.name ?? params.taskId };
    const headers = { ...model.headers, ...mirrored };
    const sent = { jsonrpc: '2.0', id: ++count, method, params: { ...params, _meta: model.body.params._meta } };
    let { body } = await send({ method: 'POST', headers, body: sent });
    for (;;) {
      for (const message of messagesIn(body)) {
        if (message.error) throw new Error(message.error.message);
        if (message.result) return message.result;
        if (message.method !== 'elicitation/create') continue;
        used.add('form');
        await send({ method: 'POST', headers, body: { jsonrpc: '2.0', id: message.id, result: yes } });
      }
      used.add('poll');
      await sleep(50);
      const lastId = [...body.matchAll(/^id: (.+)$/gm)].at(-1)![1]!;
      ({ body } = await send({ method: 'GET', headers: { ...headers, 'last-event-id': lastId } }));
    }
  }

  /** Gives the result that the product would pass on to its model. Its user says yes to any form. */
  async function call(tool: string, input = {}, round = {}): Promise<any> {
    let result = await request('tools/call', { name: tool, arguments: input, ...round });
    if (result.resultType === 'input_required') {
      used.add('form');
      return call(tool, input, { requestState: result.requestState, inputResponses: { confirm: yes } });
    }
    if (result.resultType !== 'task') return result;
    used.add('task');
    while (!result.result) result = await sleep(50).then(() => request('tasks/get', { taskId: result.taskId }));
    return result.result;
  }

  let list: any;
  for (const one of recorded) {
    const { status, body } = await send(one);
    const [message] = messagesIn(body);
    expect([one.body?.method, status]).toEqual([one.body?.method, one.status]);
    if (status === 200) expect(message.error).toBeUndefined();
    if (one.body?.method === 'tools/list') list = message.result;
  }
  return { list, used, call };
}
