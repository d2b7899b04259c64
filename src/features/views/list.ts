import type { OperationEntry } from '../../catalog/entry.js';
import { objectOf } from '../../json/values.js';
import type { ToolListing } from '../../surfaces/mcp/hooks.js';
import type { McpRequest } from '../../surfaces/mcp/request.js';
import type { BuiltViews } from './built-view.js';
import { builtViews } from './built-views.js';

function metaOf({ definition: { view, visibility, _meta } }: OperationEntry, views: BuiltViews): object | undefined {
  if (!view && !visibility) return _meta;
  const link = view && { resourceUri: views.get(view.definition.name)?.uri };
  return { ..._meta, ui: { ...objectOf(_meta?.ui), ...link, ...(visibility && { visibility }) } };
}

/** Links each tool to its view, and hides those that are only for views from a client that shows none. */
export async function listingWithViews(request: McpRequest): Promise<ToolListing> {
  const { app, operations } = request.invocation.runtime.catalog;
  // An app that only sets `visibility` has nothing to build, and may be served without a bundle.
  const views: BuiltViews = operations.some(({ definition }) => definition.view) ? await builtViews(app) : new Map();
  return {
    // A client without MCP Apps does not know `visibility`, and would offer a view's own tools to its model.
    isListed: ({ definition: { visibility = ['model'] } }) =>
      request.showsViews !== false || visibility.includes('model'),
    membersOf: (entry) => ({ _meta: metaOf(entry, views) }),
  };
}
