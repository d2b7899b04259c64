import { atPointer, objectOf } from '../../../json/values.js';
import { faultyDefaultsOf, type FaultyDefault } from '../../../schema/compiler/compile.js';
import { hasLibrary } from '../../../schema/origins.js';
import { subschemasOf } from '../../../schema/subschemas.js';
import type { DeclaredSchema } from '../declared-schemas.js';

// A library fills in its own defaults, and may give one the type of a transform's result.
const faultsIn = (schema: object): FaultyDefault[] => (hasLibrary(schema) ? [] : faultyDefaultsOf(schema));

/** Whether the default stands on the property itself, with no reference involved. Only then is it an error. */
function isPlain({ at }: FaultyDefault, root: object): boolean {
  const property = objectOf(atPointer(root, at));
  const refers = subschemasOf(property).some(({ schema }) => '$ref' in schema || '$dynamicRef' in schema);
  return property.default !== undefined && !refers;
}

const describe = ({ at, value, reason }: FaultyDefault): string =>
  `${at} has the default ${JSON.stringify(value)}, which ${reason}.`;

/** An error for each `default` that breaks its own schema. The handler's type would promise a value that it never gets. */
export function defaultErrors({ schema }: DeclaredSchema): string[] {
  const faults = faultsIn(schema).filter((fault) => isPlain(fault, schema));
  return faults.map((fault) => `${describe(fault)} Correct it, or leave it out.`);
}

/** A warning for each such `default` behind a reference, where it may suit the definition's other uses. */
export function defaultWarnings({ schema }: DeclaredSchema): string[] {
  return faultsIn(schema).map((fault) => `${describe(fault)} It is not filled in. Correct it, or leave it out.`);
}
