// The validation of a library such as zod (https://standardschema.dev). Loaded only by a call whose schema came from one.
import type { FieldError } from '../core/problem.js';
import type { StandardIssue } from '../core/schema.js';
import { clip, pointerTo, throughJson } from '../json/values.js';
import { enoughErrors } from './checks.js';
import { originOf, standardOf } from './origins.js';
import { shapeOf, type Shape } from './shape.js';

type LibraryResult =
  { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly StandardIssue[] };

/** A library's result, or its reasons for refusing the value. */
export type Parsed = { readonly value: unknown } | { readonly errors: readonly FieldError[] };

async function libraryResultOf(value: unknown, schema: object): Promise<LibraryResult> {
  return (await standardOf(originOf(schema)?.declared)?.validate?.(value)) ?? { value };
}

const stepsOf = ({ path = [] }: StandardIssue): string[] =>
  Array.from(path, (step) => String(typeof step === 'object' ? step.key : step));

/** What the schema's library makes of a caller's value, with its defaults and transforms, or why it refuses it. */
export async function parseWithLibrary(value: unknown, schema: object): Promise<Parsed> {
  const verdict = await libraryResultOf(value, schema);
  if (!verdict.issues) return { value: verdict.value };
  const errors = Array.from(verdict.issues)
    .slice(0, enoughErrors)
    .map((issue) => ({ pointer: clip(stepsOf(issue).map(pointerTo).join(''), 160), detail: clip(issue.message, 240) }));
  return { errors: errors.length > 0 ? errors : [{ pointer: '', detail: 'Does not match the schema.' }] };
}

/** Where an issue is, with `*` for each index and each key that the schema does not name. */
function declaredPath(issue: StandardIssue, schema: object): string {
  let shape: Shape | undefined = shapeOf(schema);
  let path = '#';
  for (const step of stepsOf(issue)) {
    path += shape?.declares(step) ? pointerTo(step) : '/*';
    shape = shape?.member(step) ?? shape?.item(Number(step));
  }
  return path;
}

/** What the schema's library makes of a handler's result. Throws if it refuses both that and its JSON, in which a date is text. */
export async function parseResultWithLibrary(result: unknown, schema: object): Promise<unknown> {
  // The result goes first, as a member that the library drops need have no JSON.
  const first = await libraryResultOf(result, schema);
  const verdict = first.issues ? await libraryResultOf(throughJson(result), schema) : first;
  if (!verdict.issues) return verdict.value;
  // A library's messages may quote the value, and the log must hold nothing of a result.
  const places = Array.from(verdict.issues.slice(0, 3), (issue) => declaredPath(issue, schema));
  throw new Error(`The result breaks its schema at ${places.join(', ')}.`);
}
