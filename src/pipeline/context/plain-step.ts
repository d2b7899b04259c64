import type { StepOptions } from '../../core/context.js';
import { withAttempts } from './retry.js';
import { recordOfError, recordOfResult, replayRecord } from './step-result.js';
import { asTries } from './tries.js';

/** What a call's steps have come to in this request. */
export interface StepTally {
  readonly done: string[];
  underWay: number;
}

/** A step's work, which notes in the tally that it has begun and that it is done. */
export function tallied<T>(tally: StepTally, name: string, work: () => T | Promise<T>): () => Promise<T> {
  return async () => {
    tally.underWay++;
    try {
      const result = await work();
      tally.done.push(name);
      return result;
    } finally {
      tally.underWay--;
    }
  };
}

/** A step that is not stored. It gives and throws the copies that a recorded one would. */
export function plainStep(
  work: () => unknown,
  options: StepOptions,
  signal: AbortSignal,
  sleep: (seconds: number) => Promise<void>,
): Promise<unknown> {
  async function attempt(): Promise<unknown> {
    signal.throwIfAborted();
    try {
      return replayRecord(recordOfResult(await work()));
    } catch (thrown) {
      return replayRecord(recordOfError(thrown), thrown);
    }
  }
  return withAttempts(options, (options.attempts ?? 1) > 1 ? asTries(attempt) : attempt, sleep);
}
