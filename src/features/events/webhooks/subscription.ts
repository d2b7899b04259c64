import type { CallerRecord } from '../../../core/caller.js';
import type { Key } from '../../../core/ports.js';
import { seal, unseal } from '../../../storage/seal.js';
import type { Position } from '../log.js';
import type { Failure } from './send.js';

/** A webhook subscription, as it is stored. */
export interface Subscription {
  readonly id: string;
  readonly url: string;
  /** The input as the subscriber sent it. */
  readonly input: unknown;
  /** Who subscribed, as their token described them at the last refresh. */
  readonly caller: CallerRecord;
  /** Its `Secrets`, sealed. */
  readonly secrets: string;
  /** Drawn when it is made. The ids of its messages follow from it. */
  readonly salt: string;
  readonly expiresAt: number;
  /** Every event up to here has been delivered, did not match, or is part of a gap. */
  readonly position: Position;
  /**
   * Events were lost up to `end`, and the subscriber may not know yet. Until it does, its cursors say so, and a
   * subscription that expires hides no gap. `isRefused` means that the receiver does not take such news.
   */
  readonly gap?: { readonly end: Position; readonly isRefused?: boolean };
  /**
   * Keeps other workers away while one delivers, and during the pause before a retry. `successor` is a message that
   * will come when it ends.
   */
  readonly lease?: { readonly holder: string; readonly until: number; readonly successor?: string };
  /** How often the next message has failed. */
  readonly attempts: number;
  /** Set when the receiver seems to be down. Events then wait in the log for the next refresh. */
  readonly isSuspended?: boolean;
  readonly deliveredAt?: number;
  readonly failing?: { readonly since: number; readonly failure: Failure };
}

/** A subscription's secret in base64, and the one that it replaced, while that still signs too. */
export interface Secrets {
  readonly current: string;
  readonly previous?: { readonly secret: string; readonly until: number };
}

/** Where the subscriptions of one log are, and how the keys of those to one event start. */
export function subscriptionsOf(logId: string, entryId: string): { partition: string; prefix: string } {
  return { partition: `webhooks#${logId}`, prefix: `${entryId}#` };
}

/** Where one subscription is. */
export function subscriptionKey(logId: string, entryId: string, id: string): Key {
  const { partition, prefix } = subscriptionsOf(logId, entryId);
  return { partition, sort: prefix + id };
}

/** Encrypts a subscription's secrets with the service's key. */
export function sealSecrets(key: string, id: string, secrets: Secrets): string {
  return seal(key, `webhook ${id}`, secrets);
}

/** Decrypts them. Undefined if the service's key has been changed since. */
export function unsealSecrets(key: string, { id, secrets }: Subscription): Secrets | undefined {
  try {
    return unseal(key, `webhook ${id}`, secrets) as Secrets;
  } catch {
    return undefined;
  }
}
