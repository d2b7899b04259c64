// A link for a caller whose client cannot be asked. Its ticket finds whom it is for, and grants nothing.
import { paths } from '../../../catalog/catalog.js';
import { randomId } from '../../../json/identifiers.js';
import type { Target } from '../target.js';
import type { Holder } from './grants.js';

const lifetimeMs = 86_400_000;

const keyOf = ({ connection }: Target, ticket: string): { partition: string; sort: string } => ({
  partition: `invitation#${ticket}`,
  sort: connection.name,
});

/** Makes a link with which only this holder can connect. */
export async function invite(target: Target, holder: Holder, signal: AbortSignal): Promise<string> {
  const { runtime, connection } = target;
  const ticket = randomId();
  const item = { ...keyOf(target, ticket), data: holder, revision: randomId(), expiresAt: Date.now() + lifetimeMs };
  await (await runtime.table(signal)).put(item);
  return `${runtime.deployment.origin}${paths.connections}/${connection.name}/${ticket}`;
}

/** Whom a ticket was made for, unless it has expired. */
export async function invitedBy(target: Target, ticket: string, signal: AbortSignal): Promise<Holder | undefined> {
  return (await (await target.runtime.table(signal)).get(keyOf(target, ticket)))?.data as Holder | undefined;
}
