import { paths } from '../../catalog/catalog.js';
import { digest } from '../../json/identifiers.js';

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
