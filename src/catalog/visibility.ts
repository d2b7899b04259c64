import type { AnyEntry, Entry } from './entry.js';

/** Whether a model may be shown a definition's results as a tool's. Those of a tool that is only for views are not. */
export function isForModels(entry: Entry): boolean {
  const one = entry as AnyEntry;
  return (
    one.kind === 'operation' && one.surfaces.includes('mcp') && (one.definition.visibility?.includes('model') ?? true)
  );
}
