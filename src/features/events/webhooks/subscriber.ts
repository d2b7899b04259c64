// One item lists all of an owner's subscriptions, so that racing requests cannot pass the limit together.
import { ownerOf, type CallerRecord } from '../../../core/caller.js';
import type { Key, Table } from '../../../core/ports.js';
import { subscriptionProblems } from '../problems.js';
import { update } from '../update.js';

/** A subscription in its owner's list. `callback` is the digest of a URL that has been verified. */
export interface Listed {
  readonly id: string;
  readonly callback: string;
  readonly expiresAt: number;
}

interface Subscriber {
  readonly subscriptions: readonly Listed[];
  readonly expiresAt: number;
}

const keyOf = (caller: CallerRecord): Key => ({ partition: `subscriber#${ownerOf(caller)}`, sort: 'webhooks' });

const liveIn = (stored: Subscriber | undefined): Listed[] =>
  stored?.subscriptions.filter(({ expiresAt }) => expiresAt > Date.now()) ?? [];

/** The caller's subscriptions. */
export async function listedFor(table: Table, caller: CallerRecord): Promise<Listed[]> {
  return liveIn((await table.get(keyOf(caller)))?.data as Subscriber | undefined);
}

/** Throws the problem if this subscription would be one too many. */
export function requireRoom(listed: readonly Listed[], id: string, most: number): void {
  if (listed.length < most || listed.some((one) => one.id === id)) return;
  throw subscriptionProblems.tooMany(`A caller may have ${most} subscriptions (limits.subscriptions).`);
}

/** Adds a subscription to the caller's list, or renews it there. */
export async function list(table: Table, caller: CallerRecord, added: Listed, most: number): Promise<void> {
  await update<Subscriber>(table, keyOf(caller), (stored) => {
    const live = liveIn(stored);
    requireRoom(live, added.id, most);
    const subscriptions = [...live.filter(({ id }) => id !== added.id), added];
    return { subscriptions, expiresAt: Math.max(...subscriptions.map(({ expiresAt }) => expiresAt)) };
  });
}

/** Takes a subscription off the caller's list. Given its expiry, it leaves one that has been renewed since. */
export async function unlist(table: Table, caller: CallerRecord, id: string, expiresAt?: number): Promise<void> {
  const isIt = (one: Listed): boolean => one.id === id && (expiresAt ?? one.expiresAt) === one.expiresAt;
  await update<Subscriber>(
    table,
    keyOf(caller),
    (stored) => stored && { ...stored, subscriptions: liveIn(stored).filter((one) => !isIt(one)) },
  );
}
