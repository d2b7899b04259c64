import { paths } from '../../../catalog/catalog.js';
import type { Holder, UserTarget } from '../user/grants.js';
import { invitedBy } from '../user/invitations.js';
import { userTargetOf } from '../user/source.js';
import { personOf } from '../../../core/callers/caller.js';
import { findConsentQuestion, type ConsentQuestion } from '../../../runs/questions/consent-question.js';
import type { Session } from '../../../pages/cookie.js';
import type { PageRequest } from '../../../pages/page-request.js';
import { connectionsIn } from '../../../core/definitions/connection.js';

/** What a consent link says. */
export interface LinkParts {
  readonly connection: string;
  readonly ticket: string;
}

/** A consent link that was made for its visitor. */
export interface Link {
  readonly target: UserTarget;
  readonly holder: Holder;
  /** Set if it came as a call's question. */
  readonly question?: ConsentQuestion;
}

/** The path of a consent link. */
export function pathOf({ connection, ticket }: LinkParts): string {
  return `${paths.connections}/${connection}/${ticket}`;
}

/** What a link leads to. Undefined if it is unknown, has expired, or is another person's or tenant's. */
export async function followLink(
  { runtime, signal }: PageRequest,
  { connection, ticket }: LinkParts,
  visitor: Session,
): Promise<Link | undefined> {
  const target = await userTargetOf(runtime, connectionsIn(runtime.catalog.operations).get(connection));
  if (!target) return undefined;
  // A question's ticket has dots between its parts, and an invitation's has none.
  const question = await findConsentQuestion(runtime, { connection, ticket }, visitor, signal);
  const holder = question?.holder ?? (ticket.includes('.') ? undefined : await invitedBy(target, ticket, signal));
  const isTheirs = holder?.person === personOf(visitor) && holder.tenant === visitor.tenant;
  return isTheirs ? { target, holder, question } : undefined;
}
