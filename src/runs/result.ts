import type { Result, TimedResult } from '../pipeline/call.js';
import { outcomeOf, type RunStore } from './run-store.js';
import type { Run } from './run.js';

/** A call's result so far, with its run unless it settled in its first round. */
export interface CallWithRun extends TimedResult {
  readonly run?: Run;
  /** Set if the call is a repeat that has joined the run of an earlier one. */
  readonly joined?: true;
}

/** A run's state, as the pipeline's outcome. */
export async function resultOf(store: RunStore, run: Run): Promise<Result> {
  return {
    ...((await outcomeOf(store, run)) ?? { kind: run.stage === 'worker' ? 'deferred' : 'needs-input' }),
    runId: run.id,
  };
}
