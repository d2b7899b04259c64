import type { Limits } from '../../core/limits.js';
import type { FieldError, Problem } from '../../core/problem.js';
import { invalid } from '../../core/problems.js';

/** The problem for these errors, listing no more than the limit. */
export function invalidInput(errors: readonly FieldError[], { validationErrors }: Limits): Problem {
  return invalid(errors.slice(0, validationErrors), errors.length > validationErrors);
}
