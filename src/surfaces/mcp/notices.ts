import { noticeLevels, type Notice, type NoticeLevel } from '../../core/context.js';
import { reportException } from '../../pipeline/observe.js';
import type { McpRequest } from './request.js';

/** The level that this value names. */
export function levelOf(value: unknown): NoticeLevel | undefined {
  return noticeLevels.find((level) => level === value);
}

/** Collects a call's notices for its buffered body. */
export interface NoticeBuffer {
  readonly add: (notice: Notice) => void;
  readonly notices: readonly Notice[];
}

const mostText = 256 * 1024;

/** A buffer that drops its oldest notices when it is full, and progress that does not grow, which MCP forbids. */
export function createNoticeBuffer(): NoticeBuffer {
  const notices: Notice[] = [];
  let size = 0;
  let reached = -Infinity;
  return {
    notices,
    add(notice) {
      if (notice.kind === 'progress') {
        if (!Number.isFinite(notice.progress) || notice.progress <= reached) return;
        reached = notice.progress;
      }
      notices.push(notice);
      size += JSON.stringify(notice).length;
      while (size > mostText) size -= JSON.stringify(notices.shift()).length;
    },
  };
}

/** Gives a function that writes a notice as a notification, or as nothing if the client did not ask for it. */
export async function notifier(
  request: Pick<McpRequest, 'invocation' | 'logLevel'>,
  notices: readonly Notice[],
  progressToken: string | number | undefined,
  _meta?: object,
): Promise<(notice: Notice) => object[]> {
  // The log level is read only if there is a log message, and failing to read it must not cost the caller their result.
  const level = notices.some(({ kind }) => kind === 'log')
    ? await request.logLevel().catch((error: unknown) => {
        reportException(request.invocation, error);
        return undefined;
      })
    : undefined;
  const notification = (name: string, params: object): object[] => [
    { jsonrpc: '2.0', method: `notifications/${name}`, params: { ...params, _meta } },
  ];
  return (notice) => {
    if (notice.kind === 'progress') {
      const { progress, total, message } = notice;
      return progressToken === undefined ? [] : notification('progress', { progressToken, progress, total, message });
    }
    const wanted = level !== undefined && noticeLevels.indexOf(notice.level) >= noticeLevels.indexOf(level);
    return wanted ? notification('message', { level: notice.level, data: notice.data }) : [];
  };
}
