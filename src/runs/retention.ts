import { failed, type Failed } from '../core/outcome.js';
import { faults } from '../core/problems.js';
import type { RunStore } from './run-store.js';
import type { Run } from './run.js';

// The table drops an expired task and tells nobody. So that its end has an audit record, a task that is still waiting
// is woken just before then, and ended.

/** The longest that a worker is given to come. A short-lived task gives it a twentieth of its life. */
const marginMs = 60_000;

/** When a task that still waits is ended. Infinity in an app without `audit`, and for a run that is no task. */
export function waitEndOf({ runtime }: RunStore, { stage, createdAt, expiresAt }: Run): number {
  if (!runtime.catalog.app.audit || stage !== 'worker') return Infinity;
  return expiresAt - Math.ceil(Math.min(marginMs, (expiresAt - createdAt) / 20));
}

/** When a task that is still at work is ended: halfway from `waitEndOf` to its expiry. */
export function workEndOf(store: RunStore, run: Run): number {
  return (waitEndOf(store, run) + run.expiresAt) / 2;
}

/** The failure of a task that has lasted as long as it is kept. */
export function timeRanOut(doing = 'at work'): Failed {
  return failed(faults.runLimit(`The task was still ${doing} when its time ran out (task.retentionSeconds).`));
}

/** The failure of a task that was woken only because it may wait no longer, or that is too late for another round. */
export function expiryOf(store: RunStore, run: Run): Failed | undefined {
  const isOver = run.wakeAt === waitEndOf(store, run) || Date.now() >= workEndOf(store, run);
  return isOver ? timeRanOut('waiting') : undefined;
}
