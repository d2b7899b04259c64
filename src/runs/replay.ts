import { failed, type Failed, type Outcome } from '../core/outcome.js';
import { faults } from '../core/problems.js';
import type { JournalEntry } from './journal.js';
import type { Posed } from './question.js';

/** One pass of a handler over its journal. It knows what has been replayed, and when the round must stop. */
export interface Replay {
  /** Resolves when the round stops before its handler has returned. */
  readonly stopped: Promise<Outcome>;
  readonly posed: readonly Posed[];
  /** Whether the handler has yet to reach something that the journal holds. */
  isBehind(): boolean;
  isOver(): boolean;
  /** How many times this round has now used the name. */
  occurrence(name: string): number;
  /** Whether this round has used just one name, once, and the journal is empty. */
  isAtStart(): boolean;
  take(key: string): JournalEntry | undefined;
  /** Keeps the round open while `work` goes on. */
  hold<T>(work: () => Promise<T>): Promise<T>;
  /** Resolves once the handler may do something new. If it never catches up, the round stops instead. */
  caughtUp(): Promise<void>;
  /** Parks this branch of the handler. The round stops once no other branch is at work. */
  pause(question?: Posed): Promise<never>;
  /** Stops the round now. */
  stop(outcome: Outcome): Promise<never>;
}

/** How long the other branches of a handler get to reach what they recorded. */
const catchUpMs = 2000;

/** A promise that never settles. A handler cannot catch it, as it could an exception. */
export function never(): Promise<never> {
  return new Promise(() => undefined);
}

/** The failure of a handler that does not do what its journal says it did. */
export function mismatch(what: string): Failed {
  const cause = 'The service may have been updated meanwhile, or the handler depends on something outside its steps.';
  return failed(faults.replayMismatch(`The handler did not replay as it first ran: ${what}. ${cause}`));
}

/** Begins a pass over these entries. */
export function createReplay(entries: readonly JournalEntry[]): Replay {
  const ahead = new Map(entries.map((entry) => [entry.key, entry]));
  const uses = new Map<string, number>();
  const posed: Posed[] = [];
  const waiting: (() => void)[] = [];
  let resolveStopped: (outcome: Outcome) => void;
  let [busy, used, paused, over] = [0, 0, false, false];

  function stop(outcome: Outcome): Promise<never> {
    over = true;
    resolveStopped(outcome);
    return never();
  }

  // A turn of the event loop lets the other branches ask their questions in the same round.
  function stopIfIdle(): void {
    if (paused && busy === 0)
      setImmediate(() => void (busy === 0 && stop({ kind: posed.length > 0 ? 'needs-input' : 'deferred' })));
  }

  async function hold<T>(work: () => Promise<T>): Promise<T> {
    busy++;
    try {
      return await work();
    } finally {
      busy--;
      stopIfIdle();
    }
  }

  const catchUp = (resolve: () => void): void => {
    const timer = setTimeout(() => void stop(mismatch('it left out a step or a question')), catchUpMs);
    waiting.push(() => {
      clearTimeout(timer);
      resolve();
    });
  };

  return {
    stopped: new Promise((resolve) => (resolveStopped = resolve)),
    posed,
    hold,
    stop,
    isBehind: () => ahead.size > 0,
    isOver: () => over,
    isAtStart: () => used === 1 && entries.length === 0,
    occurrence(name) {
      const count = (uses.get(name) ?? 0) + 1;
      uses.set(name, count);
      used++;
      return count;
    },
    take(key) {
      const entry = ahead.get(key);
      if (ahead.delete(key) && ahead.size === 0) waiting.splice(0).forEach((resume) => resume());
      return entry;
    },
    caughtUp: () => (ahead.size === 0 ? Promise.resolve() : hold(() => new Promise<void>(catchUp))),
    pause(question) {
      if (question && !over) posed.push(question);
      paused = true;
      stopIfIdle();
      return never();
    },
  };
}
