import type { Ability } from '../../core/definitions/asks.js';
import type { NoticeLevel } from '../../core/context.js';
import type { Failed } from '../../core/outcome.js';
import type { JsonObject } from '../../json/values.js';
import type { Call } from '../../pipeline/call.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import type { RunStore } from '../../runs/run-store.js';
import type { Run } from '../../runs/run.js';
import type { HttpResponse } from '../../wire/http.js';
import type { RequestId, MessageSlot } from '../../wire/json-rpc.js';
import { invalidParams } from '../../wire/rpc-error.js';
import type { McpResult } from './envelope.js';
import type { Version } from './versions.js';

/** A JSON-RPC request on the MCP path, before its era has read it. */
export interface Message extends MessageSlot {
  readonly invocation: CallerInvocation;
  readonly id: RequestId;
  readonly method: string;
  readonly params: JsonObject;
  readonly meta: JsonObject;
  readonly headers: ReadonlyMap<string, string>;
  /** Whether the answer may be an event stream. */
  readonly streams: boolean;
}

/** A request, with what its era has found out about the client. */
export interface McpRequest extends Message {
  readonly era: Era;
  readonly version: Version;
  readonly abilities: readonly Ability[];
  /** Whether the client has MCP Apps. Of a 2025 client that sends no session id, it is not known. */
  readonly showsViews: boolean | undefined;
  /** Whether the client holds a tool's error against its output schema, and so must not be told that schema. */
  readonly checksErrorsAsOutput?: boolean;
  /** The least severe level that the client wants, if it wants log messages. It may read the table. */
  logLevel(): Promise<NoticeLevel | undefined>;
}

/** How a request came to wait for a run, in place of polling for it. */
export interface Following {
  /** Whether it repeats the call that started the run, and must be told so. */
  readonly joined?: boolean;
  /** Whether its client has been given the links of the questions that are open, so that they are no news. */
  readonly hasLinks?: boolean;
}

/** Answers one method. */
export type Method = (request: McpRequest) => HttpResponse | Promise<HttpResponse>;

/** A method whose code is loaded when it is first called, so that a tool call does not pay for it. */
export function lazy<Module>(load: () => Promise<Module>, pick: (module: Module) => Method): Method {
  return async (request) => pick(await load())(request);
}

/** What differs between the 2025 revisions and the 2026 one. */
export interface Era {
  /** What every result carries, and what a result that can be cached for this long adds. */
  resultFields(request: McpRequest, cacheSeconds?: number): McpResult | undefined;
  /** Throws the protocol error for a call of this entry, if the request has one. */
  checkCall(request: McpRequest, call: Call): void;
  /** The protocol error that this failure is in this era, if it is one. */
  errorFor(failure: Failed): Error | undefined;
  /** Serves a call that may ask questions or become a task. */
  serveRun(request: McpRequest, call: Call): Promise<HttpResponse>;
  /** Serves `await_call`, once its run has passed the gate. */
  awaitRun(request: McpRequest, store: RunStore, run: Run): Promise<HttpResponse>;
  readonly resourceNotFound: number;
}

/** A parameter that must be a string. */
export function textParam({ method, params }: Pick<Message, 'method' | 'params'>, name: string): string {
  const value = params[name];
  if (typeof value !== 'string') throw invalidParams(`${method} needs params.${name}, a string.`);
  return value;
}

/** The token under which the client asked for progress, if it did. */
export function progressTokenOf({ meta: { progressToken } }: Pick<Message, 'meta'>): string | number | undefined {
  // Every notification and event id repeats the token, so an overlong token gets no progress, which MCP allows.
  if (typeof progressToken === 'string') return progressToken.length <= 512 ? progressToken : undefined;
  return typeof progressToken === 'number' && Number.isFinite(progressToken) ? progressToken : undefined;
}
