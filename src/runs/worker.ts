import { randomUUID } from 'node:crypto';
import { createCaller } from '../core/caller.js';
import { failed } from '../core/outcome.js';
import type { Delivery } from '../core/ports.js';
import { faults } from '../core/problems.js';
import { authorize } from '../pipeline/authorize.js';
import type { Call } from '../pipeline/call.js';
import { recall } from '../pipeline/chunks.js';
import { describeError, idsOf, reportException } from '../pipeline/observe.js';
import { signalOf, type Occasion } from '../pipeline/runtime.js';
import { takeLease, type Held } from './lease.js';
import { readMessage, wake } from './queue.js';
import { resume, type Timing } from './resume.js';
import { ended, loadRun, openRuns, shelfOf, type RunStore } from './run-store.js';
import { isDue, isLeased, type Run } from './run.js';

/** Whether a message can be acknowledged, or must be delivered again. */
export type Verdict = 'done' | 'again';

/** Has the message come back once a lease has run out. If that fails, it only comes back later. */
async function hold(
  occasion: Occasion,
  delivery: Delivery,
  seconds = occasion.runtime.catalog.limits.leaseSeconds,
): Promise<void> {
  try {
    await (await occasion.runtime.queue(signalOf(occasion))).hold(delivery, Math.ceil(seconds));
  } catch (error) {
    occasion.runtime.telemetry.log('warn', 'message not held', { ...idsOf(occasion), error: describeError(error) });
  }
}

/** Renews the lease three times in its span, and stores news as often as clients poll. Gives a function that stops it. */
function beat(occasion: Occasion, held: Held, delivery: Delivery): () => Promise<void> {
  const beatMs = (held.store.limits.leaseSeconds * 1000) / 3;
  let heldAt = Date.now();
  let beating: Promise<unknown> | undefined = hold(occasion, delivery).finally(() => (beating = undefined));
  const warn = (error: unknown): void => {
    if (!held.lost.aborted)
      occasion.runtime.telemetry.log('warn', 'lease not renewed', { ...idsOf(occasion), error: describeError(error) });
  };
  const tick = (): void => {
    if (beating || held.lost.aborted) return;
    const now = Date.now();
    const work = held.hasNews() || now - held.run().updatedAt >= beatMs ? [held.save().catch(warn)] : [];
    if (now - heldAt >= beatMs) {
      heldAt = now;
      work.push(hold(occasion, delivery));
    }
    beating = Promise.all(work).finally(() => (beating = undefined));
  };
  const timer = setInterval(tick, Math.min(beatMs / 2, Math.max(held.run().pollIntervalMs, 100)));
  return async () => {
    clearInterval(timer);
    await beating;
  };
}

/** No new step starts in the last third of an invocation, so a step that takes less is never cut off. */
function timingOf({ deadline }: Occasion): Timing {
  const left = deadline - Date.now();
  const reason = faults.deadline("The worker's time is up. Another will go on from the last recorded step.");
  return {
    yieldAt: deadline - left / 3,
    cutAt: deadline - Math.min(5000, left / 6),
    whenCut: { kind: 'deferred' },
    reason,
  };
}

async function playHeld(occasion: Occasion, held: Held): Promise<void> {
  const { store } = held;
  const run = held.run();
  if (!run.caller) throw new Error('The task has no caller.');
  const caller = createCaller(await recall(shelfOf(store, run), run.caller));
  const entry = occasion.runtime.catalog.entries.get(run.entry);
  const refusal = entry
    ? authorize(entry.rule, caller)
    : failed(faults.replayMismatch(`The operation ${run.entry} is no longer served.`));
  if (refusal) return held.save((latest) => ended(store, latest, refusal));
  if (!entry) return;
  const call: Call = {
    exchange: { ...occasion, caller },
    entry,
    input: undefined,
    surface: 'worker',
    requestId: run.requestId,
  };
  await resume(call, held, timingOf(occasion));
}

async function workOn(occasion: Occasion, store: RunStore, run: Run, delivery: Delivery): Promise<Verdict> {
  const { messageId } = delivery;
  // The holder's own message must stay in the queue, in case the holder dies. Any other is spare.
  if (isLeased(run)) return run.lease?.messageId === messageId ? 'again' : 'done';
  if (run.stage !== 'worker' || !isDue(run)) return 'done';
  const held = await takeLease(store, run, () => ({ until: Date.now() + store.limits.leaseSeconds * 1000, messageId }));
  if (held) {
    await playHeld(occasion, held).finally(beat(occasion, held, delivery));
    if (!held.run().lease) return wake(store, held.run()).then(() => 'done');
  }
  const latest = await loadRun(store, run.id);
  return !latest || latest.end ? 'done' : 'again';
}

/** Plays one round of the task that a message names. It never rejects. */
export async function work(invocation: Omit<Occasion, 'correlationId'>, delivery: Delivery): Promise<Verdict> {
  let occasion: Occasion = { ...invocation, correlationId: randomUUID() };
  const message = readMessage(delivery.body);
  try {
    if (!message) throw new Error('A queue message names no task. It will go to the dead-letter queue.');
    const store = await openRuns(occasion.runtime, message.owner, signalOf(occasion));
    const run = await loadRun(store, message.id);
    if (!run) return 'done';
    occasion = { ...occasion, correlationId: run.correlationId };
    if ((await workOn(occasion, store, run, delivery)) === 'done') return 'done';
  } catch (error) {
    reportException(occasion, error);
  }
  await hold(occasion, delivery, message ? undefined : 1);
  return 'again';
}
