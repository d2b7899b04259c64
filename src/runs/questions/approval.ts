import { paths } from '../../catalog/catalog.js';
import type { Decision, PendingApproval } from '../../core/approval.js';
import { digest } from '../../json/identifiers.js';

/** What a round knows about an approval that it asks for. */
export interface ApprovalRequest {
  readonly requestedBy: PendingApproval['requestedBy'];
  readonly tenant?: string;
  readonly seconds?: number;
  /** Whether the handler's `notify` has succeeded, or been given up. */
  readonly notified?: boolean;
  /** How often `notify` has failed, and when it is next tried, in epoch milliseconds. */
  readonly notifying?: { readonly failures: number; readonly nextAt: number };
}

/** An approval of a run. It outlasts its question and the run's end, so that a page can say what became of it. */
export interface Approval extends Omit<ApprovalRequest, 'seconds'> {
  /** Those of its question. */
  readonly key: string;
  readonly name: string;
  /** Epoch milliseconds. */
  readonly requestedAt: number;
  readonly expiresAt: number;
  /** Set if it lost a race. */
  readonly withdrawn?: true;
  readonly decision?: {
    readonly action: Decision['action'];
    /** The approver's subject, and what they are known as. */
    readonly by: string;
    readonly name: string;
    readonly at: number;
    /** Tells a repeat of this decision from a second one. */
    readonly digest: string;
  };
}

/** Finds an approval, and grants nothing. It starts with its run's id, so that ids sort by the age of their tasks. */
export function approvalId(run: { readonly id: string; readonly owner: string }, key: string): string {
  return [run.id, run.owner, digest(key)].join('.');
}

/** The run that an approval's id names, or undefined if the text is no such id. */
export function runNamedBy(id: string): { readonly id: string; readonly owner: string } | undefined {
  const [, run, owner] = /^([0-9a-f]{44})\.([0-9a-f]{32})\.[0-9a-f]{32}$/.exec(id) ?? [];
  return run === undefined || owner === undefined ? undefined : { id: run, owner };
}

/** The inbox, and each approval's page. They take the place of a ticket, and so need no routes of their own. */
export const approvalPages = {
  inbox: `${paths.page}/approvals`,
  of: (id: string): string => `${paths.page}/approvals.${id}`,
};
