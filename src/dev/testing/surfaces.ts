import { setTimeout as sleep } from 'node:timers/promises';
import type { Catalog } from '../../catalog/catalog.js';
import type { OperationEntry } from '../../catalog/entry.js';
import type { RestBinding } from '../../catalog/rest-route.js';
import { bodyOf, createMcpClient, McpFailure, parameterHeaders, type McpClient } from '../client/mcp.js';
import { readToolResult } from '../client/tool-result.js';
import { faults, problems } from '../../core/problems.js';
import { objectOf, type JsonObject } from '../../json/values.js';
import type { HttpRequest, HttpResponse } from '../../wire/http.js';
import { detailsOf } from '../../wire/problem-details.js';
import { errorFor } from './call-error.js';
import { exchangeOf, pollMs, type CallOptions } from './call-options.js';

/** An app, and a function that sends it requests as one caller. */
export interface Connection {
  readonly catalog: Catalog;
  readonly send: (request: HttpRequest) => Promise<HttpResponse>;
}

interface Call extends Connection {
  readonly entry: OperationEntry;
  readonly input: unknown;
  readonly options: CallOptions;
  readonly headers: Readonly<Record<string, string>>;
}

/** MCP has errors of its own for two failures that are problems elsewhere. A test sees them as those problems. */
function asProblem({ error, message }: McpFailure, { app }: Catalog): unknown {
  const data = objectOf(error.data);
  if ('detail' in data) return error;
  if ('requiredCapabilities' in data) return detailsOf(faults.capability(message), app, '1');
  return 'uri' in data ? detailsOf(problems.notFound(message), app, '1') : error;
}

/** Does some work with an MCP client, and turns a refusal into its problem. */
export function withMcp<T>({ catalog, send }: Connection, work: (client: McpClient) => Promise<T>): Promise<T> {
  const client = createMcpClient((headers, body) => send({ method: 'POST', url: catalog.path, headers, body }));
  return work(client).catch((error: unknown) => {
    throw error instanceof McpFailure ? errorFor(asProblem(error, catalog)) : error;
  });
}

async function overMcp(call: Call): Promise<unknown> {
  const { entry, input, options, headers } = call;
  const exchange = exchangeOf(options, { ...headers, ...parameterHeaders(entry.input, input) });
  const params = { name: entry.label, arguments: input };
  const read = readToolResult(await withMcp(call, (client) => client.request('tools/call', params, exchange)));
  if ('problem' in read) throw errorFor(read.problem);
  return read.data;
}

async function follow(started: unknown, get: (taskId: unknown) => Promise<unknown>): Promise<unknown> {
  let task = objectOf(started);
  const { taskId } = task;
  while (task.status === 'working') task = objectOf(await sleep(pollMs).then(() => get(taskId)));
  if (task.status === 'completed') return task.result ?? null;
  throw errorFor(task.error ?? task);
}

async function overRpc({ catalog, send, entry, input, headers }: Call): Promise<unknown> {
  async function rpc(method: string, params: unknown, extra = {}): Promise<unknown> {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    const request = { method: 'POST', url: catalog.rpcPath ?? '', headers: { ...jsonType, ...extra }, body };
    const answer = objectOf(bodyOf(await send(request)));
    if ('result' in answer) return answer.result;
    throw errorFor(answer.error ?? answer);
  }
  const result = await rpc(entry.id, input, headers);
  return entry.task ? follow(result, (taskId) => rpc('rpc.tasks.get', { taskId })) : result;
}

const jsonType = { 'content-type': 'application/json' };
const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function restRequest({ method, path, parameters }: RestBinding, input: JsonObject): HttpRequest {
  const url = path.replace(/\{(\w+)\}/g, (_whole, name: string) => encodeURIComponent(asText(input[name])));
  const rest = Object.entries(input).filter(([name, value]) => !parameters.includes(name) && value !== undefined);
  if (method !== 'GET' && method !== 'DELETE') return { method, url, body: JSON.stringify(Object.fromEntries(rest)) };
  const pairs = rest.flatMap(([name, value]) => [value].flat().map((item): [string, string] => [name, asText(item)]));
  return { method, url: pairs.length > 0 ? `${url}?${new URLSearchParams(pairs).toString()}` : url };
}

async function overRest({ send, entry, input, headers }: Call, binding: RestBinding): Promise<unknown> {
  const dataOf = (response: HttpResponse): unknown => {
    if (response.status >= 300) throw errorFor(bodyOf(response));
    return bodyOf(response) ?? null;
  };
  const response = await send({ ...restRequest(binding, objectOf(input)), headers: { ...jsonType, ...headers } });
  const { location: url } = response.headers;
  if (!entry.task || url === undefined) return dataOf(response);
  const get = (): Promise<unknown> => send({ method: 'GET', url }).then(dataOf);
  return follow(await get(), get);
}

/** Calls an operation on a surface that has it, and gives its data. */
export async function callOperation(call: Call): Promise<unknown> {
  const { catalog, entry, options } = call;
  const { surfaces, rest } = entry;
  const ways = {
    mcp: surfaces.includes('mcp') && overMcp,
    rpc: surfaces.includes('rpc') && catalog.rpcPath !== undefined && overRpc,
    rest: rest !== undefined && (() => overRest(call, rest)),
  };
  const way = options.surface ? ways[options.surface] : ways.mcp || ways.rpc || ways.rest;
  if (way) return way(call);
  const advice = "See its surfaces and rest, and the app's rpc.";
  throw new Error(`${entry.id} is not served on ${options.surface ?? 'any surface'}. ${advice}`);
}
