import { defineApp, defineModule, defineOperation, type App, type HttpResponse } from '../../src/index.js';
import { testClient, type TestClientOptions, type TestIdentity } from '../../src/dev/testing/index.js';

export const modern = '2026-07-28';
export const legacy = ['2025-03-26', '2025-06-18', '2025-11-25'] as const;
/** The last revision of each era. */
export const eras = ['2025-11-25', modern] as const;

type Definition = Partial<Parameters<typeof defineOperation<any, any, any, any, any, any, any>>[0]>;
type Headers = Record<string, string | undefined>;

/** An operation that anyone may call, and that returns its input unless told otherwise. */
export const operation = (definition: Definition = {}) =>
  defineOperation<any, any, any, any, any, any, any>({
    description: 'For a test.',
    access: 'authenticated',
    run: (input) => input,
    ...definition,
  });

/** An app whose one module, `t`, has these operations. */
export function appOf(definitions: Record<string, Definition>, settings: Partial<App> = {}): App {
  const operations = Object.fromEntries(Object.entries(definitions).map(([key, one]) => [key, operation(one)]));
  return defineApp({ name: 'test', version: '1.2.3', modules: [defineModule({ name: 't', operations })], ...settings });
}

/** What a 2026 client puts in each request's `_meta`. */
export const modernMeta = {
  'io.modelcontextprotocol/protocolVersion': modern,
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** A response, with its JSON and any envelope in it parsed. */
export function read(response: HttpResponse) {
  const json: any = response.headers['content-type']?.includes('json') ? JSON.parse(response.body) : undefined;
  return {
    ...response,
    json,
    result: json?.result,
    error: json?.error,
    get envelope() {
      return JSON.parse(json.result.content[0].text);
    },
  };
}

/** Sends hand-made requests of one revision to an app, as gateway events. A header set to undefined is left out. */
export function connect(app: App, version: string = modern, identity?: TestIdentity, options?: TestClientOptions) {
  const client = testClient(app, options);
  const caller = client.as(identity);
  const send = async (method: string, url: string, body?: string | Uint8Array, headers?: Headers) =>
    read(await caller.request({ method, url, body, headers }));

  function post(body: unknown, headers?: Headers) {
    const sent = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
    return send('POST', app.path ?? '/mcp', sent, {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': version,
      ...headers,
    });
  }

  function rpc(method: string, params: Record<string, any> = {}, headers?: Headers) {
    const message = { jsonrpc: '2.0', id: 1, method };
    if (version !== modern) return post({ ...message, params }, headers);
    const mirrored = { 'mcp-method': method, 'mcp-name': typeof params.name === 'string' ? params.name : undefined };
    return post({ ...message, params: { _meta: modernMeta, ...params } }, { ...mirrored, ...headers });
  }

  const call = (name: string, input?: unknown, headers?: Headers) =>
    rpc('tools/call', { name, arguments: input }, headers);
  return { send, post, rpc, call, logs: client.logs, metrics: client.metrics };
}
