import type { Catalog } from '../../catalog/catalog.js';
import { originOf } from '../../schema/origins.js';
import { keyOfDeclared, type ReadAhead } from '../../schema/read-ahead.js';
import type { Generated } from './built-module.js';
import { declaredSchemas } from './declared-schemas.js';

function rowsOf(catalog: Catalog): [string, ReadAhead][] {
  return declaredSchemas(catalog).flatMap(({ schema }): [string, ReadAhead][] => {
    const origin = originOf(schema);
    if (!origin) return [];
    const listed = origin.listed === schema ? undefined : origin.listed;
    return [[origin.place, { key: keyOfDeclared(origin.declared), schema, listed }]];
  });
}

/** `readSchema` from a table of its results for this app. Most apps have no schema that it changes. */
export function readSchemasAhead(catalog: Catalog): Generated {
  const rows = rowsOf(catalog);
  if (rows.length === 0) return { source: `export { asDeclared as readSchema } from './as-declared.js';` };
  return {
    source: `import { readAhead } from './read-ahead.js';
      const schemas = JSON.parse(${JSON.stringify(JSON.stringify(Object.fromEntries(rows)))});
      export const readSchema = (declared, role, place) => readAhead(schemas, declared, role, place);`,
  };
}
