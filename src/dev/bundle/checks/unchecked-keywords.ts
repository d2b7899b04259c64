import { objectOf, quote } from '../../../json/values.js';
import { ignoredBesideReference, isOlderDraft } from '../../../schema/reading/dialects.js';
import { formats } from '../../../schema/formats.js';
import { isKnownKeyword } from '../../../schema/reading/keywords.js';
import { nearestWord } from '../../../schema/spelling.js';
import { hasLibrary, originOf } from '../../../schema/origins.js';
import { subschemasOf } from '../../../schema/subschemas.js';
import type { DeclaredSchema } from '../declared-schemas.js';

/** What in a schema looks like a rule, and checks nothing. A format or a key is reported once, where it first appears. */
export function uncheckedKeywordWarnings({ schema: root }: DeclaredSchema): string[] {
  // A library checks its own formats.
  if (hasLibrary(root)) return [];
  const warnings = new Map<string, string>();
  const warn = (subject: string, at: string, advice: string): void => {
    if (!warnings.has(subject)) warnings.set(subject, `${at} has ${subject}, which is not checked. ${advice}`);
  };
  for (const { schema, at } of subschemasOf(root)) {
    const { format } = schema;
    if (typeof format === 'string' && !Object.hasOwn(formats, format)) {
      const meant = nearestWord(format, Object.keys(formats));
      const advice = meant ? `Did you mean "${meant}"?` : 'To enforce it, add a pattern.';
      warn(`the unknown format ${quote(format)}`, at, advice);
    }
    for (const key of Object.keys(schema).filter((name) => !isKnownKeyword(name)))
      warn(`the unknown keyword ${quote(key)}`, at, 'Start a key of your own with "x-".');
  }
  const declared = objectOf(originOf(root)?.declared);
  for (const { schema, at } of isOlderDraft(declared) ? subschemasOf(declared) : []) {
    for (const key of ignoredBesideReference(schema).filter((name) => name !== 'type'))
      warn(`${quote(key)} beside a $ref`, at, 'Its draft ignores it there. Put the $ref in an allOf.');
  }
  return [...warnings.values()];
}
