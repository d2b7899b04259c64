import type { Notice } from '../core/context.js';
import { clip } from '../core/json.js';

/** A handler's notice, or word that the page of a question has been completed. */
export type News = Notice | { readonly kind: 'page-completed'; readonly key: string };

/** What a run has to tell a client that polls, numbered so that each poll takes up where the last left off. */
export interface Outbox {
  /** The last number given out, to news or to a question. */
  readonly sequence: number;
  readonly items: readonly { readonly sequence: number; readonly news: News }[];
}

/** How far a run has got. */
export type Progress = Omit<Extract<Notice, { kind: 'progress' }>, 'kind'>;

// The outbox is rewritten with every step.
const mostText = 16 * 1024;

/** The latest progress. */
export function progressOf({ items }: Outbox): Progress | undefined {
  const latest = items.map(({ news }) => news).find((news) => news.kind === 'progress');
  return latest && { progress: latest.progress, total: latest.total, message: latest.message };
}

/** The outbox with this added. It holds only the latest progress, and drops the oldest log messages when full. */
export function post(outbox: Outbox, given: News): Outbox {
  let news = given;
  if (news.kind === 'progress') {
    if (!Number.isFinite(news.progress) || news.progress <= (progressOf(outbox)?.progress ?? -Infinity)) return outbox;
    news = { ...news, message: news.message && clip(news.message, 1000) };
  } else if (JSON.stringify(news).length > mostText / 2) return outbox;
  const sequence = outbox.sequence + 1;
  const items = [
    ...outbox.items.filter((item) => news.kind !== 'progress' || item.news.kind !== 'progress'),
    { sequence, news },
  ];
  while (JSON.stringify(items).length > mostText) {
    items.splice(
      items.findIndex((item) => item.news.kind !== 'progress'),
      1,
    );
  }
  return { sequence, items };
}
