import type { Entry } from '../../catalog/entry.js';
import type { App } from '../../core/definitions/app.js';
import type { Settled } from '../../core/outcome.js';
import { isObject, objectOf, type JsonObject } from '../../json/values.js';
import { wellFormedJson } from '../../json/well-formed.js';
import { rpcErrorOf } from '../../wire/problem-details.js';
import { blockFor } from './content.js';
import { problemFor } from './problem.js';
import type { Version } from './versions.js';

/** What a result says about the call that made it. */
export interface CallMetadata {
  readonly requestId: string;
  readonly correlationId: string;
  readonly durationMs: number;
  /** When the call ended, if that was not now. */
  readonly endedAt?: number;
}

/** The members of a result. Whoever adds to its `_meta` must keep what the author put there. */
export type McpResult = Readonly<JsonObject> & { readonly _meta?: object };

/** Whether a client is told the output schema. 2025 takes only objects, and checks an error's details against it. */
export function showsOutputSchema(app: App, { output }: Entry, version: Version): boolean {
  if (version >= '2026-07-28') return true;
  return version >= '2025-06-18' && objectOf(output).type === 'object' && !app.includeErrorDetails;
}

function textOf(
  app: App,
  outcome: Settled,
  { requestId, correlationId, durationMs, endedAt = Date.now() }: CallMetadata,
): string {
  const success = outcome.kind === 'ok';
  const data = success ? (outcome.data ?? null) : null;
  const error = success ? null : problemFor(outcome.problem, app, requestId);
  if (app.resultText === 'bare') return typeof data === 'string' ? data : wellFormedJson(JSON.stringify(error ?? data));
  const timestamp = new Date(endedAt).toISOString();
  const metadata = {
    ...(app.includeRequestIds !== false && { requestId, correlationId, timestamp, durationMs }),
    serverName: app.name,
    serverVersion: app.version,
  };
  return wellFormedJson(JSON.stringify({ success, data, error, metadata }));
}

/** A `CallToolResult`. Its text and its `structuredContent` each hold the whole answer, as clients show either one. */
export function toolResult(app: App, version: Version, outcome: Settled, metadata: CallMetadata): McpResult {
  const text = (): object => ({ type: 'text', text: textOf(app, outcome, metadata) });
  const structured = (value: unknown): unknown =>
    version >= '2026-07-28' || (version >= '2025-06-18' && isObject(value)) ? value : undefined;
  if (outcome.kind === 'failed') {
    const given = [outcome.problem, app, metadata.requestId] as const;
    const details = app.includeErrorDetails ? { ...rpcErrorOf(...given), data: problemFor(...given) } : undefined;
    return { content: [text()], structuredContent: structured(details), isError: true };
  }
  const blocks = outcome.content?.map((block) => blockFor(block, version));
  const content = blocks && outcome.data === undefined ? blocks : [text(), ...(blocks ?? [])];
  return { content, structuredContent: structured(outcome.data), isError: false, _meta: outcome._meta };
}
