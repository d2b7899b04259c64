import type { Catalog } from '../../../catalog/catalog.js';
import type { AnyEntry } from '../../../catalog/entry.js';
import { listingOf } from '../../../schema/origins.js';
import { declaredSchemas, type DeclaredSchema } from '../declared-schemas.js';
import { precompile } from '../precompile.js';
import { costWarnings } from './costly-keywords.js';
import { defaultErrors, defaultWarnings } from './defaults.js';
import { ignoredKeyWarnings } from './ignored-keys.js';
import { modelInputWarnings } from './model-inputs.js';
import { lockedOutWarnings, portabilityWarnings, textWarnings } from './portability.js';
import { protocolErrors } from './protocol-rules.js';
import { uncheckedKeywordWarnings } from './unchecked-keywords.js';
import { viewOutputWarnings } from './view-output.js';

/** An app's compiled validators by key, and its warnings. Throws one error that lists every faulty schema. */
export function review(
  catalog: Catalog,
  addedTools: readonly AnyEntry[] = [],
): { sources: ReadonlyMap<string, string>; warnings: string[] } {
  const schemas = declaredSchemas(catalog, addedTools);
  const findings = (find: (schema: DeclaredSchema) => Iterable<string>): string[] =>
    schemas.flatMap((schema) => [...find(schema)].map((finding) => `${schema.place}: ${finding}`));
  const inListing = (find: (schema: DeclaredSchema) => Iterable<string>): string[] =>
    findings((declared) => find({ ...declared, schema: listingOf(declared.schema) }));
  const { sources, errors: invalid } = precompile(schemas);
  // The other checks take each schema to be well formed.
  const errors = invalid.length > 0 ? invalid : [...findings(protocolErrors), ...findings(defaultErrors)];
  if (errors.length > 0) throw new Error(errors.join('\n'));
  return {
    sources,
    warnings: [
      ...ignoredKeyWarnings(catalog),
      ...textWarnings(catalog),
      ...lockedOutWarnings(catalog),
      ...viewOutputWarnings(catalog),
      ...findings(uncheckedKeywordWarnings),
      ...findings(defaultWarnings),
      ...inListing(portabilityWarnings),
      ...inListing(modelInputWarnings),
      ...findings(costWarnings),
    ],
  };
}
