import { setTimeout as sleep } from 'node:timers/promises';
import { failed, type Failed } from '../../core/outcome.js';
import { faults } from '../../core/problems.js';
import type { Call } from '../../pipeline/call.js';
import { describeError } from '../../pipeline/observe.js';
import { audit, auditAhead, isReadOnly } from '../../pipeline/trail.js';
import { readKept } from '../../storage/chunks.js';
import { withTimeLimit } from '../../time/time-limit.js';
import { takeLease } from '../lease.js';
import { queueNewTask } from '../queue.js';
import type { CallWithRun } from '../result.js';
import { chunkGroupOf, findRun, type RunStore } from '../run-store.js';
import { isDue, logFieldsOf, type Run } from '../run.js';
import { resume } from './resume.js';

/** How long after the end of a wait its last read may still come back. */
const lastReadMs = 1000;

/** Whether the run waits for a page or for another request, so that nothing its client could send would help. */
function waitsForOthers(run: Run): boolean {
  // A client must first be given a question's link.
  const isLeftToPages = run.questions.every(({ opened, linked }) => opened && !linked);
  return !run.end && run.stage === 'request' && !isDue(run) && isLeftToPages;
}

/** Reads a run again and again, at growing intervals, until it is no longer busy or the time has come. */
export async function waitWhile(
  store: RunStore,
  read: Run,
  until: number,
  isBusy: (run: Run) => boolean,
): Promise<Run | undefined> {
  const began = Date.now();
  let run: Run | undefined = read;
  try {
    for (let pause = 100; run && isBusy(run) && Date.now() + pause < until; pause = Math.min(pause * 1.5, 1000)) {
      await sleep(pause);
      // A slow read must not use up the time that the request needs for its answer.
      const last: Run = run;
      run = await withTimeLimit(Math.max(until, Date.now()) + lastReadMs, findRun(store, read.id), () => last);
    }
    return run;
  } finally {
    // The alarm on latency leaves out the requests that were held on purpose.
    const waited = Date.now() - began;
    if (waited >= 1000) store.runtime.telemetry.measure({ 'mcp.calls.wait_ms': waited });
  }
}

/** Waits, until the time given, while a run waits for a page or for another request's round. */
export function awaitRun(store: RunStore, read: Run, until: number): Promise<Run | undefined> {
  return waitWhile(store, read, until, waitsForOthers);
}

/** Waits, until the time given, for a task to end or to ask. The task is under way, so a failed read only ends the wait. */
export async function awaitWorker(store: RunStore, read: Run, until: number): Promise<Run> {
  const isWorking = (run: Run): boolean => run.stage === 'worker' && !run.end && run.questions.length === 0;
  const latest = await waitWhile(store, read, until, isWorking).catch((error: unknown) => {
    store.runtime.telemetry.log('warn', 'task not read', { ...logFieldsOf(read), error: describeError(error) });
    return undefined;
  });
  return latest ?? read;
}

/** Gives a later round's records the run's id, and writes the first of them if the round may change something. */
async function auditRound(call: Call, { id }: Run): Promise<Failed | undefined> {
  const { invocation, entry } = call;
  audit(invocation, { id, call });
  const refusal = isReadOnly(entry) ? undefined : await auditAhead(invocation, {}).then(() => undefined, failed);
  if (refusal) audit(invocation, { outcome: refusal });
  return refusal;
}

/** Plays a run's next round in this request. Undefined if it is not due, or another request got there first. */
export async function playIfDue(sent: Call, store: RunStore, run: Run): Promise<CallWithRun | undefined> {
  if (run.stage !== 'request' || !isDue(run)) return undefined;
  const { deadline, attempt } = sent.invocation;
  // A 2025 poll carries no input, and a record names parts of the one that runs.
  const namesInput = attempt !== undefined && store.runtime.catalog.entries.get(run.entry)?.definition.audit;
  const call = namesInput ? { ...sent, input: await readKept(chunkGroupOf(store, run), run.input) } : sent;
  // Before the lease is taken, so that a trail which cannot be written leaves the run as it is, for another try.
  const refusal = await auditRound(call, run);
  if (refusal) return { outcome: refusal, durationMs: 0, run };
  const leased = await takeLease(store, run, () => ({ until: deadline }));
  if (!leased) {
    audit(call.invocation, { verdict: 'repeated' });
    return undefined;
  }
  const reason = faults.deadline('The call did not finish in time (limits.requestSeconds). Its outcome is unknown.');
  const cutAt = deadline - Math.min(1000, (deadline - Date.now()) / 5);
  const performed = await resume(call, leased, { yieldAt: Infinity, cutAt, whenCut: failed(reason), reason });
  if (leased.lost.aborted) return undefined;
  await queueNewTask(store, leased.run());
  return { ...performed, run: leased.run() };
}
