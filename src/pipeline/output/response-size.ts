import { failed, type Failed, type Ok, type Outcome } from '../../core/outcome.js';
import type { Problem } from '../../core/problem.js';
import { faults } from '../../core/problems.js';
import { fits } from '../../json/size.js';
import type { Call } from '../call.js';

/** The problem for a result that no response can hold. */
export function tooLarge(): Problem {
  return faults.resultTooLarge('The work was done, but its result does not fit in a response (limits.responseBytes).');
}

/** The outcome, unless its response would not fit. */
export function withinResponseSize<T extends Outcome>(outcome: T, response: Call['response']): T | Failed {
  if (outcome.kind !== 'ok' || !response) return outcome;
  const { data, content }: Ok = outcome;
  const dataLength = JSON.stringify([data]).length;
  // A result that is plainly too large is refused unrendered, as rendering takes several times its size in memory.
  if (dataLength > response.room) return failed(tooLarge());
  // An upper bound on the response: a surface writes each character at most twice, and escapes it at most twice. If the
  // bound fits, the response need not be rendered to be measured.
  const bound = (dataLength + (content ? JSON.stringify(content).length : 0)) * 8 + 16_384;
  return bound <= response.room || fits(response.render(outcome), response.room) ? outcome : failed(tooLarge());
}
