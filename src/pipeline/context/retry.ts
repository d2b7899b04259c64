import type { StepOptions } from '../../core/context.js';
import { isProblem } from '../../core/problem.js';
import { backoff, type Backoff } from '../../time/backoff.js';

const pausesSeconds: Backoff = { first: 0.5, longest: 300, jitter: [1, 1.25] };

/** The problems that say that another system may do better later. */
const passingProblems = ['connection-failed', 'api-failed', 'api-rate-limited'];

/**
 * Tries a step until it gives a result, or its `attempts` are used up. A problem is an answer, so it is not tried again,
 * unless it is another system's passing trouble. If there is no time left for a pause, the last error stands.
 */
export async function withAttempts<T>(
  { attempts = 1 }: StepOptions,
  attempt: (tries: number) => Promise<T>,
  pause: (seconds: number, tries: number) => Promise<unknown>,
): Promise<T> {
  if (!Number.isSafeInteger(attempts) || attempts < 1)
    throw new Error(`A step's attempts is ${attempts}. Give a whole number above 0.`);
  for (let tries = 1; ; tries++) {
    try {
      return await attempt(tries);
    } catch (error) {
      const problem = isProblem(error) ? error : undefined;
      if (tries === attempts || (problem && !passingProblems.includes(problem.slug))) throw error;
      await pause(Math.max(backoff(pausesSeconds, tries - 1), problem?.record.retryAfterSeconds ?? 0), tries).catch(
        () => {
          throw error;
        },
      );
    }
  }
}
