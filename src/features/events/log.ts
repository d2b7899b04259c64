// The event log of one tenant. Its order owes nothing to a clock.
//
// An event is added by one conditional write of the log's head, which gives it the next number and holds the event
// itself. Before the head moves on, the event is copied to an item of its own, by its emitter or by the next one. So a
// reader that has seen number n in the head can find every event up to n, and one that is missing has expired.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Item, Key, Table } from '../../core/ports.js';
import { digest, randomId } from '../../json/identifiers.js';
import { items, newItem, type Items } from '../../storage/items.js';
import { backoff } from '../../time/backoff.js';

/** One tenant's log. */
export interface Log {
  readonly table: Table;
  readonly id: string;
}

/** A place in a log: just after the event with this number. */
export interface Position {
  /** Drawn at the log's first event, so that a position in another log, or in a table that was replaced, is known. */
  readonly epoch: string;
  readonly sequence: number;
}

/** What is added to a log. */
export interface NewEvent {
  readonly id: string;
  /** The id of the event's definition: `event:refunds.refunded`, or `resource:refunds.record` for a change of that resource. */
  readonly entry: string;
  readonly tenant?: string;
  readonly payload: unknown;
  /** Epoch milliseconds, by the emitter's clock. */
  readonly at: number;
  readonly expiresAt: number;
}

/** An event in a log. */
export interface LoggedEvent extends NewEvent, Position {}

interface Head extends Position {
  /** The newest event, until it has an item of its own. */
  readonly newest?: LoggedEvent;
}

/** Events that follow one another with none missing. */
export interface Page {
  /** Where they start. It is later than what was asked for if there is a gap. */
  readonly start: Position;
  readonly gap: boolean;
  readonly events: readonly LoggedEvent[];
  readonly end: Position;
  readonly hasMore: boolean;
}

const beginning: Position = { epoch: '', sequence: 0 };

const pageSize = 100;

/** The id of a tenant's log. An app without tenants has one log. */
export const logIdOf = (tenant: string | undefined): string => digest(['events', tenant ?? null]);

/** Only the position of something that has one. */
export const positionOf = ({ epoch, sequence }: Position): Position => ({ epoch, sequence });

const partitionOf = ({ id }: Log): string => `events#${id}`;

const headKey = (log: Log): Key => ({ partition: partitionOf(log), sort: 'head' });

const eventsOf = (log: Log): Items<LoggedEvent> => items(log.table, partitionOf(log));

const sortOf = (sequence: number): string => `event#${String(sequence).padStart(16, '0')}`;

const headIn = (item: Item | undefined): Head => (item?.data as Head | undefined) ?? beginning;

/** The event that a write of this item adds to a log, if it adds one. */
export function eventAddedBy(item: Item): LoggedEvent | undefined {
  return item.partition.startsWith('events#') && item.sort === 'head' ? headIn(item).newest : undefined;
}

/** The position after the newest event. */
export async function endOf(log: Log): Promise<Position> {
  return positionOf(headIn(await log.table.get(headKey(log))));
}

function copyOut(log: Log, event: LoggedEvent): Promise<boolean> {
  return eventsOf(log).put(sortOf(event.sequence), event, event.expiresAt);
}

/** The next events after a position. A position that the log never had is a gap up to the log's end. */
export async function readPage(log: Log, after: Position, limit = pageSize): Promise<Page> {
  const head = headIn(await log.table.get(headKey(log)));
  const last = positionOf(head);
  const isForeign = after.sequence > head.sequence || (after.sequence > 0 && after.epoch !== head.epoch);
  const nothing = (gap: boolean): Page => ({ start: last, gap, events: [], end: last, hasMore: false });
  if (isForeign || after.sequence === head.sequence) return nothing(isForeign);
  const listed = await eventsOf(log).list({ prefix: 'event#', after: sortOf(after.sequence), limit });
  const found = listed.filter(({ sequence }) => sequence <= head.sequence);
  const { newest } = head;
  if (newest && newest.expiresAt > Date.now() && listed.length < limit && found.at(-1)?.sequence !== newest.sequence)
    found.push(newest);
  const [first] = found;
  if (!first) return nothing(true);
  // Emitters' clocks differ, so an event can expire before an earlier one. The next page reports that gap.
  const events = found.filter(({ sequence }, index) => sequence === first.sequence + index);
  const end = { ...last, sequence: first.sequence + events.length - 1 };
  const start = { ...last, sequence: first.sequence - 1 };
  return { start, gap: start.sequence > after.sequence, events, end, hasMore: end.sequence < head.sequence };
}

async function tryToAppend(log: Log, given: NewEvent): Promise<boolean> {
  const stored = await log.table.get(headKey(log));
  const head = headIn(stored);
  if (head.newest) await copyOut(log, head.newest);
  const position = { epoch: head.epoch || randomId().slice(0, 12), sequence: head.sequence + 1 };
  const newest = { ...given, ...position };
  const item = newItem(headKey(log), { ...position, newest });
  const wasAdded = async (): Promise<boolean> => (await readPage(log, head, 1)).events[0]?.id === given.id;
  const isAdded = await log.table.put(item, stored?.revision ?? null).catch(async (error: unknown) => {
    // The reply may have been lost after the write was made.
    if (await wasAdded()) return true;
    throw error;
  });
  if (!isAdded) return false;
  // The head never expires, so the payload leaves it. The revision stays, or this write would make other emitters
  // start again. A failure loses nothing: readers find the event in the head, and the next emitter copies it.
  await copyOut(log, newest)
    .then(() => log.table.put({ ...item, data: position }, item.revision))
    .catch(() => undefined);
  return true;
}

/** Adds an event. An emitter that loses a race tries again after a random pause, until `signal` aborts. */
export async function append(log: Log, event: NewEvent, signal: AbortSignal): Promise<void> {
  for (let losses = 0; !(await tryToAppend(log, event)); losses++) {
    signal.throwIfAborted();
    if (losses >= 2) await sleep(backoff({ first: 1, longest: 250, jitter: [0, 1] }, losses), undefined, { signal });
  }
}
