import { ownerOf } from '../core/caller.js';
import { idempotencyArgument } from '../core/entry.js';
import { digest, randomId } from '../core/identifier.js';
import { failed, isFinal } from '../core/outcome.js';
import type { Item, Table } from '../core/ports.js';
import { faults, invalid, problems } from '../core/problems.js';
import type { Result } from './call.js';
import type { Kept } from './chunks.js';
import type { Execution } from './execution.js';
import { describeError } from './observe.js';
import { keepOutcome, recallOutcome, type OutcomeRecord } from './outcome-record.js';
import { tableOf } from './runtime.js';

/** How a call that may start a run shares its key with that run. */
export interface RunLink {
  /** The id that the run will have. It is stored with the key first, so that no crash can separate the two. */
  readonly id: string;
  /** Where an earlier call's run stands: `absent` if there is none, `spent` if it ended with nothing to keep. */
  rejoin(id: string): Promise<Result | 'absent' | 'spent'>;
}

interface Claim {
  readonly input: string;
  /** The first call's deadline. After it, a key with no outcome is free again. */
  readonly heldUntil: number;
  readonly runId?: string;
  readonly outcome?: Kept<OutcomeRecord>;
}

const longestKey = 255;

function keyOf(keys: readonly unknown[]): string {
  const [key] = keys;
  if (keys.length === 1 && typeof key === 'string' && key.length <= longestKey) return key;
  const detail =
    keys.length > 1
      ? 'The request carries different idempotency keys. Send one.'
      : `The idempotency key (Idempotency-Key) must be a string of at most ${longestKey} characters.`;
  throw invalid([{ pointer: `/${idempotencyArgument}`, detail }]);
}

/** What a repeat gets, or undefined if it may take the key over. */
async function repeatOf(
  table: Table,
  held: Item,
  input: string,
  link: RunLink | undefined,
): Promise<Result | undefined> {
  const claim = held.data as Claim;
  if (claim.input !== input)
    throw problems.businessRule('This idempotency key was used with other input. Send a new key.');
  if (claim.outcome) return recallOutcome({ table, group: held.partition }, claim.outcome);
  const run = claim.runId !== undefined && link ? await link.rejoin(claim.runId) : 'absent';
  if (typeof run === 'object') return run;
  if (run === 'absent' && claim.heldUntil > Date.now()) throw inFlight();
  return undefined;
}

function inFlight(): Error {
  return faults.inFlight('A call with this idempotency key is still in progress.', { retryAfterSeconds: 1 });
}

/** Runs `proceed` once for each key, caller and operation. A repeat gets the first final outcome, or the same run. */
export async function onceForKey(
  { call, context }: Execution,
  input: unknown,
  proceed: () => Promise<Result>,
  link?: RunLink,
): Promise<Result> {
  const { exchange, entry, idempotencyKeys = [] } = call;
  const { limits } = exchange.runtime.catalog;
  const key = {
    partition: `idempotency#${digest([ownerOf(exchange.caller), entry.id, keyOf(idempotencyKeys)])}`,
    sort: 'key',
  };
  const table = await tableOf(exchange);
  const claim: Claim = { input: digest(input), heldUntil: exchange.deadline, runId: link?.id };
  const mine = { ...key, data: claim, revision: randomId(), expiresAt: Date.now() + limits.idempotencySeconds * 1000 };
  if (!(await table.put(mine, null))) {
    const held = await table.get(key);
    const repeat = held && (await repeatOf(table, held, claim.input, link));
    if (repeat) return repeat;
    if (!(await table.put(mine, held?.revision ?? null))) throw inFlight();
  }
  const outcome: Result = await proceed().catch(failed);
  if (outcome.runId !== undefined || (outcome.kind !== 'ok' && outcome.kind !== 'failed')) return outcome;
  // The work is done, so its outcome is sent in time even if the table stalls now. The key then frees at `heldUntil`.
  try {
    const hurried = await tableOf({ runtime: exchange.runtime, deadline: exchange.deadline - 100 });
    if (isFinal(outcome)) {
      const kept = await keepOutcome(
        { table: hurried, group: key.partition, expiresAt: mine.expiresAt },
        outcome,
        limits,
      );
      await hurried.put({ ...mine, data: { ...claim, outcome: kept }, revision: randomId() }, mine.revision);
    } else await hurried.delete(key, mine.revision);
  } catch (error) {
    context.logger.warn('idempotency key not updated', { error: describeError(error) });
  }
  return outcome;
}
