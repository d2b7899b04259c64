import type { OperationEntry } from '../../catalog/entry.js';
import { objectOf } from '../../json/values.js';
import type { HttpResponse } from '../../wire/http.js';
import { answerList } from '../../surfaces/mcp/methods/list.js';
import type { McpRequest } from '../../surfaces/mcp/request.js';
import { listedTool, toolsFor } from '../../surfaces/mcp/methods/added-tools.js';
import type { BuiltViews } from './built-view.js';
import { builtViews } from './built-views.js';

function metaOf({ definition: { view, visibility, _meta } }: OperationEntry, views: BuiltViews): object | undefined {
  if (!view && !visibility) return _meta;
  const link = view && { resourceUri: views.get(view.definition.name)?.uri };
  return { ..._meta, ui: { ...objectOf(_meta?.ui), ...link, ...(visibility && { visibility }) } };
}

/** `tools/list`, in an app that has views. */
export async function listToolsWithViews(request: McpRequest): Promise<HttpResponse> {
  const { app, operations } = request.invocation.runtime.catalog;
  // An app that only sets `visibility` has nothing to build, and may be served without a bundle.
  const views: BuiltViews = operations.some(({ definition }) => definition.view) ? await builtViews(app) : new Map();
  // A client without MCP Apps does not know `visibility`, and would offer a view's own tools to its model.
  const listed = toolsFor(request.invocation).filter(
    ({ definition: { visibility = ['model'] } }) => request.showsViews !== false || visibility.includes('model'),
  );
  return answerList(request, 'tools', listed, (entry, version) => ({
    ...listedTool(entry, version, app),
    _meta: metaOf(entry, views),
  }));
}
