import { AsyncLocalStorage } from 'node:async_hooks';
import { clip, throughJson } from '../core/json.js';
import { failed } from '../core/outcome.js';
import { isProblem, Problem } from '../core/problem.js';
import type { JournalEntry, StepRecord } from './journal.js';
import { never, type Replay } from './replay.js';

/** Where a round records what it does. */
export interface Recorder {
  /** Resolves once the entry is safe. */
  record(entry: JournalEntry): Promise<void>;
  /** False if a new step should be left to the next round. */
  mayStart(): Promise<boolean>;
}

/** Runs work once for each key. */
export type Once = (key: string, work: () => unknown) => Promise<unknown>;

const stepOf = new AsyncLocalStorage<Replay>();

/** Whether this code was called from inside one of the round's steps, whose body is not replayed. */
export function isInStep(replay: Replay): boolean {
  return stepOf.getStore() === replay;
}

async function attempt(work: () => unknown): Promise<{ step: StepRecord; cause?: unknown }> {
  try {
    const value = await work();
    return { step: isProblem(value) ? { problem: value.record, thrown: false } : { value: throughJson(value) } };
  } catch (cause) {
    if (isProblem(cause)) return { step: { problem: cause.record, thrown: true } };
    const { name = 'Error', message = cause } = Object(cause) as Record<string, unknown>;
    return { step: { error: { name: clip(String(name)), message: clip(String(message), 2000) } }, cause };
  }
}

/** The first run gets the same value or error as every replay, so that a handler cannot tell them apart. */
function resultOf(step: StepRecord, cause?: unknown): unknown {
  if ('error' in step) throw Object.assign(new Error(step.error.message, { cause }), { name: step.error.name });
  if (!('problem' in step)) return structuredClone(step.value);
  if (step.thrown) throw new Problem(step.problem);
  return new Problem(step.problem);
}

/** Makes the function behind `context.step`. */
export function createOnce(replay: Replay, recorder: Recorder, signal: AbortSignal): Once {
  const isStopped = (): boolean => replay.isOver() || signal.aborted;
  async function runAndRecord(
    key: string,
    work: () => unknown,
  ): Promise<Awaited<ReturnType<typeof attempt>> | undefined> {
    if (isStopped() || !(await recorder.mayStart()) || isStopped()) return undefined;
    const done = await attempt(() => stepOf.run(replay, work));
    // A step that was aborted has not failed: it runs again in the next round.
    if (isStopped()) return undefined;
    await recorder.record({ key, step: done.step });
    return done;
  }
  return async (key, work) => {
    const recorded = replay.take(key)?.step;
    if (recorded) return resultOf(recorded);
    await replay.caughtUp();
    const done = await replay.hold(() => runAndRecord(key, work)).catch((error: unknown) => replay.stop(failed(error)));
    if (done) return resultOf(done.step, done.cause);
    return isStopped() ? never() : replay.pause();
  };
}
