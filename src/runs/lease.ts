import type { Notice } from '../core/context.js';
import { failed } from '../core/outcome.js';
import { faults } from '../core/problems.js';
import { count } from '../pipeline/observe.js';
import { post } from './outbox.js';
import { ended, saveRun, type RunStore } from './run-store.js';
import { logFieldsOf, type Lease, type Run } from './run.js';

/** A run whose lease is ours. */
export interface Held {
  readonly store: RunStore;
  /** The run as it was last saved. */
  run(): Run;
  /** Aborts when a write finds that the run has been cancelled, or taken by another. */
  readonly lost: AbortSignal;
  /** Keeps a notice for the next write. */
  readonly notify: (notice: Notice) => void;
  hasNews(): boolean;
  /** Renews the lease and applies a change, after any earlier one. Rejects if the lease is lost. */
  save(change?: (run: Run) => Promise<Run>): Promise<void>;
}

/** Fails a run whose rounds keep dying before they record anything. */
async function giveUp(store: RunStore, run: Run): Promise<void> {
  const detail = `The work was cut off ${run.attempts} times in a row without finishing a step (limits.runAttempts).`;
  if (!(await saveRun(store, run, await ended(store, run, failed(faults.internal(detail)))))) return;
  store.runtime.telemetry.log('error', 'run given up', logFieldsOf(run));
  count(store, 'mcp.internal.errors.count');
}

/** Takes the lease of a run that is due. Undefined if the run has changed, so that it must be read again. */
export async function takeLease(store: RunStore, due: Run, lease: () => Lease): Promise<Held | undefined> {
  if (due.attempts >= store.limits.runAttempts) return giveUp(store, due).then(() => undefined);
  const taken = await saveRun(store, due, { ...due, lease: lease(), attempts: due.attempts + 1 });
  if (!taken) return undefined;
  let run = taken;
  let { outbox } = run;
  let writes = Promise.resolve();
  const loss = new AbortController();

  async function write(change?: (run: Run) => Promise<Run>): Promise<void> {
    loss.signal.throwIfAborted();
    if (!run.lease) return;
    const renewed = { ...run, outbox, lease: lease() };
    const saved = await saveRun(store, run, change ? await change(renewed) : renewed);
    if (!saved) loss.abort(faults.cancelled('The run was cancelled, or another worker has taken it over.'));
    loss.signal.throwIfAborted();
    run = saved ?? run;
  }

  return {
    store,
    run: () => run,
    lost: loss.signal,
    hasNews: () => outbox !== run.outbox,
    notify(notice) {
      if (run.listener || notice.kind === 'progress') outbox = post(outbox, notice);
    },
    save(change) {
      const done = writes.then(() => write(change));
      writes = done.catch(() => undefined);
      return done;
    },
  };
}
