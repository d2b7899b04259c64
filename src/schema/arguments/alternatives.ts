import type { ErrorObject } from 'ajv';

/** An ajv error. That of an `anyOf` or `oneOf` also holds the errors of each alternative that may have been meant. */
export interface Fault extends ErrorObject {
  readonly alternatives?: readonly (readonly Fault[])[];
}

// OpenAPI 3.0 has no `const`, and writes an `enum` of one value.
const isConstant = (keyword: string, allowed: unknown): boolean =>
  keyword === 'const' || (keyword === 'enum' && Array.isArray(allowed) && allowed.length === 1);

/** Whether an alternative was plainly not meant: it is of another type, or another constant names its kind. */
function isRuledOut(faults: readonly Fault[], at: string): boolean {
  return faults.some(
    ({ keyword, instancePath, params }) =>
      (keyword === 'type' && instancePath === at) ||
      (isConstant(keyword, params.allowedValues) && instancePath.lastIndexOf('/') === at.length),
  );
}

/**
 * Gathers the errors of each `anyOf` and `oneOf`, which ajv lists just before it as if all had to be mended. Where only
 * one alternative can have been meant, its errors alone are kept.
 */
export function withAlternatives(errors: readonly ErrorObject[]): Fault[] {
  const faults: Fault[] = [];
  for (const error of errors) {
    const { keyword, schemaPath, instancePath } = error;
    const isInside = (fault: Fault | undefined): boolean =>
      fault !== undefined &&
      fault.schemaPath.startsWith(`${schemaPath}/`) &&
      `${fault.instancePath}/`.startsWith(`${instancePath}/`);
    let first = faults.length;
    if (keyword === 'anyOf' || keyword === 'oneOf') while (isInside(faults[first - 1])) first--;
    const branches = new Map<number, Fault[]>();
    for (const fault of faults.splice(first)) {
      const index = parseInt(fault.schemaPath.slice(schemaPath.length + 1));
      branches.set(index, [...(branches.get(index) ?? []), fault]);
    }
    const all = [...branches.values()];
    const meant = all.filter((branch) => !isRuledOut(branch, instancePath));
    // A `oneOf` that several alternatives passed has nothing to learn from the others.
    if (all.length === 0 || error.params.passingSchemas) faults.push(error);
    else if (meant.length === 1) faults.push(...meant.flat());
    else faults.push({ ...error, alternatives: meant.length > 0 ? meant : all });
  }
  return faults;
}
