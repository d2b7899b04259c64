import type { Questions } from '../core/asks.js';
import type { Context, Notice } from '../core/context.js';
import { randomId } from '../core/identifier.js';
import { throughJson, type JsonObject } from '../core/json.js';
import { failed, type Outcome } from '../core/outcome.js';
import { faults } from '../core/problems.js';
import { keep } from '../pipeline/chunks.js';
import type { Execution } from '../pipeline/execution.js';
import { invoke, runHandler } from '../pipeline/invoke.js';
import { createAsk } from './ask.js';
import type { JournalEntry } from './journal.js';
import type { Posed } from './question.js';
import { createReplay, mismatch, type Replay } from './replay.js';
import { ended, shelfOf, type RunStore } from './run-store.js';
import { released, type Run } from './run.js';
import { unseal } from './seal.js';
import { createOnce, isInStep, type Recorder } from './step.js';

/** What a round is played from. */
export interface Script {
  readonly run: Pick<Run, 'id' | 'abilities' | 'background' | 'stage' | 'sealed'>;
  readonly input: unknown;
  readonly entries: readonly JournalEntry[];
  readonly recorder: Recorder;
  readonly volunteered?: JsonObject;
  /** Takes each notice that is not a replay of an earlier one. */
  readonly notify: (notice: Notice) => void;
}

/** How a round came out. */
export interface Round {
  readonly outcome: Outcome;
  readonly posed: readonly Posed[];
}

function contextFor({ call, context }: Execution, script: Script, replay: Replay): Context<Questions> {
  const { run, recorder, volunteered } = script;
  const { issuer, pageClientId } = call.exchange.runtime.deployment;
  const once = createOnce(replay, recorder, context.signal);
  const tell = (notice: Notice): void => {
    if (replay.isBehind() || replay.isOver()) return;
    call.notify?.(notice);
    script.notify(notice);
  };
  return {
    ...context,
    ask: createAsk({
      questions: call.entry.asks ?? {},
      abilities: run.abilities,
      hostsPages: issuer === undefined || pageClientId !== undefined,
      replay,
      recorder,
      once,
      volunteered,
      unseal: async (key) =>
        unseal(await call.exchange.runtime.secretKey(context.signal), `${run.id} ${key}`, run.sealed[key] ?? ''),
    }),
    // A step inside a step is part of the outer one's work, and just runs.
    step: <T>(name: string, work: () => T | Promise<T>) =>
      isInStep(replay)
        ? context.step(name, work)
        : (once(`step#${replay.occurrence(`step#${name}`)}#${name}`, work) as Promise<T>),
    progress: (progress, total, message) => tell({ kind: 'progress', progress, total, message }),
    notify: (level, data) => tell({ kind: 'log', level, data: throughJson(data) ?? null }),
  };
}

/** Runs the middleware and the handler from the top, until they return, wait for an answer, or leave the rest to the worker. */
export async function playRound(outer: Execution, script: Script): Promise<Round> {
  const replay = createReplay(script.entries);
  const execution = { ...outer, context: contextFor(outer, script, replay) };
  const { background, stage } = script.run;
  const afterPrepare = (): Outcome | undefined =>
    background && stage === 'request' ? { kind: 'deferred' } : undefined;
  const handler = async (): Promise<Outcome> => {
    const outcome = await runHandler(execution, script.input, afterPrepare);
    return outcome.kind === 'ok' && replay.isBehind() ? mismatch('it left out a step or a question') : outcome;
  };
  const outcome = await invoke(execution, script.input, () => Promise.race([replay.stopped, handler()]));
  void replay.stop(outcome);
  if (outcome.kind !== 'needs-input' || replay.posed.length > 0) return { outcome, posed: replay.posed };
  return {
    outcome: failed(new Error('Middleware gave the outcome "needs-input", which only a handler can give.')),
    posed: [],
  };
}

/** The run as this round leaves it, without its lease. It is not saved yet. */
export async function afterRound(store: RunStore, run: Run, { outcome, posed }: Round): Promise<Run> {
  if (outcome.kind === 'deferred')
    return { ...released(run), stage: 'worker', attempts: run.stage === 'worker' ? run.attempts : 0 };
  if (outcome.kind !== 'needs-input') return ended(store, run, outcome);
  const { runRounds } = store.limits;
  if (run.rounds >= runRounds)
    return ended(
      store,
      run,
      failed(faults.runLimit(`The run asked more than ${runRounds} rounds of questions (limits.runRounds).`)),
    );
  const { sequence } = run.outbox;
  const questions = await Promise.all(
    posed.map(async (question, index) => ({
      ...question,
      wording: await keep(shelfOf(store, run), question.wording),
      sequence: sequence + index + 1,
      token: question.wording.kind === 'url' ? randomId() : undefined,
    })),
  );
  const outbox = { ...run.outbox, sequence: sequence + questions.length };
  return {
    ...released(run),
    questions,
    outbox,
    nonces: [randomId(), ...run.nonces.slice(0, 1)],
    rounds: run.rounds + 1,
    attempts: 0,
  };
}
