/** All of a handler's code that runs without a turn of the event loop in between. Within it, the order is fixed. */
export interface Tick {
  /** Grows with each tick of a round. */
  readonly serial: number;
  /** Set if it began with the handler's start or with a result, and not with the end of a wait outside a step. */
  readonly isResult: boolean;
  /** The earlier ticks without which it could not have happened. */
  readonly causes: Set<Tick>;
  /** The promises that its code has settled. One that a branch made itself, as a lock does, hands that branch its turn. */
  readonly settled: { readonly madeIn: Tick; isHandOver(): boolean }[];
}

/** A point in a tick: how many promises it had settled. */
export interface Point {
  readonly tick: Tick;
  readonly settled: number;
}

/** A tick and its causes, as far back as another tick. */
function lineageOf(later: Tick, { serial }: Tick): Tick[] {
  const ticks = new Set([later]);
  for (const tick of ticks) if (tick.serial > serial) for (const cause of tick.causes) ticks.add(cause);
  return [...ticks].filter((tick) => tick.serial >= serial);
}

/** Whether one tick led to another, or that needed a result which came after it, as results keep their order. */
const follows = (later: Tick, earlier: Tick): boolean =>
  lineageOf(later, earlier).some((tick) => tick === earlier || tick.isResult);

/** Whether `later` comes after that point in every replay, however long the waits outside steps take. */
export function alwaysFollows(later: Tick, { tick: earlier, settled }: Point): boolean {
  if (later === earlier || (later.isResult && earlier.isResult)) return true;
  if (!follows(later, earlier)) return false;
  if (earlier.isResult) return true;
  // A lock puts branches in order, but in the order in which they came to it.
  const lineage = lineageOf(later, earlier);
  const hasResult = lineage.some(({ isResult }) => isResult);
  if (!hasResult && earlier.settled.slice(settled).some((one) => one.isHandOver())) return false;
  const cameByTiming = (tick: Tick): boolean => !tick.isResult && !follows(tick, earlier) && !follows(earlier, tick);
  return !lineage.some(
    (tick) => tick.settled.some((one) => cameByTiming(one.madeIn) && one.isHandOver()) && follows(tick, earlier),
  );
}

/** Calls back when every promise callback has run, before any timer or I/O can. */
export function atEndOfTick(callback: () => void): void {
  queueMicrotask(() => process.nextTick(callback));
}
