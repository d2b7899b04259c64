import type { ErrorObject } from 'ajv';
import { checksFor } from './validator-source.js';

/** Judges values against one schema. */
export interface Validator {
  /** Whether the value is valid. It stops at the first fault, and fills in defaults. */
  test(data: unknown): boolean;
  /** Why `test` refused the value: at least one error, and at most 200. */
  explain(data: unknown): ErrorObject[];
}

/** What the code that collects errors calls before it follows a `$ref`. It throws to end the search. */
export interface Allowance {
  spend(errors: number): void;
}

/** A function that ajv generated. */
export interface Check {
  (this: Allowance | undefined, data: unknown): boolean;
  errors?: ErrorObject[] | null;
}

/** One schema, compiled twice. */
export interface Checks {
  readonly firstError: Check;
  readonly allErrors: Check;
}

/** How many errors are worth collecting. */
export const enoughErrors = 200;

// Through a recursive oneOf, looking for every error doubles the work at each level of the value.
function allowance(): Allowance {
  const end = Date.now() + 250;
  return {
    spend(errors) {
      if (errors > 10 * enoughErrors || Date.now() > end) throw new RangeError('Explaining costs too much.');
    },
  };
}

function errorsOf(check: Check, data: unknown, context?: Allowance): ErrorObject[] {
  check.call(context, data);
  const errors = check.errors?.slice(0, enoughErrors) ?? [];
  // Errors quote a caller's keys, and the function outlives the call.
  check.errors = null;
  return errors;
}

function validatorOf({ firstError, allErrors }: Checks): Validator {
  return {
    test: (data) => firstError.call(undefined, data),
    explain(data) {
      try {
        const errors = errorsOf(allErrors, data, allowance());
        if (errors.length > 0) return errors;
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
      }
      return errorsOf(firstError, data);
    },
  };
}

const validators = new WeakMap<object, Promise<Validator>>();

/** The schema's validator: precompiled in a bundle, and compiled on first use anywhere else. */
export function validatorFor(schema: object): Promise<Validator> {
  let validator = validators.get(schema);
  if (!validator) {
    validator = checksFor(schema).then(validatorOf);
    validators.set(schema, validator);
  }
  return validator;
}
