// `context.race` where nothing is recorded: in a plain call, and inside a step. It withdraws losers as a run's race does.
import type { AsyncLocalStorage } from 'node:async_hooks';

/** Inside a function that was given to a race, the signal that aborts when that function loses. */
let inRace: AsyncLocalStorage<AbortSignal | undefined> | undefined;

/** What tells the call behind each promise that it has lost. */
const losses = new WeakMap<object, AbortController>();

const never = <T>(): Promise<T> => new Promise(() => undefined);

/** Throws unless `context.race` was given a list with something in it. An empty race would never end. */
export function requireEntrants(given: readonly unknown[]): void {
  if (!Array.isArray(given) || given.length === 0) throw new Error('context.race needs an array that is not empty.');
}

/** What awaiting the loser of a race throws. */
export function withdrawal(): Error {
  return new Error('This lost a context.race, and was withdrawn. Promise.race would have kept it open.');
}

/** Lets a race find a call by its promise, or by one that `then`, `catch` or `finally` made of it. */
function withLoss<T>(promise: Promise<T>, loss: AbortController): Promise<T> {
  const then = promise.then.bind(promise);
  losses.set(promise, loss);
  promise.then = (onResult, onError) => withLoss(then(onResult, onError), loss);
  return promise;
}

/** Runs work that goes on even if the function that began it loses its race, such as a step's work or a release. */
export function outsideRaces<T>(work: () => T): T {
  return inRace ? inRace.run(undefined, work) : work();
}

/** Runs one call of the context. `lost` aborts if it loses a race. A function that has lost gets no further than this. */
export function enter<T>(call: (lost: AbortSignal) => Promise<T>): Promise<T> {
  const outer = inRace?.getStore();
  if (outer?.aborted) return never();
  const loss = new AbortController();
  const lost = outer ? AbortSignal.any([outer, loss.signal]) : loss.signal;
  return withLoss(
    outsideRaces(() => call(lost)),
    loss,
  );
}

/** Enters a wait that throws when `lost` aborts. A function that loses is not woken by that, so none of its `catch` runs. */
export function enterWait<T>(wait: (lost: AbortSignal) => Promise<T>): Promise<T> {
  const outer = inRace?.getStore();
  return enter((lost) => wait(lost).finally(() => (outer?.aborted ? never() : undefined)));
}

async function decide(given: readonly unknown[], lost: AbortSignal): Promise<unknown> {
  requireEntrants(given);
  const entrants = given.map((one) => {
    if (typeof one !== 'function') return { result: Promise.resolve(one), loss: losses.get(one as object) };
    inRace ??= new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)();
    const loss = new AbortController();
    return { result: inRace.run(loss.signal, async () => await (one as () => unknown)()), loss };
  });
  const withdrawAllBut = (winner?: object): void => {
    for (const entrant of entrants) if (entrant !== winner) entrant.loss?.abort(lost.reason ?? withdrawal());
  };
  lost.addEventListener('abort', () => withdrawAllBut());
  // Each passes on its own place, whether it gives a result or throws.
  const winner = await Promise.race(
    entrants.map((entrant) =>
      entrant.result.then(
        () => entrant,
        () => entrant,
      ),
    ),
  );
  withdrawAllBut(winner);
  return winner.result;
}

/** Gives the first result. A sleep that loses is dropped, a step is not tried again, and a function begins nothing more. */
export function plainRace(given: readonly unknown[]): Promise<unknown> {
  return enterWait((lost) => decide(given, lost));
}
