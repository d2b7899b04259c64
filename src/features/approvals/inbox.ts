import type { Table } from '../../core/ports.js';
import { items, type Items } from '../../storage/items.js';

/** Points to an approval, with enough to pass over it without reading its run. Only the run says whether it is open. */
export interface InboxItem {
  readonly id: string;
  readonly entry: string;
  readonly name: string;
  /** Who asked. */
  readonly person: string;
}

/** A tenant's inbox, by the ids of its approvals. */
export const inboxOf = (table: Table, tenant: string | undefined): Items<InboxItem> =>
  items(table, `approvals#${encodeURIComponent(tenant ?? '')}`);
