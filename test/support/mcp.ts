// The tests' MCP client. It has no manners of its own: it sends what it is told, and gives every message of the answer.
import type { App, HttpRequest, HttpResponse } from 'gatehouse-mcp';
import { testClient, type TestClientOptions, type TestIdentity } from 'gatehouse-mcp/testing';

export const modern = '2026-07-28';
export const legacy = ['2025-03-26', '2025-06-18', '2025-11-25'] as const;
export const revisions = [...legacy, modern] as const;
/** The last revision of each era. */
export const eras = ['2025-11-25', modern] as const;

export type Revision = (typeof revisions)[number];
export type Era = (typeof eras)[number];

/** Someone's way to an app: a caller of `testClient`, of the rig, or of a service on loopback. */
export interface Caller {
  request(request: HttpRequest): Promise<HttpResponse>;
}

/** A header that is set to undefined is left out. */
type Headers = Record<string, string | undefined>;

/** What a 2026 client puts in each request's `_meta`. */
export const modernMeta = {
  'io.modelcontextprotocol/protocolVersion': modern,
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** A JSON-RPC request. */
export const message = (method: string, params?: unknown, id: unknown = 1) => ({ jsonrpc: '2.0', id, method, params });

export const toolCall = (name: string, input?: unknown, id?: unknown) =>
  message('tools/call', { name, arguments: input }, id);

/** The envelope in a tool's result. */
export const envelopeIn = (result: any) => JSON.parse(result.content[0].text);

export const envelopeOf = ({ result }: { result: any }) => envelopeIn(result);

/** A response with its JSON, or each event of its stream, parsed. `result` and `error` are the last message's. */
export function read(response: HttpResponse) {
  const { 'content-type': type = '' } = response.headers;
  const json: any = type.includes('json') && response.body ? JSON.parse(response.body) : undefined;
  const events = type.startsWith('text/event-stream') ? response.body.match(/(?<=^data: ?)\S.*/gm) : null;
  const messages: any[] = events?.map((text) => JSON.parse(text)) ?? (json === undefined ? [] : [json]);
  const { result, error } = messages.at(-1) ?? {};
  const reply = {
    ...response,
    json,
    messages,
    result,
    error,
    eventId: response.body.match(/(?<=^id: ?)\S+/gm)?.at(-1),
  };
  // Not enumerable, as most replies have no envelope, and copying or printing one must not throw.
  return Object.defineProperty(reply, 'envelope', { get: () => envelopeIn(result) }) as typeof reply & {
    envelope: any;
  };
}

/** Posts to any route. A body that is not text or bytes is sent as JSON. */
export async function post(caller: Caller, url: string, body: unknown, headers?: Headers) {
  const sent = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
  return read(await caller.request({ method: 'POST', url, body: sent, headers }));
}

/** A client of one revision. It has a session once it has been opened. */
export function mcpClient(caller: Caller, revision: string, capabilities: object = {}, url = '/mcp') {
  const usual: Headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': revision,
  };
  const postBody = (body: unknown, headers?: Headers) => post(caller, url, body, { ...usual, ...headers });

  function send(method: string, params: Record<string, any> = {}, headers?: Headers) {
    if (revision !== modern) return postBody(message(method, params), headers);
    const name = params.name ?? params.uri;
    const _meta = { ...modernMeta, 'io.modelcontextprotocol/clientCapabilities': capabilities, ...params._meta };
    const mirrored = { 'mcp-method': method, ...(typeof name === 'string' && { 'mcp-name': name }) };
    return postBody(message(method, { ...params, _meta }), { ...mirrored, ...headers });
  }

  /** `initialize`, or `server/discover`. */
  async function open() {
    if (revision === modern) return send('server/discover');
    const clientInfo = { name: 'test', version: '1' };
    const reply = await send('initialize', { protocolVersion: revision, capabilities, clientInfo });
    usual['mcp-session-id'] ??= reply.headers['mcp-session-id'];
    return reply;
  }

  return {
    open,
    send,
    post: postBody,
    call: (name: string, input?: unknown, headers?: Headers) => send('tools/call', { name, arguments: input }, headers),
    /** Answers a request of the server's. */
    respond: (id: unknown, payload: object) => postBody({ jsonrpc: '2.0', id, ...payload }),
    notify: (method: string, params: object) => postBody({ jsonrpc: '2.0', method, params }),
    poll: async (eventId: string) =>
      read(await caller.request({ method: 'GET', url, headers: { ...usual, 'last-event-id': eventId } })),
  };
}

export type McpClient = ReturnType<typeof mcpClient>;

/** A client of an app that `testClient` serves, with what that logs and measures. `http` reaches any route. */
export function connect(app: App, revision: string = modern, identity?: TestIdentity, options?: TestClientOptions) {
  const served = testClient(app, options);
  const caller = served.as(identity);
  const http = async (method: string, url: string, body?: string | Uint8Array, headers?: Headers) =>
    read(await caller.request({ method, url, body, headers }));
  return { ...mcpClient(caller, revision, {}, app.path), http, logs: served.logs, metrics: served.metrics };
}
