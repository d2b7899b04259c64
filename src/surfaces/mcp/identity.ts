import type { Catalog } from '../../catalog/catalog.js';
import type { App } from '../../core/definitions/app.js';
import type { Icon } from '../../core/content.js';
import { mcpHooksOf, type Capabilities } from './hooks.js';
import { since, type Version } from './versions.js';

/** The title and icons of anything, as far as the client's revision knows them. */
export function appearance(
  { title, icons }: { readonly title?: string; readonly icons?: readonly Icon[] },
  version: Version,
): object {
  return { ...since('2025-06-18', version, { title }), ...since('2025-11-25', version, { icons }) };
}

/** The server's `Implementation`. */
export function serverInfo(app: App, version: Version): object {
  const { name, description, websiteUrl } = app;
  return {
    name,
    version: app.version,
    ...appearance(app, version),
    ...since('2025-11-25', version, { description, websiteUrl }),
  };
}

/** The capabilities of both eras. None has `listChanged`, which needs a request that is held open. */
export function sharedCapabilities(catalog: Catalog, version: Version): Capabilities {
  const { resources, prompts } = catalog;
  const completes = prompts.length > 0 || resources.some(({ template }) => template.variables.length > 0);
  const own: Capabilities = {
    tools: {},
    ...(resources.length > 0 && { resources: {} }),
    ...(prompts.length > 0 && { prompts: {} }),
    ...(completes && { completions: {} }),
  };
  return mcpHooksOf(catalog).reduce((all, hooks) => {
    const added = hooks.capabilities?.(catalog, version);
    return { ...all, ...added, ...(added?.extensions && { extensions: { ...all.extensions, ...added.extensions } }) };
  }, own);
}

/** Whether any tool can run as a task. */
export function hasTasks({ tools }: Catalog): boolean {
  return [...tools.values()].some(({ task }) => task);
}
