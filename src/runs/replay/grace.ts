import type { Logger } from '../../core/context.js';

/** How long a round can wait for its handler. */
export interface GraceSettings {
  readonly graceSeconds: number;
  /** When the round is cut off, in epoch milliseconds. */
  readonly cutAt: number;
  readonly logger: Logger;
}

/**
 * Bounds a round's wait for something that its handler awaits outside a step. That may never come: a queue's turn, say,
 * which only an answer will free. A wait that has begun is not begun again until it is cancelled.
 */
export interface Grace {
  /** Calls back after `graceSeconds`. */
  begin(onEnd: () => void): void;
  /**
   * Calls back when the round should end without that wait. A handler that `hasMovedOn` since it reached its open
   * questions and sleeps is not held up by them, so it gets half of the round's time instead of `graceSeconds`.
   */
  outwait(onEnd: () => void, handler: { readonly hasMovedOn: boolean }): void;
  cancel(): void;
}

/** Makes the grace of one round. An answer ends it early, as only the next round can give that to the handler. */
export function createGrace(
  { graceSeconds, cutAt, logger }: GraceSettings,
  run: { hasNewAnswers?(): Promise<boolean> },
): Grace {
  const halfway = (): number => (Date.now() + cutAt) / 2;
  let timer: NodeJS.Timeout | undefined;
  let hasMovedOn = false;

  function begin(onEnd: () => void, until = halfway()): void {
    timer ??= setTimeout(onEnd, Math.min(graceSeconds * 1000, until - Date.now()));
  }

  async function endOrGoOn(onEnd: () => void, until: number): Promise<void> {
    const mine = timer;
    // A failure to read the run has ended the round already.
    const isAnswered = await run.hasNewAnswers?.().catch(() => true);
    if (timer !== mine) return;
    timer = undefined;
    if (!isAnswered && hasMovedOn && Date.now() < until) begin(() => void endOrGoOn(onEnd, until), until);
    else {
      if (!isAnswered) logger.warn('round ended while its handler waited outside a step');
      onEnd();
    }
  }

  return {
    begin,
    outwait(onEnd, handler) {
      ({ hasMovedOn } = handler);
      const until = halfway();
      begin(() => void endOrGoOn(onEnd, until), until);
    },
    cancel() {
      clearTimeout(timer);
      timer = undefined;
    },
  };
}
