import type { AsyncLocalStorage } from 'node:async_hooks';
import type { Logger } from '../../core/context.js';
import { describeError } from '../observe.js';
import { signalOf } from '../runtime.js';

/** How long cleanups may go on past the deadline. A host leaves at least this much time after it. */
export const cleanupGraceMs = 300;

type Cleanup = () => unknown;

/** What a call has registered with `context.onFinish`. */
export interface Cleanups {
  readonly add: (cleanup: Cleanup) => void;
  /** Keeps every cleanup from running until this work has settled, as it may still use what they would release. */
  readonly hold: <T>(work: Promise<T>) => Promise<T>;
  /**
   * Runs the cleanups, last to first. It never rejects, and gives undefined if there are none. Work that holds them gets
   * `cleanupGraceMs` to end. After that this resolves without them, and they run when that work does end.
   */
  readonly run: () => Promise<void> | undefined;
}

let cleaningUp: AsyncLocalStorage<AbortSignal> | undefined;

/**
 * Inside a cleanup, the signal for its storage calls. The call's own signal may have aborted by then: that must stop a
 * handler that is still running, but not the clean-up after it.
 */
export function signalOfCleanup(): AbortSignal | undefined {
  return cleaningUp?.getStore();
}

/** Collects the cleanups of one call. */
export function createCleanups(deadline: number, logger: Logger): Cleanups {
  const waiting: Cleanup[] = [];
  let holds = 0;
  let hasEnded = false;
  let onReleased: ((done: Promise<void>) => void) | undefined;
  async function runAll(cleanups: readonly Cleanup[]): Promise<void> {
    cleaningUp ??= new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)();
    const signal = signalOf({ deadline: Math.max(deadline, Date.now()) + cleanupGraceMs });
    for (const cleanup of cleanups) {
      try {
        await cleaningUp.run(signal, cleanup);
      } catch (error) {
        logger.error('release failed', { error: describeError(error) });
      }
    }
  }
  function runIfFree(): void {
    if (!hasEnded || holds > 0 || waiting.length === 0) return;
    const done = runAll(waiting.splice(0));
    onReleased?.(done);
  }
  function letGo(): void {
    holds--;
    runIfFree();
  }
  return {
    add(cleanup) {
      waiting.unshift(cleanup);
      runIfFree();
    },
    hold(work) {
      holds++;
      void work.then(letGo, letGo);
      return work;
    },
    run() {
      hasEnded = true;
      if (waiting.length === 0) return undefined;
      if (holds === 0) return runAll(waiting.splice(0));
      return new Promise((resolve) => {
        const timer = setTimeout(() => {
          logger.warn('release waits for a handler that is still at work');
          resolve();
        }, cleanupGraceMs);
        onReleased = (done) => {
          clearTimeout(timer);
          resolve(done);
        };
      });
    },
  };
}
