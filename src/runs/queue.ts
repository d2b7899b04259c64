import { failed } from '../core/outcome.js';
import { faults } from '../core/problems.js';
import { objectOf } from '../json/values.js';
import { count, describeError } from '../pipeline/observe.js';
import { acknowledge } from './acknowledged.js';
import { ended, saveRun, type RunStore } from './run-store.js';
import { isAsleep, isDue, isRunId, logFieldsOf, released, type Run } from './run.js';

/** The leases' worth of silence after which a task's message counts as lost. */
const nudgeLeases = 20;

/** The same just after an answer. If the queue refused its message, a 2025 client does not send the answer again. */
const nudgeLeasesAfterAnswer = 2;

/** The run and turn that a queue message names, or undefined if the message is not one of ours. */
export function readMessage(body: string): Pick<Run, 'owner' | 'id' | 'turn'> | undefined {
  try {
    const { owner, run, turn } = objectOf(JSON.parse(body));
    if (typeof owner !== 'string' || typeof run !== 'string' || typeof turn !== 'number') return undefined;
    return /^[0-9a-f]{32}$/.test(owner) && isRunId(run) ? { owner, id: run, turn } : undefined;
  } catch {
    return undefined;
  }
}

const awaitsWorker = (run: Run): boolean => run.stage === 'worker' && isDue(run);

async function send({ runtime, signal }: RunStore, { owner, tenant, id, turn, wakeAt = 0 }: Run): Promise<void> {
  const delaySeconds = wakeAt > Date.now() ? (wakeAt - Date.now()) / 1000 : undefined;
  const body = JSON.stringify({ owner, run: id, turn });
  await (await runtime.queue(signal)).send(body, delaySeconds, { group: tenant ?? owner });
}

/** Calls a worker to a run that is waiting for one. A message too many does no harm. */
export async function queueIfDue(store: RunStore, run: Run): Promise<void> {
  if (awaitsWorker(run)) await send(store, run);
}

/** As `queueIfDue`, for a reader of a run whose message may be lost. A failure is only logged. */
async function queueAgain(store: RunStore, run: Run): Promise<void> {
  await queueIfDue(store, run).catch((error: unknown) =>
    store.runtime.telemetry.log('warn', 'task not queued again', { ...logFieldsOf(run), error: describeError(error) }),
  );
}

/** Calls a worker to a task's next round, now or at the end of its sleep. */
export async function queueNextRound(store: RunStore, run: Run): Promise<void> {
  // Asked in this order, a sleep that ends between the two questions is not missed.
  if (isAsleep(run) || awaitsWorker(run)) await send(store, run);
}

/** Queues a new task. If that fails its caller is told so, and the task must not run after all. */
export async function queueNewTask(store: RunStore, run: Run): Promise<void> {
  try {
    await queueIfDue(store, run);
  } catch (error) {
    const unqueued = failed(faults.internal('The task could not be queued, and has not run.'));
    // If the run has changed, a worker has it: the message arrived, and only the reply was lost.
    const isWithdrawn = await saveRun(store, run, await ended(store, { ...run, listed: false }, unqueued)).then(
      (saved) => saved !== undefined,
      // The task can no longer be stopped. If its message may have arrived, its caller must hear of it and not call again.
      () => objectOf(error).uncertain === false,
    );
    if (isWithdrawn) throw error;
  }
  if (awaitsWorker(run)) await acknowledge(store, run);
}

async function abandon(store: RunStore, run: Run): Promise<Run> {
  const detail = `No worker took the task within ${store.limits.queueSeconds} s (limits.queueSeconds).`;
  const saved = await saveRun(store, run, await ended(store, run, failed(faults.internal(detail))));
  if (!saved) return run;
  store.runtime.telemetry.log('error', 'task not taken', logFieldsOf(run));
  count(store, 'mcp.internal.errors.count');
  return saved;
}

// The time is stored first, so that a failing queue slows one reader and not each of them.
async function nudge(store: RunStore, run: Run): Promise<Run> {
  const saved = await saveRun(
    store,
    run,
    { ...(run.lease ? released(run) : run), nudgedAt: Date.now() },
    run.updatedAt,
  );
  if (!saved) return run;
  await queueAgain(store, saved);
  return saved;
}

/**
 * Looks after a task that no worker has taken, as its message may be lost: calls one again, and in the end fails it.
 * It is failed only once a worker has been called in vain, however long nobody has read it.
 */
export async function rescueIfStalled(store: RunStore, run: Run): Promise<Run> {
  const { queueSeconds, leaseSeconds } = store.limits;
  const secondsSince = (time: number): number => (Date.now() - time) / 1000;
  if (!awaitsWorker(run)) return run;
  const dueSince = Math.max(run.updatedAt, run.wakeAt ?? 0);
  const { nudgedAt = 0 } = run;
  const wasNudged = nudgedAt > dueSince;
  const isAnswered = !wasNudged && !run.lease && run.answeredRound !== undefined;
  const patience = Math.min(leaseSeconds * (isAnswered ? nudgeLeasesAfterAnswer : nudgeLeases), queueSeconds);
  if (secondsSince(Math.max(dueSince, nudgedAt)) <= patience) return run;
  return wasNudged && secondsSince(dueSince) > queueSeconds ? abandon(store, run) : nudge(store, run);
}
