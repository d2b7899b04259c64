import type { Ability } from '../core/definitions/asks.js';
import type { Limits } from '../core/limits.js';
import { failed, type Ok, type Settled } from '../core/outcome.js';
import { Problem, type ProblemRecord } from '../core/problem.js';
import { keepValue, readKept, type Kept, type ChunkGroup } from '../storage/chunks.js';
import { tooLarge } from './output/response-size.js';

/** A settled outcome as it is stored. An exception is left out. */
export type OutcomeRecord =
  Omit<Ok, 'kind'> | { readonly problem: ProblemRecord; readonly missingAbility?: Ability; readonly denied?: boolean };

/** An outcome in the form that a run or an idempotency key stores. One too large to send is stored as that problem. */
export function keepOutcome(
  chunkGroup: ChunkGroup,
  outcome: Settled,
  { responseBytes }: Limits,
): Promise<Kept<OutcomeRecord>> {
  if (outcome.kind === 'failed') {
    const { problem, missingAbility, denied } = outcome;
    return keepValue(chunkGroup, { problem: problem.record, missingAbility, denied });
  }
  const record = { data: outcome.data, content: outcome.content, _meta: outcome._meta };
  return keepValue<OutcomeRecord>(
    chunkGroup,
    JSON.stringify(record).length > responseBytes ? { problem: tooLarge().record } : record,
  );
}

/** The outcome that `keepOutcome` was given. */
export async function recallOutcome(
  chunkGroup: Omit<ChunkGroup, 'expiresAt'>,
  kept: Kept<OutcomeRecord>,
): Promise<Settled> {
  const record = await readKept(chunkGroup, kept);
  if ('problem' in record) return { ...record, ...failed(new Problem(record.problem)) };
  return { kind: 'ok', data: record.data, content: record.content, _meta: record._meta };
}
