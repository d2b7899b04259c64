import { objectOf } from '../core/json.js';
import { failed } from '../core/outcome.js';
import { faults } from '../core/problems.js';
import { count } from '../pipeline/observe.js';
import { cancelRun, changeRun, ended, saveRun, type RunStore } from './run-store.js';
import { isDue, isRunId, type Run } from './run.js';

/** The run that a queue message names, or undefined if the message is not one of ours. */
export function readMessage(body: string): { owner: string; id: string } | undefined {
  try {
    const { owner, run } = objectOf(JSON.parse(body));
    return typeof owner === 'string' && /^[0-9a-f]{32}$/.test(owner) && typeof run === 'string' && isRunId(run)
      ? { owner, id: run }
      : undefined;
  } catch {
    return undefined;
  }
}

const awaitsWorker = (run: Run): boolean => run.stage === 'worker' && isDue(run);

/** Calls a worker to a run that is waiting for one. A message too many does no harm. */
export async function wake({ runtime, signal }: RunStore, run: Run): Promise<void> {
  if (awaitsWorker(run)) await (await runtime.queue(signal)).send(JSON.stringify({ owner: run.owner, run: run.id }));
}

/** Queues a new task. If that fails its caller is told so, and the task must not run after all. */
export async function launch(store: RunStore, run: Run): Promise<void> {
  try {
    await wake(store, run);
  } catch (error) {
    await cancelRun(store, run.id);
    throw error;
  }
}

/** Looks after a task that no worker has taken, as its message may be lost: calls one again, and in the end fails it. */
export async function tend(store: RunStore, run: Run): Promise<Run> {
  const { queueSeconds, leaseSeconds } = store.limits;
  const idle = (read: Run, since: number, seconds: number): boolean =>
    awaitsWorker(read) && Date.now() - since > seconds * 1000;
  if (idle(run, run.updatedAt, queueSeconds)) {
    const outcome = failed(faults.internal(`No worker took the task within ${queueSeconds} s (limits.queueSeconds).`));
    store.runtime.telemetry.log('error', 'task not taken', {
      operation: run.entry,
      run_id: run.id,
      correlation_id: run.correlationId,
    });
    count(store, 'mcp.internal.errors.count');
    return (
      (await changeRun(store, run, async (read) =>
        idle(read, read.updatedAt, queueSeconds) ? ended(store, read, outcome) : undefined,
      )) ?? run
    );
  }
  if (!idle(run, Math.max(run.updatedAt, run.nudgedAt ?? 0), leaseSeconds * 20)) return run;
  await wake(store, run);
  return (await saveRun(store, run, { ...run, nudgedAt: Date.now() }, run.updatedAt)) ?? run;
}
