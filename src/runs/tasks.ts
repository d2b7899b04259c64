import { rolesAllow } from '../core/access.js';
import type { Settled } from '../core/outcome.js';
import type { Call } from '../pipeline/call.js';
import type { Exchange } from '../pipeline/runtime.js';
import { progressOf, type Progress } from './outbox.js';
import { tend } from './queue.js';
import { cancelRun, findRun, outcomeOf, type RunStore } from './run-store.js';
import type { Ending, Run } from './run.js';
import { runsOf } from './standing.js';
import { startRun } from './start.js';

/** A task as `/rpc` and REST show it. Times are epoch milliseconds. */
export interface TaskView extends Pick<
  Run,
  'id' | 'entry' | 'createdAt' | 'updatedAt' | 'expiresAt' | 'pollIntervalMs' | 'requestId'
> {
  readonly status: 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';
  readonly progress?: Progress;
  readonly outcome?: Settled;
}

const endings: Readonly<Record<Ending, TaskView['status']>> = {
  succeeded: 'completed',
  refused: 'failed',
  crashed: 'failed',
  cancelled: 'cancelled',
};

/** A task's status, where any problem is a failure. */
export function statusOf({ end, questions }: Run): TaskView['status'] {
  return end ? endings[end.as] : questions.length > 0 ? 'input_required' : 'working';
}

/** Whether a run is a task that its owner may still see. Losing the operation's role hides its results too. */
export function isVisibleTask({ runtime, caller }: Exchange, run: Run): boolean {
  const entry = runtime.catalog.entries.get(run.entry);
  return run.stage === 'worker' && (!entry || rolesAllow(entry.rule, caller));
}

/** One of the caller's tasks. Another's, an expired one and an unknown one are all undefined. */
export async function findTask(exchange: Exchange, store: RunStore, id: string): Promise<Run | undefined> {
  const run = await findRun(store, id);
  return run && isVisibleTask(exchange, run) ? tend(store, run) : undefined;
}

async function viewOf(store: RunStore, run: Run): Promise<TaskView> {
  const { id, entry, createdAt, updatedAt, expiresAt, pollIntervalMs, requestId } = run;
  const state = { status: statusOf(run), progress: progressOf(run.outbox), outcome: await outcomeOf(store, run) };
  return { id, entry, createdAt, updatedAt, expiresAt, pollIntervalMs, requestId, ...state };
}

/** Serves a caller who can take no question: a task goes to the worker, and anything else settles in the request. */
export async function performDetached(call: Call): Promise<Settled | TaskView> {
  const { outcome, run } = await startRun(call, {
    abilities: [],
    background: call.entry.task !== undefined,
    listed: true,
  });
  if (run?.stage === 'worker') return viewOf(await runsOf(call.exchange), run);
  if (outcome.kind === 'ok' || outcome.kind === 'failed') return outcome;
  throw new Error('A run is waiting for an answer from a caller who can take no question.');
}

/** A task as it stands. */
export async function readTask(exchange: Exchange, id: string): Promise<TaskView | undefined> {
  const store = await runsOf(exchange);
  const run = await findTask(exchange, store, id);
  return run && viewOf(store, run);
}

/** Cancels a task, unless it has ended, and gives it as it then stands. */
export async function cancelTask(exchange: Exchange, id: string): Promise<TaskView | undefined> {
  const store = await runsOf(exchange);
  const found = await findTask(exchange, store, id);
  const run = found && !found.end ? await cancelRun(store, id) : found;
  return run && viewOf(store, run);
}
