// A link for a caller whose client cannot be asked. Its ticket finds whom it is for, and grants nothing.
import { paths } from '../../../catalog/catalog.js';
import type { Table } from '../../../core/ports.js';
import { randomId } from '../../../json/identifiers.js';
import { items, type Items } from '../../../storage/items.js';
import type { Target } from '../target.js';
import type { Holder } from './grants.js';

const lifetimeMs = 86_400_000;

const invitationOf = (table: Table, ticket: string): Items<Holder> => items(table, `invitation#${ticket}`);

/** Makes a link with which only this holder can connect. */
export async function invite(target: Target, holder: Holder, signal: AbortSignal): Promise<string> {
  const { runtime, connection } = target;
  const ticket = randomId();
  await invitationOf(await runtime.table(signal), ticket).put(connection.name, holder, Date.now() + lifetimeMs);
  return `${runtime.deployment.origin}${paths.connections}/${connection.name}/${ticket}`;
}

/** Whom a ticket was made for, unless it has expired. */
export async function invitedBy(target: Target, ticket: string, signal: AbortSignal): Promise<Holder | undefined> {
  return invitationOf(await target.runtime.table(signal), ticket).get(target.connection.name);
}
