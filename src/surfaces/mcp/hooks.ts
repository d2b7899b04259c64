import type { Catalog } from '../../catalog/catalog.js';
import type { ResourceEntry } from '../../catalog/entry.js';
import type { CatalogHooks } from '../../catalog/hooks.js';
import type { HttpResponse } from '../../wire/http.js';
import type { McpRequest, Method } from './request.js';
import type { Version } from './versions.js';

/** A server's capabilities. A feature's `extensions` are added to the others', and any other member replaces theirs. */
export type Capabilities = Readonly<Record<string, object | undefined>>;

/** What a feature adds to MCP. `catalog` has only the modules that are on. */
export interface McpHooks extends CatalogHooks {
  readonly methods?: (catalog: Catalog, version: Version) => Readonly<Record<string, Method>>;
  readonly capabilities?: (catalog: Catalog, version: Version) => Capabilities;
  /** Resources that the app does not define itself. */
  readonly listResources?: (request: McpRequest) => Promise<readonly ResourceEntry[]>;
  /** Answers `resources/read` of a URI that is none of the app's own resources, or gives undefined. */
  readonly readResource?: (request: McpRequest, uri: string) => Promise<HttpResponse | undefined>;
}

/** The hooks of the features that an app uses. */
export function mcpHooksOf({ hooks }: Catalog): readonly McpHooks[] {
  return hooks;
}
