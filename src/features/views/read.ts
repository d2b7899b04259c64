import { outerMiddleware, type Entry, type OperationEntry } from '../../catalog/entry.js';
import { gate } from '../../pipeline/gate.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import type { HttpResponse } from '../../wire/http.js';
import { callFor, serveCall } from '../../surfaces/mcp/call.js';
import type { McpRequest } from '../../surfaces/mcp/request.js';
import { viewMimeType, viewNameIn } from './built-view.js';
import { builtViews } from './built-views.js';

const daySeconds = 86_400;

/** The tool whose gate decides: one that lets the caller in, or else one whose refusal a scope or time can mend. */
function decidingTool(invocation: CallerInvocation, tools: readonly OperationEntry[]): OperationEntry | undefined {
  const tried = tools.map((tool) => ({ tool, refusal: gate(invocation, tool) }));
  const best =
    tried.find(({ refusal }) => !refusal) ??
    tried.find(({ refusal }) => refusal?.missingScopes) ??
    tried.find(({ refusal }) => refusal?.temporary);
  return best?.tool ?? tools[0];
}

/** `resources/read` of a view, for a caller who may use any of its tools. Gives nothing if the URI is no view's. */
export async function readView(request: McpRequest, uri: string): Promise<HttpResponse | undefined> {
  const { invocation } = request;
  const { app, tools } = invocation.runtime.catalog;
  const name = viewNameIn(uri);
  if (name === undefined) return undefined;
  const users = [...tools.values()].filter(({ definition }) => definition.view?.definition.name === name);
  const tool = decidingTool(invocation, users);
  const view = tool && (await builtViews(app)).get(name);
  if (!view) return undefined;
  const { module, rule, target } = tool;
  const id = `view:${name}`;
  const entry: Entry = {
    id,
    label: id,
    module,
    rule,
    target,
    input: undefined,
    output: undefined,
    middleware: outerMiddleware(app, module),
    door: 'view',
    run: async () => [{ uri, mimeType: viewMimeType, ...(await view.load()) }],
  };
  // A cached list or an old chat may name the address of another build. It gets this build's view, and must not keep it.
  const asResource = { ...entry, kind: 'resource', definition: { cacheSeconds: uri === view.uri ? daySeconds : 0 } };
  return serveCall(request, callFor(request, asResource, { input: {} }));
}
