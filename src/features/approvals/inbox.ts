import type { Key, Table } from '../../core/ports.js';
import { randomId } from '../../json/identifiers.js';

/** Points to an approval, with enough to pass over it without reading its run. Only the run says whether it is open. */
export interface InboxItem {
  readonly id: string;
  readonly entry: string;
  readonly name: string;
  /** Who asked. */
  readonly person: string;
}

const keyOf = (tenant: string | undefined, id: string): Key => ({
  partition: `approvals#${encodeURIComponent(tenant ?? '')}`,
  sort: id,
});

/** Adds an approval to its tenant's inbox. */
export async function addToInbox(
  table: Table,
  tenant: string | undefined,
  item: InboxItem,
  expiresAt: number,
): Promise<void> {
  await table.put({ ...keyOf(tenant, item.id), data: item, revision: randomId(), expiresAt });
}

/** Takes an approval out of its tenant's inbox. */
export async function removeFromInbox(table: Table, tenant: string | undefined, id: string): Promise<void> {
  await table.delete(keyOf(tenant, id));
}

/** A tenant's inbox, in the order of its ids. */
export async function readInbox(
  table: Table,
  tenant: string | undefined,
  range: { readonly after: string | undefined; readonly limit: number },
): Promise<InboxItem[]> {
  return (await table.query(keyOf(tenant, '').partition, range)).map(({ data }) => data as InboxItem);
}
