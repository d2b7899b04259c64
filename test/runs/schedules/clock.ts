// A clock for a whole process, which jumps to the next timer whenever nothing is left to do. jest's fake timers leave out
// node:timers/promises and AbortSignal.timeout, and cannot stop the timers of one simulated process.
import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { syncBuiltinESMExports } from 'node:module';
import { promiseHooks } from 'node:v8';

/** The simulated process that the running code belongs to. A dead one's timers never fire. */
export const running = new AsyncLocalStorage<{ isDead: boolean }>();

interface Timer {
  at: number;
  fire: () => void;
  isCleared?: boolean;
  readonly unref: () => Timer;
}

const realImmediate = setImmediate;
const start = Date.UTC(2030, 0, 1);
let now = start;
/** The next to fire is last. */
let timers: Timer[] = [];

function insert(timer: Timer) {
  let index = timers.length;
  while (index > 0 && timers[index - 1]!.at <= timer.at) index--;
  timers.splice(index, 0, timer);
}

function schedule(work: () => void, ms: number, repeats = false): Timer {
  const [owner, context] = [running.getStore(), new AsyncResource('timer')];
  const timer: Timer = {
    at: now + ms,
    unref: () => timer,
    fire() {
      if (owner?.isDead) return;
      if (repeats) insert(Object.assign(timer, { at: now + ms }));
      context.runInAsyncScope(work);
    },
  };
  insert(timer);
  return timer;
}

const whole = (ms = 0) => Math.max(1, Math.ceil(ms));
const clear = (timer?: Timer) => void (timer && (timer.isCleared = true));

export function sleep(ms: number, value?: unknown, { signal }: { signal?: AbortSignal } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => (clear(timer), reject(signal!.reason));
    const timer = schedule(() => (signal?.removeEventListener('abort', abort), resolve(value)), whole(ms));
    signal?.addEventListener('abort', abort);
  });
}

Date.now = () => now;
AbortSignal.timeout = (ms) => {
  const controller = new AbortController();
  schedule(() => controller.abort(timedOut), whole(ms));
  return controller.signal;
};
const timedOut = new DOMException('The operation was aborted due to timeout', 'TimeoutError');
Object.assign(globalThis, {
  setTimeout: (work: () => void, ms?: number) => schedule(work, whole(ms)),
  setInterval: (work: () => void, ms?: number) => schedule(work, whole(ms), true),
  setImmediate: (work: () => void) => schedule(work, 0),
  ...{ clearTimeout: clear, clearInterval: clear, clearImmediate: clear },
});
Object.assign(process.getBuiltinModule('node:timers/promises'), {
  setTimeout: sleep,
  setImmediate: () => new Promise<void>((resolve) => schedule(resolve, 0)),
});
syncBuiltinESMExports();

// A round whose process has died never stops watching promises, and would slow every later schedule.
const hookStops: (() => void)[] = [];
const { createHook } = promiseHooks;
promiseHooks.createHook = (callbacks) => {
  const stop = createHook(callbacks) as () => void;
  // Node's own hook, which carries async contexts, is the one that has `after`.
  if (!callbacks.after) hookStops.push(stop);
  return stop;
};

/** Seconds since `play` began. */
export const elapsed = () => (now - start) / 1000;

/** Begins `work` at the start of time, and fires timers until it settles. Throws if it has not within `seconds`. */
export async function play<T>(seconds: number, work: () => Promise<T>): Promise<T> {
  [now, timers] = [start, []];
  for (const stop of hookStops.splice(0)) stop();
  let isSettled = false;
  const result = work().finally(() => (isSettled = true));
  result.catch(() => undefined);
  for (;;) {
    await new Promise((resolve) => realImmediate(resolve));
    if (isSettled) return result;
    while (timers.at(-1)?.isCleared) timers.pop();
    const next = timers.pop();
    if (!next || next.at > start + seconds * 1000) throw new Error(`The schedule had not ended after ${elapsed()} s.`);
    now = next.at;
    next.fire();
  }
}
