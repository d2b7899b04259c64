import { failed, type Failed, type Outcome } from '../../core/outcome.js';
import { faults } from '../../core/problems.js';
import type { Posed } from '../questions/question.js';
import { hasLost } from './branches.js';
import { describeKey, isSleep, type Sleep } from './checkpoints.js';
import type { JournalEntry } from './journal.js';
import { createGrace, type GraceSettings } from './grace.js';
import { createResultsInOrder, type ResultsInOrder } from './results-in-order.js';

/** What the earlier rounds of a run have left for this one. */
export interface History {
  readonly entries: readonly JournalEntry[];
  readonly begun?: readonly string[];
  readonly sleeps: readonly Sleep[];
}

/** What a round leaves unfinished at some moment. */
export interface Unfinished {
  readonly begun: readonly string[];
  readonly sleeps: readonly Sleep[];
}

/** Where a round records what it does. */
export interface Recorder {
  /** Resolves once the entry is safe. Entries are stored in the order of the calls. */
  record(entry: JournalEntry, unfinished: () => Unfinished): Promise<void>;
  /** False if a new step should be left to the next round. */
  mayStart(): Promise<boolean>;
  /** Shows the client questions while the round goes on. Without it they are shown when the round ends. */
  show?(posed: readonly Posed[]): Promise<void>;
  /** Closes those of these questions that have been shown. */
  withdraw?(keys: readonly string[]): Promise<void>;
  /** Whether an answer has come since the round began. Only the next round can give it to the handler. */
  hasNewAnswers?(): Promise<boolean>;
}

/** Why a branch of the handler can go no further for now. */
type Wait = 'answer' | 'worker' | 'time' | 'time-in-place';

/** One pass of a handler over its journal. It knows when new work may begin, and when the round must stop. */
export interface Replay extends Pick<
  ResultsInOrder,
  'branches' | 'promises' | 'start' | 'reach' | 'resultOf' | 'has' | 'isBehind'
> {
  /** Resolves when the round stops before its handler has returned. */
  readonly stopped: Promise<Outcome>;
  /** The questions that this round has asked and found no answer to. */
  posed(): Posed[];
  /** Notes that a branch is waiting for the answer to this question. */
  pose(question: Posed): void;
  /** Notes that the result of any of the `rivals` would make a race withdraw the question with this key. */
  setRivals(key: string, rivals: readonly string[]): void;
  /** Stops waiting for the questions and sleeps among these keys, which have lost a race. */
  withdraw(keys: readonly string[]): void;
  /** The sleeps that have not ended, by key. */
  readonly sleeps: Map<string, Sleep>;
  isAtStart(): boolean;
  isOver(): boolean;
  /** Whether the round is over, or its handler has returned. */
  hasEnded(): boolean;
  /** Whether a step is at work. */
  isBusy(): boolean;
  isWaitingFor(wait: Wait): boolean;
  unfinished(): Unfinished;
  /** The recorded checkpoint that other branches are waiting for the handler to reach, if there is one. */
  stuckAt(): string | undefined;
  /** Stores a new entry, and gives it to the handler in its turn. A failure to store it stops the round. */
  record(entry: JournalEntry): void;
  /** Does something new, once the handler has had all of its earlier results, unless its branch has lost a race by then. The round stays open meanwhile. */
  whenCaughtUp(work: () => unknown): void;
  /** Notes that a branch is waiting, until the function that it gives is called or its `key` is withdrawn. */
  wait(wait: Wait, key?: string): () => void;
  /** The handler has returned. Gives a recorded checkpoint that it never reached, if there is one. */
  finish(options: { awaitsSteps: boolean }): Promise<string | undefined>;
  /** Stops the round now. The promise never settles: a handler cannot catch that, as it could an exception. */
  stop(outcome: Outcome): Promise<never>;
}

/** The failure of a handler that does not do what its journal says it did. */
export function mismatch(what: string): Failed {
  const cause = 'The service may have been updated meanwhile, or the handler depends on something outside its steps.';
  return failed(faults.replayMismatch(`The handler did not replay as it first ran: ${what}. ${cause}`));
}

/** The failure of a handler whose results a replay could give to the wrong branch. */
function ambiguity(key: string): Failed {
  const remedy = isSleep(key) ? 'Put' : 'Name them apart, as in step(`balance ${id}`, …), or put';
  const detail = `Parallel branches share ${describeKey(key)}, and what they wait for outside a step decides their order, so a replay could swap them.`;
  return failed(faults.replayMismatch(`${detail} ${remedy} those waits in steps.`));
}

/** Most rounds end sooner than this after a question, and show it without a write of its own. */
const showAfterMs = 500;

/** Begins a pass over a run's history. */
export function createReplay(
  { entries, begun, sleeps: earlier }: History,
  recorder: Recorder,
  settings: GraceSettings & { readonly mayReplay: boolean },
): Replay {
  const waits = new Map<string | symbol, Wait>();
  const heldBack: (() => void)[] = [];
  const posed = new Map<string, Posed>();
  const rivals = new Map<string, readonly string[]>();
  const withdrawn = new Set<string>();
  let showing: NodeJS.Timeout | undefined;
  let resolveStopped: (outcome: Outcome) => void;
  let onFinished: (() => void) | undefined;
  let [busy, over, isCaughtUp] = [0, false, entries.length === 0];

  const results = createResultsInOrder(entries, begun, {
    mayReplay: settings.mayReplay,
    isOver: () => over,
    onMismatch: (what) => void stop(mismatch(what)),
    onAmbiguity: (key) => void stop(ambiguity(key)),
    onPause: () => branches.runApart(goOn),
  });
  const { branches, promises } = results;
  const grace = createGrace(settings, recorder);
  const sleeps = new Map(earlier.filter(({ key }) => !results.has(key)).map((sleep) => [sleep.key, sleep]));
  const unfinished = (): Unfinished => ({ begun: [...results.open.keys()], sleeps: [...sleeps.values()] });
  const isWaitingFor = (wait: Wait): boolean => [...waits.values()].includes(wait);

  function stop(outcome: Outcome): Promise<never> {
    over = true;
    clearTimeout(showing);
    grace.cancel();
    resolveStopped(outcome);
    return promises.own(new Promise<never>(() => undefined));
  }

  function catchUp(): void {
    isCaughtUp = true;
    for (const work of heldBack.splice(0)) work();
    stopIfIdle();
  }

  function goOn(): void {
    onFinished?.();
    if (isCaughtUp) stopIfIdle();
    else if (over || results.isBehind()) return;
    // If the slower branch turns out to share a name with the faster, the round fails before either does anything new.
    else if (results.mayBeMisplaced()) grace.begin(catchUp);
    else catchUp();
  }

  function isIdle(): boolean {
    if (over || busy > 0 || onFinished || !isCaughtUp || results.isGiving()) return false;
    return isWaitingFor('answer') || isWaitingFor('worker') || (isWaitingFor('time') && !isWaitingFor('time-in-place'));
  }

  function stopUnlessAtWork(): void {
    if (!isIdle()) return;
    const stopNow = (): void => void stop({ kind: isWaitingFor('answer') ? 'needs-input' : 'deferred' });
    const outside = isWaitingFor('worker') ? [] : promises.outsideWaits();
    if (outside.length === 0) return stopNow();
    const lastWait = Math.max(...[...waits.keys()].map((key) => results.open.get(key as string)?.origin.after ?? -1));
    grace.outwait(stopNow, { hasMovedOn: outside.some((after) => after > lastWait) });
  }

  function stopIfIdle(): void {
    if (!isCaughtUp) return;
    // A turn of the event loop lets the other branches ask their questions in the same round.
    if (isIdle()) setImmediate(stopUnlessAtWork);
    else grace.cancel();
  }

  function wait(reason: Wait, key: string | symbol = Symbol()): () => void {
    waits.set(key, reason);
    stopIfIdle();
    return () => void waits.delete(key);
  }

  /** The open questions. One in a race says what would beat it, so that a late decision is refused before the next round. */
  function posedNow(): Posed[] {
    return [...posed.values()].map((question) => {
      const keys = rivals.get(question.key);
      if (!keys || !question.request) return question;
      const closesAt = Math.min(...keys.map((key) => sleeps.get(key)?.wakeAt ?? Infinity));
      const race = { rivals: keys.filter((key) => posed.has(key)), ...(closesAt < Infinity && { closesAt }) };
      return { ...question, race };
    });
  }

  function showPosed(): void {
    showing = undefined;
    void recorder.show?.(posedNow()).catch((error: unknown) => stop(failed(error)));
  }

  async function keepOpen(work: () => unknown): Promise<void> {
    busy++;
    grace.cancel();
    try {
      await work();
    } catch (error) {
      void stop(failed(error));
    }
    busy--;
    onFinished?.();
    stopIfIdle();
  }

  function whenCaughtUp(work: () => unknown): void {
    const entrant = branches.entrant();
    const begin = (): void => {
      if (!over && !onFinished && !hasLost(entrant)) void branches.runApart(() => keepOpen(work));
    };
    if (isCaughtUp) begin();
    else heldBack.push(begin);
  }

  return {
    ...results,
    stopped: new Promise((resolve) => (resolveStopped = resolve)),
    posed: posedNow,
    pose(question) {
      if (withdrawn.has(question.key)) return;
      posed.set(question.key, question);
      showing ??= setTimeout(showPosed, showAfterMs);
      wait('answer', question.key);
    },
    setRivals: (key, keys) => void rivals.set(key, keys),
    withdraw(keys) {
      for (const key of keys) {
        withdrawn.add(key);
        for (const open of [posed, sleeps, waits]) open.delete(key);
      }
      branches.runApart(() => whenCaughtUp(() => recorder.withdraw?.(keys)));
    },
    wait,
    sleeps,
    unfinished,
    whenCaughtUp,
    stop,
    isOver: () => over,
    hasEnded: () => over || onFinished !== undefined,
    isBusy: () => busy > 0,
    isWaitingFor,
    stuckAt: () => (results.open.size > 0 ? results.awaitedKey() : undefined),
    record(entry) {
      if (over) return;
      const saved = recorder.record(entry, unfinished).catch((error: unknown) => stop(failed(error)));
      results.add(entry, saved);
    },
    async finish({ awaitsSteps }) {
      // The loser of a race may still have results to get, and further recorded steps to reach.
      await new Promise<void>((resolve) => {
        const mustWait = (): boolean => (results.isBehind() && results.isGiving()) || (awaitsSteps && busy > 0);
        onFinished = () => {
          if (!mustWait()) resolve();
        };
        onFinished();
      });
      return results.awaitedKey();
    },
  };
}
