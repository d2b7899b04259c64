import type { Delivery } from '../../core/ports.js';
import { describeError, idsOf } from '../../pipeline/observe.js';
import { signalOf, type Invocation } from '../../pipeline/runtime.js';
import { backoff } from '../../time/backoff.js';
import type { LeasedRun } from '../lease.js';
import { logFieldsOf } from '../run.js';

/** Hides a message in the queue for the length of a lease. A failure is only logged: the message then comes back sooner. */
export async function hideMessage(
  invocation: Invocation,
  delivery: Delivery,
  seconds = invocation.runtime.catalog.limits.leaseSeconds,
): Promise<void> {
  try {
    await (await invocation.runtime.queue(signalOf(invocation))).hold(delivery, Math.ceil(seconds));
  } catch (error) {
    invocation.runtime.telemetry.log('warn', 'message not held', { ...idsOf(invocation), error: describeError(error) });
  }
}

/**
 * Hides a message that must come again, for longer with each delivery. The queue makes a dead letter of it after 20, and
 * with a lease of 15 s those take nearly three hours.
 */
export function putMessageBack(invocation: Invocation, delivery: Delivery): Promise<void> {
  const { leaseSeconds } = invocation.runtime.catalog.limits;
  const seconds = backoff({ first: leaseSeconds, factor: 1.5, longest: 900 }, (delivery.receives ?? 1) - 1);
  return hideMessage(invocation, delivery, seconds);
}

/** Does `work` at each interval, and perhaps now, but never twice at once. Gives a function that stops it. */
function repeat(intervalMs: number, work: () => Promise<void>, now = false): () => Promise<void> {
  let working: Promise<void> | undefined;
  const tick = (): void => void (working ??= work().finally(() => (working = undefined)));
  const timer = setInterval(tick, intervalMs);
  if (now) tick();
  return async () => {
    clearInterval(timer);
    await working;
  };
}

/** Renews the lease three times in its span, and stores notices as often as clients poll. Gives a function that stops it. */
export function startHeartbeat(invocation: Invocation, leased: LeasedRun, delivery: Delivery): () => Promise<unknown> {
  const beatMs = (leased.store.limits.leaseSeconds * 1000) / 3;
  async function renew(): Promise<void> {
    try {
      if (leased.hasNotices() || Date.now() - leased.run().updatedAt >= beatMs) await leased.save();
    } catch (error) {
      const fields = { ...idsOf(invocation), ...logFieldsOf(leased.run()), error: describeError(error) };
      if (!leased.lost.aborted) invocation.runtime.telemetry.log('warn', 'lease not renewed', fields);
    }
  }
  // The lease and the message are renewed on separate timers, so that a stalled queue cannot cost the lease.
  const stops = [
    repeat(Math.min(beatMs / 2, Math.max(leased.run().pollIntervalMs, 100)), renew),
    repeat(beatMs, () => hideMessage(invocation, delivery), true),
  ];
  return () => Promise.all(stops.map((stop) => stop()));
}
