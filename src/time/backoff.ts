import { setTimeout as sleep } from 'node:timers/promises';

/** How the pauses between tries grow. Each pause is in the unit of `first` and `longest`. */
export interface Backoff {
  readonly first: number;
  readonly longest?: number;
  /** 2 by default. */
  readonly factor?: number;
  /** A pause is multiplied by a random number in this range, so that callers who failed together do not return together. */
  readonly jitter?: readonly [least: number, most: number];
}

/** The pause that follows `earlier` pauses in a row. */
export function backoff({ first, longest = Infinity, factor = 2, jitter }: Backoff, earlier: number): number {
  const pause = Math.min(first * factor ** earlier, longest);
  return jitter ? pause * (jitter[0] + Math.random() * (jitter[1] - jitter[0])) : pause;
}

/** Waits. If the signal aborts, this throws the signal's own reason, where Node's timer throws an `AbortError`. */
export function wait(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}
