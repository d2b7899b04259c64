import type { Catalog } from '../../../catalog/catalog.js';
import type { OperationEntry } from '../../../catalog/entry.js';
import { mayPend } from '../../../catalog/pending-calls.js';
import type { App } from '../../../core/app.js';
import { isObject, objectOf, type JsonObject } from '../../../json/values.js';
import { isShown } from '../../../pipeline/gate.js';
import type { CallerInvocation } from '../../../pipeline/runtime.js';
import { mapSubschemas } from '../../../schema/subschemas.js';
import { awaitCallTool, cancelCallTool } from '../../../features/pending-calls/tools.js';
import { readResultTool } from '../../../features/budget/tool.js';
import type { Version } from '../versions.js';
import { toolFor } from './tool-listing.js';

/** The schema of a notice is short, as many tools repeat it. The notice explains itself. */
function noticeSchema(name: string): JsonObject {
  return { type: 'object', properties: { [name]: { type: 'object' } }, required: [name] };
}

/** A schema whose pointers still lead to its own parts when it stands at `place`. One with an `$id` is its own root. */
function movedTo(place: string, schema: JsonObject): JsonObject {
  if ('$id' in schema) return schema;
  const { $ref } = schema;
  const moved = mapSubschemas(schema, (child) => movedTo(place, child));
  return typeof $ref === 'string' && /^#(\/|$)/.test($ref) ? { ...moved, $ref: place + $ref.slice(1) } : moved;
}

/** An output schema that also admits the notices of these names, which can take a result's place. */
function admitting(notices: readonly string[], { $schema, ...schema }: JsonObject): JsonObject {
  return {
    $schema,
    type: schema.type === 'object' ? 'object' : undefined,
    anyOf: [movedTo('#/anyOf/0', schema), ...notices.map(noticeSchema)],
  };
}

/** The tools that Gatehouse adds to an app's: for pending calls, and for results over its budget. */
export function ownToolsOf({ tools, limits }: Catalog): OperationEntry[] {
  const hasRuns = [...tools.values()].some(({ task, asks }) => task ?? asks);
  return [...(hasRuns ? [awaitCallTool, cancelCallTool] : []), ...(limits.resultCharacters ? [readResultTool] : [])];
}

/** An app's tools, with Gatehouse's own. */
export function toolsOf(catalog: Catalog): OperationEntry[] {
  return [...catalog.tools.values(), ...ownToolsOf(catalog)];
}

/** The tools that a caller's list is made from. One who is shown no other tool has no use for Gatehouse's own. */
export function toolsFor(invocation: CallerInvocation): OperationEntry[] {
  const { catalog } = invocation.runtime;
  return [...catalog.tools.values()].some((entry) => isShown(invocation, entry)) ? toolsOf(catalog) : [];
}

/** A tool as it is listed, with an output schema that admits each notice that it can give. */
export function listedTool(entry: OperationEntry, version: Version, app: App): JsonObject {
  const tool = objectOf(toolFor(entry, version, app));
  const { outputSchema } = tool;
  const notices = [...(app.limits?.resultCharacters ? ['keptResult'] : []), ...(mayPend(entry) ? ['pendingCall'] : [])];
  return notices.length > 0 && isObject(outputSchema)
    ? { ...tool, outputSchema: admitting(notices, outputSchema) }
    : tool;
}
