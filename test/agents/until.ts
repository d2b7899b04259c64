import { setTimeout as sleep } from 'node:timers/promises';

/** Waits until `look` finds something, and gives that. */
export async function until<T>(
  signal: AbortSignal,
  look: () => T | Promise<T>,
): Promise<Exclude<NonNullable<T>, false | ''>> {
  for (;;) {
    const found = await look();
    if (found) return found as Exclude<NonNullable<T>, false | ''>;
    await sleep(500, undefined, { signal });
  }
}
