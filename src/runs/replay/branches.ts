import { AsyncLocalStorage } from 'node:async_hooks';

/** One call of `ask`, `sleep` or `step`, or one function given to `context.race`: what a race can withdraw as a whole. */
export interface Entrant {
  /** The function of a race that it was called from. */
  readonly outer?: Entrant;
  /** The keys of the checkpoints that it has reached, with those of the entrants inside it. */
  readonly keys: string[];
  /** Set unless it is a function of the handler's, so that only Gatehouse's code runs in it. */
  readonly isCall?: true;
  hasLost?: boolean;
}

/** What is known about the branch of a handler that is running now. Async calls inherit it from their caller. */
interface Branch {
  /** Stands for one round, as a handler may call into another app in the same process. */
  readonly round: symbol;
  readonly inHandler?: boolean;
  /** The step whose work this code was called from. */
  readonly step?: { isAtWork: boolean; readonly key?: string; readonly counts: Map<string, number> };
  readonly entrant?: Entrant;
}

const branches = new AsyncLocalStorage<Branch>();

/** Follows the parallel branches of one round's handler. */
export interface Branches {
  /** Whether this code was called from the handler, and not from middleware or a release. */
  isInHandler(): boolean;
  /** Whether this is the handler's own code, and nothing that a step has started. */
  isBetweenSteps(): boolean;
  runInHandler<T>(work: () => T): T;
  /** Runs the round's own work, which is no part of the handler that caused it. */
  runApart<T>(work: () => T): T;
  /** Whether this code was called from inside a step, whose body is not replayed. */
  isInStep(): boolean;
  /** `key` is the same for every try of one step. */
  runInStep(work: () => unknown, key?: string): Promise<unknown>;
  /** Names this step's next occurrence of `what`. A repeat gives the same names, in any order. Undefined outside a step. */
  nextPlaceInStep(what: string): string | undefined;
  /** Whether the work of any step has begun in this round. */
  beganStep(): boolean;
  /** Resolves once no step is at work. */
  stepsEnded(): Promise<unknown>;
  entrant(): Entrant | undefined;
  runAs<T>(entrant: Entrant, work: () => T): T;
}

/** Whether an entrant, or one that it is part of, has lost its race. */
export function hasLost(entrant: Entrant | undefined): boolean {
  return entrant !== undefined && (entrant.hasLost === true || hasLost(entrant.outer));
}

/** Begins to follow a round's branches. */
export function createBranches(): Branches {
  const round = Symbol();
  const current = (): Branch | undefined => (branches.getStore()?.round === round ? branches.getStore() : undefined);
  const atWork = new Set<Promise<unknown>>();
  let beganStep = false;
  return {
    isInHandler: () => current()?.inHandler === true,
    isBetweenSteps: () => current()?.inHandler === true && !current()?.step,
    runInHandler: (work) => branches.run({ ...current(), round, inHandler: true }, work),
    runApart: (work) => branches.run({ round }, work),
    isInStep: () => current()?.step?.isAtWork === true,
    nextPlaceInStep(what) {
      const step = current()?.step;
      if (!step?.isAtWork || step.key === undefined) return undefined;
      const occurrence = (step.counts.get(what) ?? 0) + 1;
      step.counts.set(what, occurrence);
      return `in#${occurrence}#${step.key}`;
    },
    async runInStep(work, key) {
      // A queue of callbacks can start its next job from this step's context, long after the step has ended.
      const step = { isAtWork: true, key, counts: new Map<string, number>() };
      beganStep = true;
      const result = branches.run({ round, inHandler: true, step }, async () => await work());
      atWork.add(result);
      try {
        return await result;
      } finally {
        step.isAtWork = false;
        atWork.delete(result);
      }
    },
    beganStep: () => beganStep,
    stepsEnded: () => Promise.allSettled(atWork),
    entrant: () => current()?.entrant,
    runAs: (entrant, work) => branches.run({ ...current(), round, entrant }, work),
  };
}
