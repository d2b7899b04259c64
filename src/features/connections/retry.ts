import { backoff, type Backoff } from '../../time/backoff.js';
import type { Answer } from './answer.js';
import { retryAfterMs } from './retry-after.js';

const passingStatuses = [408, 429, 500, 502, 503, 504];

/** A longer wait is the handler's to decide on: a task can sleep, and a caller can be told. */
const longestPauseMs = 30_000;

const pausesMs: Backoff = { first: 200, longest: longestPauseMs, jitter: [0.5, 1] };

/** Whether sending a request twice does no more than sending it once (RFC 9110, section 9.2.2). */
export function isRepeatable(method: string, headers: Headers): boolean {
  return ['GET', 'HEAD', 'OPTIONS', 'PUT', 'DELETE'].includes(method) || Boolean(headers.get('idempotency-key'));
}

/** How long to wait after a try that got this answer, or none. Undefined if another try is no use before the deadline. */
export function pauseAfter(answer: Answer | undefined, tries: number, deadline: number): number | undefined {
  if (answer && !passingStatuses.includes(answer.status)) return undefined;
  const pause = retryAfterMs(answer?.headers) ?? backoff(pausesMs, tries - 1);
  return pause <= longestPauseMs && Date.now() + pause + 1000 < deadline ? pause : undefined;
}
