import type { TestCaller } from 'gatehouse-mcp/testing';

export const revisions = ['2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28'] as const;

export type Revision = (typeof revisions)[number];

/** A client with no manners of its own: it sends what it is told, and gives every message of the answer. */
export function wireClient(caller: Pick<TestCaller, 'request'>, revision: Revision, capabilities: object = {}) {
  const modern = revision === '2026-07-28';
  let session: string | undefined;

  async function exchange(method: string, more: Record<string, string>, message?: object) {
    const response = await caller.request({
      method,
      url: '/mcp',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        'mcp-protocol-version': revision,
        ...(session && { 'mcp-session-id': session }),
        ...more,
      },
      body: message && JSON.stringify({ jsonrpc: '2.0', ...message }),
    });
    session ??= response.headers['mcp-session-id'];
    const streamed = response.headers['content-type']?.startsWith('text/event-stream');
    const texts = streamed ? (response.body.match(/(?<=^data: ?)\S.*/gm) ?? []) : [response.body].filter(Boolean);
    const messages: any[] = texts.map((text) => JSON.parse(text));
    return {
      ...response,
      messages,
      result: messages.at(-1)?.result,
      error: messages.at(-1)?.error,
      eventId: response.body.match(/(?<=^id: ?)\S+/gm)?.at(-1),
    };
  }

  function send(method: string, params: Record<string, any> = {}, headers: Record<string, string> = {}) {
    if (!modern) return exchange('POST', headers, { id: 1, method, params });
    const name = params.name ?? params.uri;
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': revision,
      'io.modelcontextprotocol/clientCapabilities': capabilities,
      ...params._meta,
    };
    return exchange(
      'POST',
      { 'mcp-method': method, ...(typeof name === 'string' && { 'mcp-name': name }), ...headers },
      { id: 1, method, params: { ...params, _meta } },
    );
  }

  return {
    send,
    /** `initialize`, or `server/discover`. */
    open: () =>
      modern
        ? send('server/discover')
        : send('initialize', { protocolVersion: revision, capabilities, clientInfo: { name: 'test', version: '1' } }),
    /** Answers a request of the server's. */
    respond: (id: unknown, payload: object) => exchange('POST', {}, { id, ...payload }),
    notify: (method: string, params: object) => exchange('POST', {}, { method, params }),
    poll: (eventId: string) => exchange('GET', { 'last-event-id': eventId }),
  };
}

export type WireClient = ReturnType<typeof wireClient>;
