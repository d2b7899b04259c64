import type { Notice } from '../core/context.js';
import { clip } from '../json/values.js';

/** A handler's notice, or word that a question's page has been completed, or that the question with this `sequence` is withdrawn. */
export type News =
  | Notice
  | { readonly kind: 'page-completed'; readonly key: string }
  | { readonly kind: 'withdrawn'; readonly key: string; readonly sequence: number };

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

interface Sized<T> {
  readonly item: T;
  readonly size: number;
}

const sized = <T>(item: T): Sized<T> => ({ item, size: JSON.stringify(item).length });

/** Whether progress is worth telling. MCP wants it to grow. */
const passes = ({ progress }: Progress, latest?: Progress): boolean =>
  Number.isFinite(progress) && progress > (latest?.progress ?? -Infinity);

/** The outbox with these added. It holds only the latest progress, and drops the oldest log messages when full. */
export function post(outbox: Outbox, ...added: readonly News[]): Outbox {
  let { sequence, items } = outbox;
  for (const news of added) {
    if (news.kind !== 'progress') items = [...items, { sequence: ++sequence, news }];
    else if (passes(news, progressOf({ sequence, items }))) {
      const short = { ...news, message: news.message && clip(news.message, 1000) };
      items = [...items.filter((item) => item.news.kind !== 'progress'), { sequence: ++sequence, news: short }];
    }
  }
  if (sequence === outbox.sequence) return outbox;
  let excess = JSON.stringify(items).length - mostText;
  const isKept = (item: Outbox['items'][number]): boolean => {
    if (excess <= 0 || item.news.kind === 'progress') return true;
    excess -= sized(item).size;
    return false;
  };
  return { sequence, items: items.filter(isKept) };
}

/** Holds a handler's notices until the next write. */
export interface PendingNotices {
  readonly add: (notice: Notice) => void;
  isEmpty(): boolean;
  /** Gives the notices in their order, and forgets them. */
  take(): Notice[];
}

/** Keeps no more than an outbox would, so that a notice costs the same however many came before it. */
export function createPendingNotices(keepsLog: boolean): PendingNotices {
  const kept = new Set<Sized<Notice>>();
  let progress: Sized<Notice & Progress> | undefined;
  let size = 0;
  return {
    isEmpty: () => kept.size === 0,
    add(notice) {
      if (notice.kind === 'progress') {
        if (!passes(notice, progress?.item)) return;
        if (progress) kept.delete(progress);
        kept.add((progress = { item: notice, size: 0 }));
      } else if (keepsLog) {
        const log = sized(notice);
        if (log.size > mostText / 2) return;
        kept.add(log);
        size += log.size;
        for (const oldest of kept) {
          if (size <= mostText) break;
          if (oldest !== progress) kept.delete(oldest);
          size -= oldest.size;
        }
      }
    },
    take() {
      const notices = [...kept].map(({ item }) => item);
      kept.clear();
      size = 0;
      return notices;
    },
  };
}
