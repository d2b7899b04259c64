import type { Notice } from '../../../core/context.js';
import type { News } from '../../../runs/outbox.js';
import type { RunStore } from '../../../runs/run-store.js';
import type { Run } from '../../../runs/run.js';
import { notifier } from '../notices.js';
import { questionId, requestFor, unanswered } from '../questions.js';
import type { McpRequest } from '../request.js';
import { reserved } from '../versions.js';
import type { Position } from './event-id.js';

/** The `_meta` of every message that belongs to a task. */
export function relatedTask({ id }: Run): object {
  return { [reserved.relatedTask]: { taskId: id } };
}

type ProgressNotice = Extract<Notice, { kind: 'progress' }>;

/** A number that is higher than this one, by too little to show. */
const justAbove = (value: number): number => value + Math.max(1e-6, Math.abs(value) * 1e-9);

/**
 * The progress for one body of a stream, if it has any. A poll has some even without news, as that keeps clients from
 * timing out. MCP wants each value to be higher than the last.
 */
export function progressFor(run: Run, position: Position, isPoll: boolean): ProgressNotice | undefined {
  // A task's progress must stop when it ends. A call's may go on until its response.
  if (position.progressToken === undefined || (run.end && position.awaits !== 'call')) return undefined;
  const item = run.outbox.items.find(({ news }) => news.kind === 'progress');
  const latest = item?.news.kind === 'progress' ? item.news : ({ kind: 'progress', progress: 0 } as const);
  const isNew = item !== undefined && item.sequence > position.sequence;
  if (!isNew && (!isPoll || run.end)) return undefined;
  const last = position.progress ?? (isNew || !item ? -Infinity : latest.progress);
  return { ...latest, progress: latest.progress > last ? latest.progress : justAbove(last) };
}

function cancellation(run: Run, key: string, reason: string, _meta: object | undefined): object {
  return {
    jsonrpc: '2.0',
    method: 'notifications/cancelled',
    params: { requestId: questionId(run, key), reason, _meta },
  };
}

/** The notices and questions that the client does not have yet, in order. */
export async function messagesSince(
  request: McpRequest,
  store: RunStore,
  run: Run,
  position: Position,
  progress: ProgressNotice | undefined,
): Promise<{ sequence: number; message: object }[]> {
  const _meta = position.awaits === 'result' ? relatedTask(run) : undefined;
  const isNew = ({ sequence }: { sequence: number }): boolean => sequence > position.sequence;
  const fresh = run.outbox.items.filter(isNew);
  const { sequence: progressAt } = fresh.find(({ news }) => news.kind === 'progress') ?? position;
  const items = [
    ...fresh.filter(({ news }) => news.kind !== 'progress'),
    ...(progress ? [{ sequence: progressAt, news: progress }] : []),
  ];
  const notices = items.flatMap(({ news }) => ('key' in news ? [] : [news]));
  const write = await notifier(request, notices, position.progressToken, _meta);
  const completion = (key: string): object => ({
    jsonrpc: '2.0',
    method: 'notifications/elicitation/complete',
    params: { elicitationId: questionId(run, key), _meta },
  });
  function messagesOf(news: News): object[] {
    if (news.kind === 'page-completed') return [completion(news.key)];
    if (news.kind !== 'withdrawn') return write(news);
    return isNew(news) ? [] : [cancellation(run, news.key, 'The answer is no longer needed.', _meta)];
  }
  const told = items.flatMap(({ sequence, news }) => messagesOf(news).map((message) => ({ sequence, message })));
  const asked = unanswered(run)
    .filter(isNew)
    .map(async (question) => {
      const { method, params } = await requestFor(store, run, question, request.version);
      const message = { jsonrpc: '2.0', id: questionId(run, question.key), method, params: { ...params, _meta } };
      return { sequence: question.sequence, message };
    });
  return [...told, ...(await Promise.all(asked))].sort((a, b) => a.sequence - b.sequence);
}

/** `notifications/cancelled` for each question that the client was sent and has not answered, so that it closes the form. */
export function withdrawalsOf(run: Run, { awaits, sequence }: Position): object[] {
  const _meta = awaits === 'result' ? relatedTask(run) : undefined;
  return (run.end ? (run.withdrawn ?? []) : unanswered(run))
    .filter((question) => question.sequence <= sequence)
    .map(({ key }) => cancellation(run, key, 'The call that asked has ended.', _meta));
}
