import type { Problem } from '../../core/problem.js';
import { faults } from '../../core/problems.js';
import { wait } from '../../time/backoff.js';

/** When a sleep that begins now will end, in epoch milliseconds. A sleep of negative length has ended already. */
export function endOfSleep(seconds: number): number {
  if (!Number.isFinite(seconds))
    throw new Error(`context.sleep was given ${String(seconds)}. Give a number of seconds.`);
  return Date.now() + Math.max(0, Math.ceil(seconds * 1000));
}

/** The problem for a sleep that would end past the deadline of the request or invocation that has to wait it out. */
export function sleepTooLong(wakeAt: number): Problem {
  const seconds = Math.round((wakeAt - Date.now()) / 100) / 10;
  return faults.runLimit(
    `A sleep of ${seconds} s does not fit in the time that is left (limits.requestSeconds). ` +
      'Only a call that runs as a task can sleep longer, in its run function and outside any step.',
  );
}

/** Sleeps within this invocation, as a handler does where no worker can take the work up later. */
export async function sleepInPlace(seconds: number, deadline: number, signal: AbortSignal): Promise<void> {
  const wakeAt = endOfSleep(seconds);
  if (wakeAt >= deadline) throw sleepTooLong(wakeAt);
  await wait(Math.max(0, wakeAt - Date.now()), signal);
}
