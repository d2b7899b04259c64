import { admit } from '../../src/dev/local/gateway/claims.js';
import { eventOf } from '../../src/dev/local/gateway/event.js';

/** A request, and who sends it. */
export interface Sent {
  /** Default `POST /mcp`. */
  readonly route?: string;
  readonly query?: string;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  readonly claims?: Record<string, unknown>;
}

export const ada = { iss: 'https://issuer.test', sub: 'ada', client_id: 'test', scope: 'mcp:tools' };

/** The gateway's event for a request whose path has no parameters. */
export function eventFor({ route = 'POST /mcp', query, headers, body = '', claims }: Sent) {
  const [method, path] = route.split(' ') as [string, string];
  const all = Object.entries({ 'content-type': 'application/json', ...headers });
  const request = {
    method,
    url: query ? `${path}?${query}` : path,
    headers: Object.fromEntries(all.map(([name, value]) => [name, [value]])),
    body: Buffer.from(body),
  };
  return eventOf(request, { route: { method, path }, parameters: {} }, admit({ ...ada, ...claims }), 'request');
}

/** Each way to call an operation. */
export const ways = ['mcp-2025', 'mcp-2026', 'rpc', 'rest'] as const;
export type Way = (typeof ways)[number];

const modernMeta =
  '{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}';

/** A call of an operation of the module `stress`. The input is JSON text, as much of it could not be stringified. */
export function callOf(way: Way, key: string, input: string, id: string | number = 1): Sent {
  const message = (method: string, params: string) =>
    `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"method":"${method}","params":${params}}`;
  if (way === 'rest') return { route: `POST /${key}`, body: input };
  if (way === 'rpc') return { route: 'POST /rpc', body: message(`stress.${key}`, input) };
  const name = `stress_${key}`;
  const accept = 'application/json, text/event-stream';
  if (way === 'mcp-2025') {
    const body = message('tools/call', `{"name":"${name}","arguments":${input}}`);
    return { body, headers: { accept, 'mcp-protocol-version': '2025-11-25' } };
  }
  return {
    body: message('tools/call', `{"_meta":${modernMeta},"name":"${name}","arguments":${input}}`),
    headers: { accept, 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': name },
  };
}

/** How a call ended, on any surface: with data, with a problem's code, or with a JSON-RPC error's. */
export function endingOf(way: Way, { status, body }: { status: number; body: string }): { data?: any; code?: unknown } {
  const json = JSON.parse(body);
  if (way === 'rest') return status === 200 ? { data: json } : { code: json.code };
  if (!json.result && !json.error) return { code: json.code };
  if (json.error) return { code: json.error.data?.code ?? json.error.code };
  if (way === 'rpc') return { data: json.result };
  const { success, data, error } = JSON.parse(json.result.content[0].text);
  return success ? { data } : { code: error.code };
}

/** A JSON list of one item, many times over. */
export const repeated = (item: string, count: number) => `[${Array(count).fill(item).join(',')}]`;

/** A JSON object with this many members, under names as short as they can be. */
export const wide = (count: number, value = '1') =>
  `{${Array.from({ length: count }, (_, index) => `"_${index.toString(36)}":${value}`).join(',')}}`;
