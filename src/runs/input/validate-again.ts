// A run's input under a schema that has changed since the run began. Loaded only by a round of such a run.
import { setTimeout as sleep } from 'node:timers/promises';
import { isProblem } from '../../core/problem.js';
import { faults } from '../../core/problems.js';
import { digest } from '../../json/identifiers.js';
import { canonicalJson, isArray, isObject, objectOf, own, quote, throughJson } from '../../json/values.js';
import type { Call } from '../../pipeline/call.js';
import { errorsIn, validInput } from '../../pipeline/input/validate.js';
import { hasLibrary } from '../../schema/origins.js';
import { repairArguments } from '../../schema/arguments/repair.js';
import { keepValue, readKept } from '../../storage/chunks.js';
import type { LeasedRun } from '../lease.js';
import { chunkGroupOf } from '../run-store.js';
import { hasWorked, type Run } from '../run.js';
import { declaredIn, seemingRenameIn } from './declared.js';
import { sentOfEarlierFormat } from './earlier-formats.js';
import { keepSource, schemaDigestOf } from './source.js';

function mismatch(what: string): Error {
  return faults.replayMismatch(`The operation's input schema has changed since this call began, and ${what}`);
}

const wasApprovalAsked = ({ approvals = [] }: Run): boolean => approvals.length > 0;

/** Throws if the handler would now read other members of what was sent. `before` is unknown in formats 1 and 2. */
function checkMembers(run: Run, sent: unknown, schema: object, before: readonly string[] | undefined): void {
  const isApproved = wasApprovalAsked(run);
  const now = new Set(declaredIn(sent, schema));
  const lost = before ? before.find((path) => !now.has(path)) : isApproved ? seemingRenameIn(sent, schema) : undefined;
  if (lost !== undefined) throw mismatch(`no longer declares ${quote(lost)}, which was sent.`);
  if (isApproved && before && now.size > before.length)
    throw mismatch('declares a member that meant nothing when approval was asked.');
}

/** `first`, with the `settled` value wherever `second` shows that each parse gives another, such as a new id or the time. */
function keepingSettled(settled: unknown, first: unknown, second: unknown): unknown {
  if (settled === undefined || canonicalJson(first) === canonicalJson(second)) return first;
  if (isArray(settled) && isArray(first) && isArray(second))
    return first.map((item, index) => keepingSettled(settled[index], item, second[index]));
  if (!isObject(settled) || !isObject(first) || !isObject(second)) return settled;
  return Object.fromEntries(
    Object.keys(first).map((name) => [name, keepingSettled(own(settled, name), first[name], own(second, name))]),
  );
}

/** `valid`, with the `settled` value of each member that was filled in and not sent, at any depth. */
function keepingFilled(settled: unknown, valid: unknown, sent: unknown): unknown {
  if (isArray(settled) && isArray(valid) && isArray(sent))
    return valid.map((item, index) => keepingFilled(settled[index], item, sent[index]));
  if (!isObject(settled) || !isObject(valid)) return valid;
  if (!isObject(sent) && sent !== undefined) return valid;
  function memberOf(name: string): unknown {
    const [before, now, given] = [settled, valid, sent].map((holder) => own(objectOf(holder), name));
    if (name.startsWith('~') || before === undefined) return now;
    return given === undefined && !(isObject(before) && isObject(now)) ? before : keepingFilled(before, now, given);
  }
  return Object.fromEntries(Object.keys(valid).map((name) => [name, memberOf(name)]));
}

/** A step may have used a default already, as to debit an account, so the steps that follow must get the same one. */
async function withUsedDefaults({ entry, input: sent }: Call, settled: unknown, valid: unknown): Promise<unknown> {
  const { input: schema = {} } = entry;
  const kept = keepingFilled(settled, valid, sent);
  if (digest(kept) === digest(valid)) return valid;
  // A library's result cannot be checked, so it must at least have the types that the new code is written for.
  const fits = hasLibrary(schema)
    ? typesIn(kept) === typesIn(valid)
    : (await errorsIn(structuredClone(kept), schema)).length === 0;
  if (!fits) throw mismatch('no longer takes a default that an earlier step may have used.');
  return kept;
}

function typesIn(input: unknown): string {
  return JSON.stringify(input, (_name, value: unknown) => (typeof value === 'object' ? value : typeof value));
}

async function validated(call: Call, { inputSource }: Run, settled: unknown): Promise<unknown> {
  const parse = async (): Promise<unknown> =>
    throughJson(await validInput({ ...call, input: structuredClone(call.input) }));
  const first = await parse();
  if (!hasLibrary(call.entry.input) || digest(first) === digest(settled)) return first;
  // The clock must move on, so that a default which reads it shows itself.
  await sleep(2);
  const steady = keepingSettled(settled, first, await parse());
  const hasNewDefaults = inputSource !== undefined && inputSource.schema !== schemaDigestOf(call.entry.input);
  return hasNewDefaults ? steady : keepingFilled(settled, steady, call.input);
}

/** Whether what was sent is refused by nothing new. A library's refinement may depend on the time, and was settled at the start. */
async function isOnlyRefined({ inputSource }: Run, sent: unknown, schema: object): Promise<boolean> {
  if (inputSource) return inputSource.schema === schemaDigestOf(schema);
  return (await errorsIn(structuredClone(sent), schema)).length === 0;
}

/** An input that `check` has changed, with the new defaults. A library cannot fill those in without parsing its own result. */
async function withNewDefaults(changed: unknown, schema: object): Promise<unknown> {
  const input = structuredClone(changed);
  if (!hasLibrary(schema) && (await errorsIn(input, schema)).length === 0) return input;
  throw mismatch('cannot be applied to what its check made of the input.');
}

/** Validates what was sent, stores the result as the run's input, and gives it. Throws `replay-mismatch` if it must not run. */
export async function validateAgain(round: Call, leased: LeasedRun, stored: unknown): Promise<unknown> {
  const run = leased.run();
  const { inputSource: source } = run;
  const { input: schema = {} } = round.entry;
  const chunkGroup = chunkGroupOf(leased.store, run);
  const before = source && (await readKept(chunkGroup, source.sent));
  const sent = before ? (before.json ?? stored) : sentOfEarlierFormat(run, stored, schema);
  if (sent === undefined) return stored;
  checkMembers(run, sent, schema, before?.declared);
  const { catalog } = round.invocation.runtime;
  const repair = source?.mends
    ? (given: unknown) => Promise.resolve(repairArguments(given, schema, catalog))
    : undefined;
  const call = { ...round, input: sent, precheck: undefined, repair };
  const { validDigest: wasValid = digest(stored) } = source ?? {};
  const wasChanged = wasValid !== digest(stored);
  let valid = await validated(call, run, stored).catch(async (error: unknown) => {
    if (!isProblem(error)) throw error;
    if (!(await isOnlyRefined(run, sent, schema))) throw mismatch(`refuses what was sent. ${error.message}`);
    return undefined;
  });
  if (valid !== undefined && hasWorked(run) && !wasChanged) valid = await withUsedDefaults(call, stored, valid);
  const validDigest = valid === undefined ? wasValid : digest(valid);
  const differs = validDigest !== wasValid;
  if (differs && wasApprovalAsked(run)) throw mismatch('the input is no longer the one for which approval was asked.');
  const input = !differs ? stored : wasChanged ? await withNewDefaults(stored, schema) : valid;
  // Stored, so that every later round has this input, and an approver is shown it.
  const kept = differs ? await keepValue(chunkGroup, input) : run.input;
  const inputSource = await keepSource(chunkGroup, call, input, { sent, validDigest });
  await leased.save((latest) => Promise.resolve({ ...latest, input: kept, inputSource }));
  return input;
}
