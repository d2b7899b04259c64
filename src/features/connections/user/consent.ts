// Consent is a question that Gatehouse asks before the handler starts, so that no work is replayed for its sake.
import { holderOf, type UserTarget } from './grants.js';
import { currentTokens } from './refresh.js';
import { consentRequired, requireConsentable, userTargetOf } from './source.js';
import { noteWaiting } from './waiting.js';
import { digest } from '../../../json/identifiers.js';
import { objectOf } from '../../../json/values.js';
import type { Execution } from '../../../pipeline/context/execution.js';
import type { Replay } from '../../../runs/replay/replay.js';
import { connectionAskedBy, consentKeyOf } from '../../../runs/questions/question.js';
import type { Prelude } from '../../../runs/hooks.js';
import type { RoundInput } from '../../../runs/rounds/scope.js';

async function isAccepted(replay: Replay, name: string, message: string): Promise<boolean> {
  const key = consentKeyOf(name);
  const checkpoint = replay.reach(() => key);
  const question = { ...checkpoint, name: key, wording: { kind: 'url', message } as const, fingerprint: digest(key) };
  if (!replay.has(key)) replay.whenCaughtUp(() => replay.pose(question));
  return replay.resultOf(checkpoint, ({ answer }) => objectOf(objectOf(answer?.reply).result).action === 'accept');
}

async function unconnected({ call, context }: Execution, targets: readonly UserTarget[]): Promise<UserTarget[]> {
  const { caller } = call.invocation;
  const tokens = await Promise.all(targets.map((target) => currentTokens(target, holderOf(caller), context.signal)));
  const missing = targets.filter((_target, index) => !tokens[index]);
  for (const target of missing) await requireConsentable(target, caller, context.signal);
  return missing;
}

/**
 * Finds the connections that the caller has yet to consent to, and gives the function that asks. It throws the problem,
 * with a link, if the client cannot be asked. The table is read here, so that the replay sees no wait outside a step.
 */
export async function prepareConsent(execution: Execution, { entries, run }: RoundInput): Promise<Prelude> {
  const { call, context } = execution;
  const { runtime, caller } = call.invocation;
  const { app } = runtime.catalog;
  const connections = [...new Set(Object.values(call.entry.connections ?? {}))];
  const targets = (await Promise.all(connections.map((one) => userTargetOf(runtime, one)))).filter((one) => !!one);
  const answered = entries.flatMap(({ key }) => connectionAskedBy(key) ?? []);
  // Once the handler has begun, no question can be put before what it has done. Its entries follow every consent, and
  // those before a consent are middleware's.
  const last = entries.at(-1);
  const mayAsk = run.stage === 'request' && (!last || connectionAskedBy(last.key) !== undefined);
  const unasked = targets.filter(({ connection }) => !answered.includes(connection.name));
  const missing = mayAsk ? await unconnected(execution, unasked) : [];
  const refuse = (target: UserTarget, why: string): Promise<Error> =>
    consentRequired(target, caller, context.signal, why);
  const [first] = missing;
  if (first && !run.abilities.includes('url'))
    throw await refuse(
      first,
      `This needs the user's ${first.title} account, which is not connected. Nothing was done.`,
    );
  await Promise.all(missing.map((target) => noteWaiting(target, holderOf(caller), run, context.signal)));

  return async (replay) => {
    for (const name of [...answered, ...missing.map(({ connection }) => connection.name)]) {
      const target = targets.find(({ connection }) => connection.name === name);
      const message = `Connect your ${target?.title ?? name} account, so that ${app.title ?? app.name} can act for you there.`;
      if (!(await isAccepted(replay, name, message)) && target)
        throw await refuse(target, `The user did not connect their ${target.title} account. Nothing was done.`);
    }
  };
}
