import type { Catalog } from '../../../catalog/catalog.js';
import { isObject, objectOf, quote } from '../../../json/values.js';
import { nameOf } from '../declared-schemas.js';

/** An error for each `_meta` that is no object. A client refuses a whole list over one. */
export function metaErrors({ entries }: Catalog): string[] {
  return [...entries.values()].flatMap((entry) => {
    const { _meta = {} } = objectOf(entry.definition);
    return isObject(_meta) ? [] : [`${nameOf(entry)}: _meta is ${quote(_meta)}. Give an object.`];
  });
}
