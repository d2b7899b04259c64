import { isProblem } from '../../core/problem.js';
import type { Runtime } from '../../pipeline/runtime.js';
import type { Visitor } from '../access.js';
import { loadRun, openRuns } from '../run-store.js';
import type { Run } from '../run.js';
import { linkTokenOf } from './link.js';
import { pageOutcomeOf } from './page-outcome.js';
import { connectionAskedBy } from './question.js';
import { findByTicket, passOnAgain, recordAnswer } from './ticket.js';

/** A call's request for consent to a connection, as its page sees it. */
export interface ConsentQuestion {
  /** Who made the call. */
  readonly holder: Pick<Run, 'person' | 'tenant'>;
  readonly isOpen: boolean;
  readonly wasDeclined: boolean;
  /** Lets the call go on. False if it was no longer waiting for this. */
  answer(action: 'accept' | 'decline'): Promise<boolean>;
}

/** The question behind a consent link, open or not. Undefined unless the run was started by this visitor. */
export async function findConsentQuestion(
  runtime: Runtime,
  { connection, ticket }: { readonly connection: string; readonly ticket: string },
  visitor: Visitor,
  signal: AbortSignal,
): Promise<ConsentQuestion | undefined> {
  const found = await findByTicket(runtime, ticket, visitor, signal);
  if (!found) return undefined;
  await passOnAgain(found);
  const { run, open, token } = found;
  const used = Object.values(runtime.catalog.entries.get(run.entry)?.connections ?? {});
  if (!used.some(({ name }) => name === connection) || (open && connectionAskedBy(open.key) !== connection))
    return undefined;
  return {
    holder: { person: run.person, tenant: run.tenant },
    isOpen: open !== undefined,
    wasDeclined: pageOutcomeOf(run, token).receipt?.action === 'decline',
    async answer(action) {
      return (
        open !== undefined && (await recordAnswer(found, open, { action, reply: { result: { action } } })) === 'done'
      );
    },
  };
}

/** Answers a run's question about a connection that its visitor has made by another link. False if it has none open. */
export async function acceptConsentIn(
  runtime: Runtime,
  { owner, id }: Pick<Run, 'owner' | 'id'>,
  connection: string,
  visitor: Visitor,
  signal: AbortSignal,
): Promise<boolean> {
  const run = await loadRun(await openRuns(runtime, owner, signal), id);
  const open = run?.questions.find(({ key }) => connectionAskedBy(key) === connection);
  if (!run || !open) return false;
  const ticket = [owner, id, linkTokenOf(run, open)].join('.');
  // A run that the gate refuses goes on waiting, and must not keep the others or the page from the visitor.
  const question = await findConsentQuestion(runtime, { connection, ticket }, visitor, signal).catch(
    (error: unknown) => {
      if (!isProblem(error)) throw error;
    },
  );
  return question ? question.answer('accept') : false;
}
