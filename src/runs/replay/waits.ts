import type { Posed } from '../questions/question.js';
import type { Sleep } from './checkpoints.js';

/** Why a branch of the handler can go no further for now. */
type Wait = 'answer' | 'worker' | 'time' | 'time-in-place';

/** What the branches of a round's handler are waiting for. */
export interface Waits {
  /** Notes that a branch is waiting, until the function that it gives is called or its `key` is withdrawn. */
  wait(wait: Wait, key?: string): () => void;
  readonly isWaitingFor: (wait: Wait) => boolean;
  /** Whether the checkpoint with this key has a branch waiting at it. */
  isWaitingAt(key: string): boolean;
  /** Notes that a branch is waiting for the answer to this question. */
  pose(question: Posed): void;
  /** The questions that this round has asked and found no answer to. */
  posed(): Posed[];
  /** The sleeps that have not ended, by key. */
  readonly sleeps: Map<string, Sleep>;
  /** Notes that the result of any of the `rivals` would make a race withdraw the question with this key. */
  setRivals(key: string, rivals: readonly string[]): void;
  /** Stops waiting for the questions and sleeps among these keys, which have lost a race. */
  withdraw(keys: readonly string[]): void;
}

/** `unended` are the sleeps that earlier rounds began. `onWait` is called whenever a branch begins to wait. */
export function createWaits(unended: readonly Sleep[], onWait: (wait: Wait) => void): Waits {
  const waits = new Map<string | symbol, Wait>();
  const sleeps = new Map(unended.map((sleep) => [sleep.key, sleep]));
  const posed = new Map<string, Posed>();
  const rivals = new Map<string, readonly string[]>();
  const withdrawn = new Set<string>();

  function wait(reason: Wait, key: string | symbol = Symbol()): () => void {
    waits.set(key, reason);
    onWait(reason);
    return () => void waits.delete(key);
  }

  /** An approval in a race says what would beat it, so that a late decision is refused even before the next round. */
  function withRace(question: Posed): Posed {
    const keys = rivals.get(question.key);
    if (!keys || !question.request) return question;
    const closesAt = Math.min(...keys.map((key) => sleeps.get(key)?.wakeAt ?? Infinity));
    const race = { rivals: keys.filter((key) => posed.has(key)), ...(closesAt < Infinity && { closesAt }) };
    return { ...question, race };
  }

  return {
    wait,
    sleeps,
    isWaitingFor: (reason) => [...waits.values()].includes(reason),
    isWaitingAt: (key) => waits.has(key),
    pose(question) {
      if (withdrawn.has(question.key)) return;
      posed.set(question.key, question);
      wait('answer', question.key);
    },
    posed: () => [...posed.values()].map(withRace),
    setRivals: (key, keys) => void rivals.set(key, keys),
    withdraw(keys) {
      for (const key of keys) {
        withdrawn.add(key);
        for (const open of [posed, sleeps, waits]) open.delete(key);
      }
    },
  };
}
