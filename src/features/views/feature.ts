import type { AnyEntry } from '../../catalog/entry.js';
import type { Feature } from '../../feature.js';
import { checkedViews } from './settings.js';

/** The build defines it. A bundle's views were checked and compiled then. */
declare const GATEHOUSE_BUNDLE: true | undefined;

const concernsViews = (entry: AnyEntry): boolean =>
  entry.kind === 'operation' &&
  entry.surfaces.includes('mcp') &&
  (entry.definition.view ?? entry.definition.visibility) !== undefined;

/** MCP Apps: a tool's `view` shows its results in the chat, and `visibility` says whether views may call it. */
export const views: Feature = (_app, entries) => {
  if (typeof GATEHOUSE_BUNDLE === 'undefined') checkedViews(entries.filter((entry) => entry.kind === 'operation'));
  if (!entries.some(concernsViews)) return undefined;
  return {
    capabilities: ({ operations }) => (operations.some(concernsViews) ? { resources: {} } : {}),
    listTools: async (request) => (await import('./list.js')).listingWithViews(request),
    readResource: async (request, uri) =>
      uri.startsWith('ui://') ? (await import('./read.js')).readView(request, uri) : undefined,
  };
};
