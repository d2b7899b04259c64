import type { Catalog } from '../../../catalog/catalog.js';
import { objectOf } from '../../../json/values.js';
import { nameOf } from '../declared-schemas.js';

/** Warns of a tool for a view whose result is no object. The app bridge refuses any other `structuredContent`. */
export function viewOutputWarnings({ tools }: Catalog): string[] {
  return [...tools.values()]
    .filter(({ definition }) => definition.view ?? [definition.visibility].flat().includes('app'))
    .filter(({ output }) => (objectOf(output).type ?? 'object') !== 'object')
    .map((entry) => `${nameOf(entry)}, output: a view can take only an object. Wrap the result, as in { items: […] }.`);
}
