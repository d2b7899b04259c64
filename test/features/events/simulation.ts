// Plays many requests and workers at once, one request to the table, the queue or a receiver at a time. A seeded
// choice decides which goes next, which fails, and whose instance dies there. Each instance has a clock of its own.
import { setImmediate as nextTurn } from 'node:timers/promises';

/** One invocation of the function. */
export interface Actor {
  readonly skewMs: number;
  /** The step at which it began. */
  readonly began: number;
  isOver: boolean;
}

interface Waiting {
  readonly actor: Actor;
  /** `effect` is whether the request is carried out, and `reply` what its sender learns. */
  readonly release: (effect: boolean, reply: 'answer' | 'error' | 'none') => void;
}

/** mulberry32. */
function randomFrom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function createSimulation(seed: number) {
  const random = randomFrom(seed);
  const pick = <T>(choices: readonly T[]): T => choices[Math.floor(random() * choices.length)]!;
  const skews = [0, 0, 300, -2000, 45_000, -90_000];
  const state = { now: 1_800_000_000_000, steps: 0, faultRate: 0, kills: 0, current: undefined as Actor | undefined };
  let waiting: Waiting[] = [];
  let onPause = () => {};
  let thrown: unknown;

  /** Runs `begin`, and waits until the actor asks for something else or ends. Only one actor ever runs. */
  async function run(actor: Actor, begin: () => void) {
    state.current = actor;
    const paused = new Promise<void>((resolve) => (onPause = resolve));
    const asksMore = waiting.some((one) => one.actor === actor);
    begin();
    if (!asksMore) await paused;
    await nextTurn();
    if (thrown) throw thrown;
  }

  return {
    state,
    random,
    pick,
    clock: () => state.now + (state.current?.skewMs ?? 0),
    isIdle: () => waiting.length === 0,
    /** Does `work` when the schedule says so. */
    request: <T>(work: () => T | Promise<T>) =>
      new Promise<T>((resolve, reject) => {
        const release: Waiting['release'] = (effect, reply) => {
          const result = effect ? work() : undefined;
          if (reply === 'answer') resolve(result as T);
          if (reply === 'error') reject(new Error('The request or its reply was lost.'));
        };
        if (!state.current!.isOver) waiting.push({ actor: state.current!, release });
        onPause();
      }),
    async start(work: () => Promise<unknown>) {
      const actor = { skewMs: pick(skews), began: state.steps, isOver: false };
      const end = () => {
        actor.isOver = true;
        waiting = waiting.filter((one) => one.actor !== actor);
        onPause();
      };
      await run(actor, () => void work().then(end, (error) => ((thrown = error), end())));
      return actor;
    },
    /** Lets one waiting request go. */
    async step() {
      const next = pick(waiting);
      const { actor, release } = next;
      const isFaulty = random() < state.faultRate;
      const effect = !isFaulty || random() < 0.5;
      const reply = isFaulty ? pick(['error', 'none'] as const) : 'answer';
      waiting = waiting.filter((one) => one !== next && (reply !== 'none' || one.actor !== actor));
      state.steps++;
      state.now += 5;
      if (reply !== 'none') return run(actor, () => release(effect, reply));
      state.kills++;
      state.current = actor;
      actor.isOver = true;
      release(effect, reply);
    },
  };
}
