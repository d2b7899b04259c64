import type { Problem } from '../../core/problem.js';
import { faults } from '../../core/problems.js';
import { endOfSleep, sleepTooLong } from '../../pipeline/context/sleep.js';
import { replayRecord } from '../../pipeline/context/step-result.js';
import type { Sleep, SleepAt } from './checkpoints.js';
import type { JournalEntry } from './journal.js';
import type { Recorder, Replay } from './replay.js';

/** How long a round can wait. Times are epoch milliseconds. */
export interface SleepBounds {
  /** When this round is cut off. */
  readonly cutAt: number;
  /** For a worker's round: when its task expires. Only a worker can leave a sleep to a later round. */
  readonly expiresAt?: number;
}

/** SQS delays by whole seconds, so a worker waits out a shorter sleep itself. */
const shortestDelaySeconds = 1;

/** The journal's entries for those of the sleeps that have ended by now, in the order of their ends. */
export function endedSleeps(sleeps: Iterable<Sleep>): JournalEntry[] {
  const ended = [...sleeps].filter(({ wakeAt }) => wakeAt <= Date.now()).sort((a, b) => a.wakeAt - b.wakeAt);
  return ended.map(({ key, origin }) => ({ key, origin, sleep: {} }));
}

function outlastsTask(): Problem {
  return faults.runLimit('The sleep would end after the task has expired (task.retentionSeconds).');
}

/** Makes the function behind `context.sleep` and the pauses between a step's tries. */
export function createSleepAt(replay: Replay, recorder: Recorder, { cutAt, expiresAt }: SleepBounds): SleepAt {
  const waiting = new Map<string, { sleep: Sleep; endWait: () => void }>();
  const timers = new Set<NodeJS.Timeout>();
  void replay.stopped.then(() => timers.forEach(clearTimeout));

  function wakeAll(): void {
    for (const key of waiting.keys()) if (!replay.sleeps.has(key)) waiting.delete(key);
    for (const entry of endedSleeps([...waiting.values()].map(({ sleep }) => sleep))) {
      replay.sleeps.delete(entry.key);
      replay.record(entry);
      waiting.get(entry.key)?.endWait();
      waiting.delete(entry.key);
    }
  }

  // An answer that came in time must win its race with a sleep. The next round has both, in the order of their coming.
  async function wakeUnlessAnswered(): Promise<void> {
    if (replay.posed().length > 0 && (await recorder.hasNewAnswers?.())) {
      for (const { endWait } of waiting.values()) endWait();
      waiting.clear();
      replay.wait('answer');
    } else wakeAll();
  }

  function setTimer(sleep: Sleep): void {
    const timer = setTimeout(
      () => {
        timers.delete(timer);
        if (!waiting.has(sleep.key) || !replay.sleeps.has(sleep.key)) return;
        // A timer can fire a millisecond before the clock shows its time.
        if (sleep.wakeAt > Date.now()) setTimer(sleep);
        else replay.whenCaughtUp(wakeUnlessAnswered);
      },
      Math.max(0, sleep.wakeAt - Date.now()),
    );
    timers.add(timer);
  }

  function begin(sleep: Sleep, isShort: boolean): void {
    const { key, origin, wakeAt } = sleep;
    if (wakeAt >= (expiresAt ?? cutAt)) {
      const problem = expiresAt === undefined ? sleepTooLong(wakeAt) : outlastsTask();
      replay.sleeps.delete(key);
      // The failure is recorded, as a later round would find another time on the clock.
      replay.record({ key, origin, sleep: { problem: problem.record, thrown: true } });
      return;
    }
    replay.sleeps.set(key, sleep);
    waiting.set(key, {
      sleep,
      endWait: replay.wait(expiresAt === undefined || isShort ? 'time-in-place' : 'time', key),
    });
    // Another branch may keep the round open until then.
    if (wakeAt < cutAt) setTimer(sleep);
  }

  return (checkpoint, seconds) => {
    const { key } = checkpoint;
    const wakeAt = replay.sleeps.get(key)?.wakeAt ?? endOfSleep(seconds);
    const isShort = seconds < shortestDelaySeconds;
    if (!replay.has(key)) replay.whenCaughtUp(() => begin({ ...checkpoint, wakeAt }, isShort));
    return replay.resultOf(checkpoint, ({ sleep = {} }) => replayRecord(sleep));
  };
}
