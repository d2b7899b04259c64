import { catalogOf } from '../../catalog/catalog.js';
import { needsConsent } from '../../catalog/connections.js';
import type { App } from '../../core/app.js';
import type { Questions } from '../../core/asks.js';
import type { Context, Notice } from '../../core/context.js';
import type { Emission } from '../../core/event.js';
import { failed, type Outcome } from '../../core/outcome.js';
import { faults } from '../../core/problems.js';
import { digest } from '../../json/identifiers.js';
import { objectOf, throughJson, type JsonObject } from '../../json/values.js';
import type { Execution } from '../../pipeline/context/execution.js';
import { performHandler } from '../../pipeline/pipeline.js';
import { runHandler } from '../../pipeline/run.js';
import { unseal } from '../../storage/seal.js';
import { createApprovals, type ApprovingRun } from '../approvals/ask.js';
import { createAsk } from '../questions/ask.js';
import type { Posed } from '../questions/question.js';
import { describeKey } from '../replay/checkpoints.js';
import { createReplay, mismatch, type History, type Recorder, type Replay, type Unfinished } from '../replay/replay.js';
import { createSleepAt, type SleepBounds } from '../replay/sleep.js';
import { createOnce, createStep } from '../replay/step.js';
import type { Run } from '../run.js';

/** What a round is played from. */
export interface RoundInput extends History, SleepBounds {
  readonly run: ApprovingRun & Pick<Run, 'abilities' | 'sealed'>;
  readonly input: unknown;
  readonly recorder: Recorder;
  readonly volunteered?: JsonObject;
  /** Takes each notice that is not a replay of an earlier one. */
  readonly notify: (notice: Notice) => void;
}

/** How a round came out. */
export interface Round extends Unfinished {
  readonly outcome: Outcome;
  readonly posed: readonly Posed[];
  /** Whether it has left work that needs no answer and no time to pass. */
  readonly goesOn: boolean;
  /** Whether it has begun a step's work, even if that was never recorded. */
  readonly beganStep: boolean;
}

/** A round that is being played. */
export interface RoundInPlay {
  readonly ended: Promise<Round>;
  /** Ends the round now, without waiting for its middleware. */
  cut(outcome: Outcome): Round;
  /** The recorded checkpoint that the handler has yet to reach, while other branches wait for that. */
  stuckAt(): string | undefined;
}

/** Names the step of an emission by what it is about, as an author cannot name it. A URI may hold input, and a name is logged. */
function stepNameOf(app: App, emission: Emission): string {
  if ('uri' in emission) return `context.resourceChanged ${digest([emission.uri])}`;
  const { definition } = objectOf(emission.event);
  const entry = [...catalogOf(app).entries.values()].find((one) => one.definition === definition);
  return `context.emit ${entry?.id ?? ''}`;
}

function contextFor(execution: Execution, roundInput: RoundInput, replay: Replay): Context<Questions> {
  const { call, context } = execution;
  const { run, recorder, volunteered } = roundInput;
  const { issuer, pageClientId } = call.invocation.runtime.deployment;
  const once = createOnce(replay, recorder, context);
  const sleepAt = createSleepAt(replay, recorder, roundInput);
  const step = createStep(replay, once, sleepAt);
  const tell = (notice: Notice): void => {
    if (replay.isBehind() || replay.isOver()) return;
    call.notify?.(notice);
    roundInput.notify(notice);
  };
  // Not recorded: a step or a sleep inside a step, and one in middleware or a release after the handler has ended.
  const isUnrecorded = (): boolean =>
    replay.branches.isInStep() || (replay.hasEnded() && !replay.branches.isInHandler());
  async function emitOnce(emission: Emission): Promise<void> {
    const { invocation } = call;
    const name = stepNameOf(invocation.runtime.catalog.app, emission);
    const checkpoint = replay.reach((occurrence) => `step#${occurrence}#${name}`);
    // A repeat under a key is another run, so the key stands in for the run's id.
    const { callKey } = execution;
    const named = { ...emission, callKey, step: callKey ? checkpoint.key : `${run.id} ${checkpoint.key}` };
    await once(checkpoint, name, () => invocation.runtime.emit(invocation, named, context.signal));
  }
  return {
    ...context,
    emit: (event, payload) => (isUnrecorded() ? context.emit(event, payload) : emitOnce({ event, payload })),
    resourceChanged: (uri) => (isUnrecorded() ? context.resourceChanged(uri) : emitOnce({ uri })),
    ask: createAsk({
      questions: call.entry.asks ?? {},
      abilities: run.abilities,
      hostsPages: issuer === undefined || pageClientId !== undefined,
      replay,
      once,
      approvals: createApprovals(execution, roundInput, replay),
      volunteered,
      unseal: async (key) =>
        unseal(await call.invocation.runtime.secretKey(context.signal), `${run.id} ${key}`, run.sealed[key] ?? ''),
    }),
    step: (...given) => (isUnrecorded() ? context.step(...given) : step(...given)),
    async sleep(seconds) {
      if (isUnrecorded()) await context.sleep(seconds);
      else
        await sleepAt(
          replay.reach((occurrence) => `sleep#${occurrence}#`),
          seconds,
        );
    },
    progress: (progress, total, message) => tell({ kind: 'progress', progress, total, message }),
    notify: (level, data) => tell({ kind: 'log', level, data: throughJson(data) ?? null }),
  };
}

/** Runs the middleware and the handler from the top, until they return, must wait, or leave the rest to the worker. */
export function playRound(outer: Execution, roundInput: RoundInput): RoundInPlay {
  const { graceSeconds = 0 } = outer.call.invocation.runtime.catalog.limits;
  const graceMs = (): number => Math.min(graceSeconds * 1000, (roundInput.cutAt - Date.now()) / 2);
  const replay = createReplay(roundInput, roundInput.recorder, outer.context.logger, graceMs);
  const execution = { ...outer, context: contextFor(outer, roundInput, replay) };
  const { background, stage } = roundInput.run;
  const afterPrepare = (): Outcome | undefined =>
    background && stage === 'request' ? { kind: 'deferred' } : undefined;

  async function handler(): Promise<Outcome> {
    const askConsent = needsConsent(outer.call.entry)
      ? await (await import('../questions/consent.js')).prepareConsent(outer, roundInput)
      : undefined;
    const run = (): Promise<Outcome> => runHandler(execution, roundInput.input, afterPrepare);
    replay.start();
    const outcome = await replay.branches.runInHandler(askConsent ? () => askConsent(replay).then(run) : run);
    // The worker would run a step again that `prepare` left at work, so its result is waited for.
    const leftOut = await replay.finish({ awaitsSteps: outcome.kind === 'deferred' });
    return outcome.kind === 'ok' && leftOut !== undefined ? mismatch(`it left out ${describeKey(leftOut)}`) : outcome;
  }

  function end(outcome: Outcome, wasCut: boolean): Round {
    void replay.stop(outcome);
    const { begun, sleeps } = replay.unfinished();
    const isSleeping = replay.isWaitingFor('time') || replay.isWaitingFor('time-in-place');
    const waits = outcome.kind === 'needs-input' || (stage === 'worker' && isSleeping);
    const goesOn = wasCut || replay.isWaitingFor('worker') || !waits;
    // A round that has not caught up does not know all that the earlier ones had begun.
    const known = replay.isBehind() ? [...(roundInput.begun ?? []), ...begun] : begun;
    return { outcome, posed: replay.posed, begun: known, sleeps, goesOn, beganStep: replay.branches.beganStep() };
  }

  async function play(): Promise<Round> {
    let outcome = await performHandler(execution, roundInput.input, () => Promise.race([replay.stopped, handler()]));
    if (outcome.kind === 'needs-input' && replay.posed.length === 0)
      outcome = failed(new Error('Middleware gave the outcome "needs-input", which only a handler can give.'));
    const round = end(outcome, false);
    if (replay.isBusy())
      outer.abort(
        outcome.kind === 'failed' ? outcome.problem : faults.cancelled('The handler has ended without this step.'),
      );
    return round;
  }

  return { ended: play(), cut: (outcome) => end(outcome, true), stuckAt: () => replay.stuckAt() };
}
