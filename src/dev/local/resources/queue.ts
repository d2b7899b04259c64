import { randomUUID } from 'node:crypto';
import { openFolder } from './folder.js';
import { createTurns } from './turns.js';

/** A message as it is kept. */
export interface QueuedMessage {
  readonly id: string;
  readonly body: string;
  /** Its `MessageGroupId`. A message without one is a group of its own. */
  readonly group?: string;
  readonly sentAt: number;
  readonly receives: number;
}

/** What a queue feeds, and when it gives up. */
export interface QueueOptions {
  /** Keeps messages across restarts. */
  readonly directory?: string;
  /** The queue's own folder in that directory. */
  readonly folder: string;
  /** Handles one delivery. True acknowledges it. */
  readonly consume: (message: QueuedMessage, receipt: string) => Promise<boolean>;
  readonly onDeadLetter: (message: QueuedMessage) => void;
  readonly maxReceives: number;
  /** The wait after a failed delivery whose consumer set no visibility of its own. */
  readonly retryMs?: number;
}

/** A fair queue and the event source mapping that empties it. */
export interface Queue {
  send(body: string, delayMs: number, group?: string): QueuedMessage;
  /** Sets when a delivered message is next delivered. False unless the receipt is its latest. */
  hold(receipt: string, delayMs: number): boolean;
  /** Begins to deliver. */
  start(): void;
  stop(): void;
}

interface Entry {
  message: QueuedMessage;
  receipt?: string;
  /** Set while the message waits to become visible. */
  timer?: NodeJS.Timeout;
}

/** The most messages of one queue that are being handled at once. */
export const queueConcurrency = 4;

/** A queue that delivers at least once. What an earlier process left is visible at once. */
export function createQueue(options: QueueOptions): Queue {
  const { directory, folder, consume, onDeadLetter, maxReceives, retryMs = 1000 } = options;
  const kept = openFolder<QueuedMessage>(directory, folder);
  const deadLetters = openFolder<QueuedMessage>(directory, 'dead-letters');
  const left = [...kept.found.values()].sort((a, b) => a.sentAt - b.sentAt);
  const visible = createTurns<Entry>(({ message }) => message.group ?? message.id);
  for (const message of left) visible.add({ message });
  const byReceipt = new Map<string, Entry>();
  const delivering: Entry[] = [];
  let started = false;

  function withdraw(entry: Entry): void {
    clearTimeout(entry.timer);
    entry.timer = undefined;
    visible.delete(entry);
  }

  function showAfter(entry: Entry, delayMs: number): void {
    withdraw(entry);
    entry.timer = setTimeout(() => {
      visible.add(entry);
      deliverVisible();
    }, delayMs).unref();
  }

  async function deliver(entry: Entry): Promise<void> {
    const receipt = randomUUID();
    entry.message = { ...entry.message, receives: entry.message.receives + 1 };
    entry.receipt = receipt;
    byReceipt.set(receipt, entry);
    kept.write(entry.message.id, entry.message);
    const acknowledged = await consume(entry.message, receipt).catch(() => false);
    // If the message has been delivered again since, this receipt is stale and must not delete it.
    if (!started || !byReceipt.has(receipt)) return;
    if (acknowledged) {
      withdraw(entry);
      byReceipt.delete(receipt);
      kept.remove(entry.message.id);
    } else if (!entry.timer) showAfter(entry, retryMs);
  }

  function deliverVisible(): void {
    while (started && delivering.length < queueConcurrency) {
      const entry = visible.take(delivering);
      if (!entry) return;
      withdraw(entry);
      byReceipt.delete(entry.receipt ?? '');
      if (entry.message.receives >= maxReceives) {
        deadLetters.write(entry.message.id, entry.message);
        kept.remove(entry.message.id);
        onDeadLetter(entry.message);
        continue;
      }
      delivering.push(entry);
      void deliver(entry).finally(() => {
        delivering.splice(delivering.indexOf(entry), 1);
        deliverVisible();
      });
    }
  }

  return {
    send(body, delayMs, group) {
      const message = { id: randomUUID(), body, group, sentAt: Date.now(), receives: 0 };
      kept.write(message.id, message);
      showAfter({ message }, delayMs);
      return message;
    },
    hold(receipt, delayMs) {
      const entry = byReceipt.get(receipt);
      if (entry) showAfter(entry, delayMs);
      return entry !== undefined;
    },
    start() {
      started = true;
      deliverVisible();
    },
    stop: () => void (started = false),
  };
}
