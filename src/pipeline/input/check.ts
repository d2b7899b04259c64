import { isDurable } from '../../catalog/entry.js';
import { isProblem } from '../../core/problem.js';
import { isArray } from '../../json/values.js';
import type { Execution } from '../context/execution.js';
import { invalidInput } from './invalid-input.js';
import { inputForAuthor } from './validate.js';

/** Runs the definition's own `check` on valid input. Throws the problem if that refuses it. */
export async function check({ call, context }: Execution, input: unknown): Promise<void> {
  const { entry, invocation } = call;
  const ownCheck = entry.check;
  if (!ownCheck) return;
  const given = await inputForAuthor(call, input);
  const run = (): ReturnType<typeof ownCheck> => ownCheck(given, context);
  const isStoredApart = given !== input && isDurable(entry);
  const errors = await (isStoredApart ? (await import('./library-input.js')).leavingUnchanged(given, run) : run());
  if (isProblem(errors)) throw errors;
  // A `false` from untyped code is meant as a refusal, and must not let the call through.
  if (!isArray(errors ?? [])) throw new Error('check must return a list of field errors, a problem, or nothing.');
  if (errors?.length) throw invalidInput(errors, invocation.runtime.catalog.limits);
}
