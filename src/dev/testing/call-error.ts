import { isObject } from '../../json/values.js';
import type { ProblemDetails } from '../../wire/problem-details.js';

/** A call that ended in a problem. If the handler threw, `cause` is the exception as it was logged. */
export class CallError extends Error {
  readonly problem: ProblemDetails;

  /** @internal */
  constructor(problem: ProblemDetails) {
    super(`${problem.code}: ${problem.detail}`);
    this.name = 'CallError';
    this.problem = problem;
  }
}

function isProblemDetails(value: unknown): value is ProblemDetails {
  return isObject(value) && typeof value.code === 'string' && typeof value.detail === 'string';
}

/** The error for a problem, or for a JSON-RPC error whose data is one. Any other refusal gives a plain error. */
export function errorFor(refusal: unknown): Error {
  const problem = [refusal, isObject(refusal) && refusal.data].find(isProblemDetails);
  return problem ? new CallError(problem) : new Error(`The request was refused: ${JSON.stringify(refusal)}`);
}
