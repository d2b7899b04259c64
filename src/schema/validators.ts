import type { ErrorObject } from 'ajv';
import { cached } from '../core/cache.js';
import { enoughErrors, type Check, type CheckContext, type Checks } from './checks.js';
import { hasLibrary } from './origins.js';
import { checksFor } from './built.js';

/** Judges values against one schema. */
export interface Validator {
  /** Whether the value is valid. It stops at the first fault, and fills in defaults. It may throw `TooCostly`. */
  test(data: unknown): boolean;
  /** Why `test` refused the value: at least one error, and at most 200. */
  explain(data: unknown): ErrorObject[];
}

/** Thrown in the place of a verdict that would take too long. */
export class TooCostly extends Error {}

// Validation has a budget because, under a recursive oneOf or anyOf, each level of the value can double the work.
function contextWith(mostErrors: number, mostMs: number, fills: boolean): CheckContext {
  let end: number | undefined;
  return {
    trials: fills ? 0 : 1,
    pending: [],
    spend(errors) {
      if (errors > mostErrors || Date.now() > (end ??= Date.now() + mostMs))
        throw new TooCostly('The value branches too deeply to be checked against its recursive schema.');
    },
  };
}

function errorsOf(check: Check, data: unknown, context: CheckContext): ErrorObject[] {
  check.call(context, data);
  const errors = check.errors?.slice(0, enoughErrors) ?? [];
  // The validator is cached across calls, so it must not hold on to errors, which quote this caller's keys.
  check.errors = null;
  return errors;
}

function validatorOf({ firstError, allErrors }: Checks, fills: boolean): Validator {
  const toJudge = (): CheckContext => contextWith(100_000, 2000, fills);
  const toExplain = (): CheckContext => contextWith(10 * enoughErrors, 250, fills);
  return {
    test(data) {
      const context = toJudge();
      if (!firstError.call(context, data)) return false;
      for (const [holder, name, value] of fills ? context.pending : []) {
        if (!Object.hasOwn(holder, name)) holder[name] = value;
      }
      return true;
    },
    explain(data) {
      try {
        const errors = errorsOf(allErrors, data, toExplain());
        if (errors.length > 0) return errors;
      } catch (error) {
        if (!(error instanceof TooCostly || error instanceof RangeError)) throw error;
      }
      return errorsOf(firstError, data, toJudge());
    },
  };
}

/** The schema's validator: precompiled in a bundle, and compiled on first use anywhere else. */
export const validatorFor = cached((schema: object): Promise<Validator> =>
  checksFor(schema).then((checks) => validatorOf(checks, !hasLibrary(schema))),
);
