import type { Catalog } from '../../catalog/catalog.js';
import type { Questions } from '../../core/asks.js';
import type { ConnectionClient } from '../../core/connection.js';
import type { Context, Notice } from '../../core/context.js';
import type { Emission } from '../../core/event.js';
import { digest } from '../../json/identifiers.js';
import { objectOf, throughJson, type JsonObject } from '../../json/values.js';
import type { Execution } from '../../pipeline/context/execution.js';
import { tallied } from '../../pipeline/context/plain-step.js';
import { enter as enterUnrecorded } from '../../pipeline/context/race.js';
import { unseal } from '../../storage/seal.js';
import { createApprovals, type ApprovingRun } from '../../features/approvals/ask.js';
import { createAsk } from '../questions/ask.js';
import { createRaces } from '../replay/race.js';
import { withRecordedWrites } from '../../features/connections/recorded-fetch.js';
import type { History, Recorder, Replay } from '../replay/replay.js';
import { createSleepAt, type SleepBounds } from '../replay/sleep.js';
import { createOnce, createStep } from '../replay/step.js';
import type { Run } from '../run.js';

/** What a round is played from. */
export interface RoundInput extends History, SleepBounds {
  readonly run: ApprovingRun & Pick<Run, 'abilities' | 'links' | 'sealed'>;
  readonly input: unknown;
  readonly recorder: Recorder;
  readonly volunteered?: JsonObject;
  /** Takes each notice that is not a replay of an earlier one. */
  readonly notify: (notice: Notice) => void;
}

/** Whether a handler can run more than once. A call that only asks for consent does that before its handler starts. */
export function mayReplay({ call: { entry } }: Execution): boolean {
  return entry.asks !== undefined || entry.task !== undefined;
}

/** Names the step of an emission by what it is about, as an author cannot name it. A URI may hold input, and a name is logged. */
function stepNameOf(catalog: Catalog, emission: Emission): string {
  if ('uri' in emission) return `context.resourceChanged ${digest([emission.uri])}`;
  const { definition } = objectOf(emission.event);
  const entry = [...(catalog.whole ?? catalog).entries.values()].find((one) => one.definition === definition);
  return `context.emit ${entry?.id ?? ''}`;
}

/** The context of a round's middleware and handler, whose steps, sleeps and questions go through the journal. */
export function contextFor(execution: Execution, roundInput: RoundInput, replay: Replay): Context<Questions> {
  const { call, context } = execution;
  const { run, recorder, volunteered } = roundInput;
  const { issuer, pageClientId } = call.invocation.runtime.deployment;
  const once = createOnce(replay, recorder, context);
  const sleepAt = createSleepAt(replay, recorder, roundInput);
  const recordedStep = createStep(replay, once, sleepAt);
  const { enter, race } = createRaces(replay);
  const tell = (notice: Notice): void => {
    if (replay.isBehind() || replay.isOver()) return;
    call.notify?.(notice);
    roundInput.notify(notice);
  };
  // Not recorded: a step or a sleep inside a step, and one in middleware or a release after the handler has ended.
  const isUnrecorded = (): boolean =>
    replay.branches.isInStep() || (replay.hasEnded() && !replay.branches.isInHandler());
  const { invocation } = call;
  function emitAt(place: string, emission: Emission): Promise<void> {
    // A repeat under a key is another run, so the key stands in for the run's id.
    const { callKey } = execution;
    const named = { ...emission, callKey, step: callKey ? place : `${run.id} ${place}` };
    return invocation.runtime.emit(invocation, named, context.signal);
  }
  async function emitOnce(emission: Emission): Promise<void> {
    const name = stepNameOf(invocation.runtime.catalog, emission);
    const checkpoint = replay.reach((occurrence) => `step#${occurrence}#${name}`);
    await once(checkpoint, () => emitAt(checkpoint.key, emission));
  }
  const emitUnrecorded: Context['emit'] = async (event, payload) => {
    const emission = { event, payload: throughJson(payload) };
    const what = digest([stepNameOf(invocation.runtime.catalog, emission), emission.payload]);
    const place = replay.branches.nextPlaceInStep(what);
    await (place === undefined ? context.emit(event, payload) : enterUnrecorded(() => emitAt(place, emission)));
  };
  const ask = createAsk({
    questions: call.entry.asks ?? {},
    abilities: run.abilities,
    canLink: run.links === 'always' || (run.links === 'worker' && run.stage === 'worker'),
    hostsPages: issuer === undefined || pageClientId !== undefined,
    replay,
    once,
    approvals: createApprovals(execution, roundInput, replay),
    volunteered,
    unseal: async (key) =>
      unseal(await call.invocation.runtime.secretKey(context.signal), `${run.id} ${key}`, run.sealed[key] ?? ''),
  });
  const step: Context['step'] = (name, work, options) =>
    isUnrecorded()
      ? context.step(name, work, options)
      : enter(() => recordedStep(name, tallied(execution.steps, name, work), options));
  async function sleep(seconds: number): Promise<void> {
    await sleepAt(
      replay.reach((occurrence) => `sleep#${occurrence}#`),
      seconds,
    );
  }
  const asks = Object.entries(ask as unknown as Record<string, (...given: unknown[]) => Promise<unknown>>).map(
    ([kind, put]) => [kind, kind === 'can' ? put : (...given: unknown[]) => enter(() => put(...given))],
  );
  const connections = Object.entries<ConnectionClient>(context.connections).map(([key, client]) => [
    key,
    mayReplay(execution) ? withRecordedWrites(key, client, step, isUnrecorded) : client,
  ]);
  return {
    ...context,
    runId: run.id,
    ask: Object.fromEntries(asks) as typeof ask,
    connections: Object.fromEntries(connections) as object,
    step,
    sleep: (seconds) => (isUnrecorded() ? context.sleep(seconds) : enter(() => sleep(seconds))),
    race: (entrants) => (isUnrecorded() ? context.race(entrants) : race(entrants)),
    emit: (event, payload) =>
      isUnrecorded()
        ? emitUnrecorded(event, payload)
        : enter(async () => emitOnce({ event, payload: throughJson(payload) })),
    resourceChanged: (uri) => (isUnrecorded() ? context.resourceChanged(uri) : enter(() => emitOnce({ uri }))),
    progress: (progress, total, message) => tell({ kind: 'progress', progress, total, message }),
    notify: (level, data) => tell({ kind: 'log', level, data: throughJson(data) ?? null }),
  };
}
