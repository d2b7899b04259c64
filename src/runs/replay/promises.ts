// A round must not end while its handler waits for something outside a step, such as a timer or a socket. The handler
// does not say so, but its promises do, and V8 reports each of them (https://nodejs.org/api/v8.html#promise-hooks).
//
// The promise of an async function, of `then` or of `Promise.all` only passes on what another gives. So the handler waits
// outside a step if it waits on a promise of any other origin that is not one of the round's own.
import { promiseHooks } from 'node:v8';
import type { Branches } from './branches.js';
import { atEndOfTick, type Tick } from './ticks.js';

/** A promise that the handler has made between its steps. */
interface Made {
  /** The promise that it waits on, if `await` or `then` made it. */
  readonly parent?: Promise<unknown>;
  /** The promise of the `Promise.all`, or the like, that it reports to. */
  readonly joins?: Made;
  /** The tick that made it, and those that have brought it nearer to settling. */
  readonly ticks: Tick[];
  /** How many results the handler had been given. */
  readonly after: number;
  /** Where it was made. The stack is only put into words if the round has to know. */
  site?: Error;
}

/** Watches the promises of one round's handler. */
export interface Promises {
  /** The tick that is running now. */
  tick(): Tick;
  /** Begins the tick of the handler's start, or of a result. It resolves at the tick's end. */
  beginResultTick(): Promise<void>;
  /** Marks a promise as one that the round itself will settle. */
  own<T>(promise: Promise<T>): Promise<T>;
  parentOf(promise: unknown): unknown;
  /** For each wait outside a step that has not ended: how many results the handler had been given when it began. */
  outsideWaits(): number[];
  /** Resolves once the handler waits for nothing outside a step, or has not stirred for a minute. */
  atRest(): Promise<void>;
  stop(): void;
}

/** A wait that lasts this long after its round has ended is taken for one that never ends, such as for a queue's turn. */
const stillMs = 60_000;

function siteOfCaller(): Error {
  const { stackTraceLimit } = Error;
  // Five frames: this function, the promise hook, Node's dispatch of hooks, the built-in, and its caller.
  Error.stackTraceLimit = 5;
  const site = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return site;
}

const framesOf = ({ stack = '' }: Error): string[] =>
  stack
    .split('\n')
    .slice(3)
    .filter((frame) => !/node:internal\/(promise_hooks|process)/.test(frame));

/** Whether Node made it. What Node waits on for its own purposes, such as the end of a stream, holds up no handler. */
const isNodes = (site: Error): boolean =>
  /[( ]node:/.test(framesOf(site).find((frame) => !frame.includes('(<anonymous>)')) ?? '');

const isSource = (site: Error): boolean => /new Promise|withResolvers/.test(framesOf(site)[0] ?? '') || isNodes(site);

/** Begins to watch. `given` counts the handler's results, and `onTickEnd` is called whenever its code has run. */
export function watchPromises(branches: Branches, given: () => number, onTickEnd: () => void): Promises {
  const made = new WeakMap<object, Made>();
  const waiting = new Set<Made>();
  let latest: Made | undefined;
  let current: Tick | undefined;
  let serial = 0;
  let onStir: (() => void) | undefined;

  function begin(isResult: boolean): Tick {
    const tick = (current = { serial: serial++, isResult, causes: new Set(), settled: [] });
    atEndOfTick(() => {
      if (current === tick) current = undefined;
      onTickEnd();
      onStir?.();
    });
    return tick;
  }
  const tick = (): Tick => current ?? begin(false);

  const stop = promiseHooks.createHook({
    init(promise, parent: Promise<unknown> | undefined) {
      if (!branches.isBetweenSteps() || branches.entrant()?.isCall) return;
      if (!current) latest = undefined;
      const one = { parent, joins: parent && latest, ticks: [tick()], after: given(), site: siteOfCaller() };
      made.set(promise, one);
      if (parent) waiting.add(one);
      else latest = one;
    },
    before(promise) {
      const one = made.get(promise);
      if (!one?.parent) return;
      waiting.delete(one);
      const now = tick();
      for (const cause of [...one.ticks, ...(made.get(one.parent)?.ticks ?? [])]) now.causes.add(cause);
      one.joins?.ticks.push(now);
      latest = undefined;
    },
    settled(promise) {
      const one = made.get(promise);
      if (!one) return;
      waiting.delete(one);
      const {
        parent,
        site,
        ticks: [madeIn],
      } = one;
      if (!parent && site && madeIn && madeIn !== current)
        current?.settled.push({ madeIn, isHandOver: () => isSource(site) && !isNodes(site) });
      const now = tick();
      for (const cause of one.ticks) now.causes.add(cause);
      one.ticks.push(now);
    },
  }) as () => void;

  function isOutside({ parent, site }: Made): boolean {
    const awaited = parent && made.get(parent);
    return (!awaited || (awaited.site !== undefined && isSource(awaited.site))) && !(site && isNodes(site));
  }

  const outsideWaits = (): number[] => [...waiting].filter(isOutside).map(({ after }) => after);

  function atRest(): Promise<void> {
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      onStir = () => {
        clearTimeout(timer);
        if (outsideWaits().length === 0) resolve();
        else timer = setTimeout(resolve, stillMs).unref();
      };
      if (!current) onStir();
    });
  }

  return {
    tick,
    stop,
    outsideWaits,
    atRest,
    beginResultTick() {
      begin(true);
      return new Promise(atEndOfTick);
    },
    own(promise) {
      made.set(promise, { ticks: [], after: given() });
      return promise;
    },
    parentOf: (promise) => made.get(promise as object)?.parent,
  };
}
