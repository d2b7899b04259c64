import { clip } from '../core/json.js';
import { comparisons } from './comparisons.js';
import type { Checks } from './validators.js';

/** The chunk of each schema, by its key. A chunk is handed what it needs, so that it loads nothing more. */
export type ValidatorTable = Readonly<
  Partial<Record<string, () => Promise<{ readonly default: (shared: typeof comparisons) => Checks }>>>
>;

/** A short name for a schema's JSON. It is not `node:crypto`'s, whose first hash costs start-up time. */
export function schemaKey(json: string): string {
  let low = 0x811c9dc5;
  let high = json.length;
  for (let index = 0; index < json.length; index++) {
    low = Math.imul(low ^ json.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ (low >>> 13), 0x5bd1e995) + 1;
  }
  return `${(high >>> 0).toString(36)}-${(low >>> 0).toString(36)}`;
}

/** Loads the checks that the build compiled for a schema with exactly this content. */
export async function precompiled(table: ValidatorTable, schema: object): Promise<Checks> {
  const json = JSON.stringify(schema);
  const load = table[schemaKey(json)];
  if (!load) {
    throw new Error(
      `The build did not see the schema ${clip(json, 300)}. Validators are compiled when bundling, so a schema ` +
        'must not depend on the environment, the clock or a request. Put such rules in check.',
    );
  }
  return (await load()).default(comparisons);
}
