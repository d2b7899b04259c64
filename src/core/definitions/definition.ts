import type { Access } from '../callers/access.js';
import type { Icon } from '../content.js';
import type { CallContext } from '../context.js';
import type { Middleware } from '../outcome.js';
import type { FieldError, Problem } from '../problem.js';

/** A value, or a promise of it. */
export type Awaitable<T> = T | Promise<T>;

/** What operations, resources and prompts share. */
export interface Definition<Input, Q> {
  /** What it does and when to use it. A model reads this. */
  readonly description: string;
  /** A name for people. */
  readonly title?: string;
  readonly icons?: readonly Icon[];
  readonly access: Access;
  /** Rules that the schema cannot express. Give the errors or a problem, or nothing if the input is fine. */
  readonly check?: (input: Input, context: CallContext) => Awaitable<readonly FieldError[] | Problem | undefined>;
  /** At most `calls` in a window of `perSeconds`, counted across instances, `per` person unless it says otherwise. */
  readonly rateLimit?: {
    readonly calls: number;
    readonly perSeconds: number;
    readonly per?: 'person' | 'client' | 'tenant';
  };
  /** The only parts of the input that its audit records hold, as JSON Pointers: `['/invoiceId']`. */
  readonly audit?: readonly `/${string}`[];
  readonly middleware?: readonly Middleware[];
  /** The questions that the handler may ask. */
  readonly asks?: Q;
  /** Listed with it on MCP, as it is written. */
  readonly _meta?: Readonly<Record<string, unknown>>;
}

/** Suggests values for an argument, from what has been typed and from the other arguments. */
export type Completer = (
  typed: string,
  context: CallContext,
  others: Readonly<Record<string, string>>,
) => Awaitable<readonly string[]>;
