import { asDeclared } from './as-declared.js';
import { standardOf, withOrigin } from './origins.js';
import { schemaKey } from './precompiled.js';
import type { SchemaRole } from './reading/read-schema.js';

/** What `readSchema` gave at build time. `key` is that of the JSON that it was given, unless that came from a library. */
export interface ReadAhead {
  readonly key?: string;
  readonly schema: object;
  readonly listed?: object;
}

/** The key by which a declared schema is known again. A library's schema has none, as its defaults may change each time. */
export function keyOfDeclared(declared: unknown): string | undefined {
  return standardOf(declared) ? undefined : schemaKey(JSON.stringify(declared ?? null));
}

/** Stands for `readSchema` in a bundle. */
export function readAhead(
  table: Readonly<Partial<Record<string, ReadAhead>>>,
  declared: unknown,
  role: SchemaRole,
  place: string,
): unknown {
  const row = table[place];
  if (!row || row.key !== keyOfDeclared(declared)) return asDeclared(declared, role, place);
  // A copy, as another app in the bundle may declare a library's schema at the same place.
  const schema = { ...row.schema };
  return withOrigin(schema, { place, declared, listed: row.listed ?? schema });
}
