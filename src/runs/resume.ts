import type { Outcome } from '../core/outcome.js';
import { isProblem } from '../core/problem.js';
import type { Call, Performed, Result } from '../pipeline/call.js';
import { recall } from '../pipeline/chunks.js';
import type { Execution } from '../pipeline/execution.js';
import { perform } from '../pipeline/perform.js';
import { append, entriesOf } from './journal.js';
import type { Held } from './lease.js';
import { afterRound, playRound, type Round } from './round.js';
import { shelfOf } from './run-store.js';
import { isLeased } from './run.js';
import { resultOf } from './standing.js';
import type { Recorder } from './step.js';

/** How a stored round fits into its invocation. Times are epoch milliseconds. */
export interface Timing {
  /** From then on, a round that has recorded a step leaves further ones to the next. */
  readonly yieldAt: number;
  /** When the round is cut off, early enough to store what became of it. */
  readonly cutAt: number;
  readonly whenCut: Outcome;
  /** What `signal` aborts with then. */
  readonly reason: Error;
}

/** A recorder that writes under the lease. `broken` gets a failure of the table, which is no outcome of the run. */
function recorderFor(held: Held, yieldAt: number, broken: (error: unknown) => void): Recorder {
  const { store } = held;
  let recorded = false;
  const save: Held['save'] = (change) =>
    held.save(change).catch((error: unknown) => {
      if (!isProblem(error)) broken(error);
      throw error;
    });
  return {
    async record(entry) {
      await save(async (run) => ({
        ...run,
        attempts: 0,
        journal: await append(shelfOf(store, run), run.journal, [entry], store.limits),
      }));
      recorded = true;
    },
    async mayStart() {
      if (recorded && Date.now() >= yieldAt) return false;
      // After a long pause another worker may have the run, and this step would run twice.
      while (held.run().lease && !isLeased(held.run())) await save();
      return true;
    },
  };
}

async function play(execution: Execution, held: Held, timing: Timing): Promise<Result> {
  const { store } = held;
  const run = held.run();
  const shelf = shelfOf(store, run);
  const [input, entries] = await Promise.all([recall(shelf, run.input), entriesOf(shelf, run.journal)]);
  let timer: NodeJS.Timeout | undefined;
  const round = await new Promise<Round>((resolve, reject) => {
    const interrupt = (outcome: Outcome, reason: Error): void => {
      resolve({ outcome, posed: [] });
      execution.abort(reason);
    };
    const broken = (cause: unknown): void => {
      const error = new Error('The run could not be stored.', { cause });
      reject(error);
      execution.abort(error);
    };
    const lose = (): void => interrupt({ kind: 'deferred' }, held.lost.reason as Error);
    if (held.lost.aborted) {
      lose();
      return;
    }
    held.lost.addEventListener('abort', lose);
    timer = setTimeout(() => interrupt(timing.whenCut, timing.reason), timing.cutAt - Date.now());
    const recorder = recorderFor(held, timing.yieldAt, broken);
    playRound(execution, { run, input, entries, recorder, notify: held.notify }).then(resolve, reject);
  }).finally(() => clearTimeout(timer));
  try {
    await held.save((latest) => afterRound(store, latest, round));
  } catch (error) {
    if (held.lost.aborted) return { kind: 'deferred', runId: run.id };
    throw error;
  }
  // The stored outcome has no exception, and the log needs it.
  return round.outcome.kind === 'failed' ? { ...round.outcome, runId: run.id } : resultOf(store, held.run());
}

/** Plays the next round of a run whose lease is held. If the lease is still in the run afterwards, nothing came of it. */
export function resume(call: Call, held: Held, timing: Timing): Promise<Performed> {
  const { idempotencyKey } = held.run();
  const idempotencyKeys = idempotencyKey === undefined ? [] : [idempotencyKey];
  return perform({ ...call, idempotencyKeys }, (execution) => play(execution, held, timing));
}
