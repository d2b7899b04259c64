import type { Caller } from './callers/caller.js';
import type { Awaitable } from './definitions/definition.js';
import type { ToolAnnotations } from './definitions/operation.js';
import type { Problem } from './problem.js';

/** A definition, as a policy sees it. */
export interface PolicyTarget {
  /** As in the log: `refunds.pay`, `resource:refunds.record`, `prompt:refunds.letter` or `event:refunds.paid`. */
  readonly name: string;
  /** Its module's name. */
  readonly module: string;
  /** An operation's annotations. Other definitions have none. */
  readonly annotations: ToolAnnotations;
}

/**
 * Narrows `access` by what is true now. It runs once for each request or round, and may do I/O until `signal` aborts.
 * The function that it gives is asked about each definition, and answers at once: true, false or a problem.
 */
export type Policy = (
  caller: Caller,
  options: { readonly signal: AbortSignal },
) => Awaitable<(target: PolicyTarget) => boolean | Problem>;
