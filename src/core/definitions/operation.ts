import type { Questions } from './asks.js';
import type { Connections } from './connection.js';
import type { Content } from '../content.js';
import type { Context } from '../context.js';
import type { Awaitable, Definition } from './definition.js';
import type { Problem } from '../problem.js';
import type { Accepted, noInput, Schema, StandardSchema, Validated } from '../schema.js';
import type { View } from './view.js';

/** Hints that help a client decide when to ask the user before a call. */
export interface ToolAnnotations {
  /** A name for people, where Claude's directory looks for it. Clients prefer the definition's own `title`. */
  readonly title?: string;
  readonly readOnlyHint?: boolean;
  readonly destructiveHint?: boolean;
  readonly idempotentHint?: boolean;
  readonly openWorldHint?: boolean;
}

/** A method and a path, such as `GET /clients/{id}`. */
export type RestRoute = `${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} /${string}`;

/** How an operation runs as a task. */
export interface TaskOptions {
  /** `optional` also serves MCP clients that know nothing of tasks. */
  readonly mode: 'optional' | 'required';
  /** How long the task and its result are kept, from its start. Default one day. */
  readonly retentionSeconds?: number;
  /** How often clients are told to poll. Default 1,000. */
  readonly pollIntervalMs?: number;
}

type Returned<Output> = Output | Content<Output> | Problem;

/**
 * Is `never`. It mentions `O`, a `const` type parameter, so that the compiler keeps a returned `'ok'` from
 * widening to `string`.
 */
type KeepLiterals<O> = [O] extends [never] ? NoInfer<O> : never;

/** What `run` may return under the output schema `O`: its data, content with that data, or a problem. */
export type OperationResult<O> = Returned<O extends Schema | StandardSchema ? Accepted<O> : unknown> | KeepLiterals<O>;

/** What `defineOperation` takes, for the input schema `I`, the output schema `O`, the questions `Q` and the connections `C`. */
export interface OperationDefinition<
  I extends Schema | StandardSchema,
  O,
  Q,
  Input = Validated<I>,
  Prepared = undefined,
  Result = OperationResult<O>,
  C = unknown,
> extends Definition<Input, Q> {
  /** An object schema. Without one, the operation takes no arguments. */
  readonly input?: I;
  /** Data that breaks this schema is an `internal-error`, and is not sent. */
  readonly output?: O;
  /** The names that it had, such as `orders.refund`. It takes over their runs, approvals, keys, kept results and switches. */
  readonly formerly?: readonly string[];
  /** Replaces the tool name, `<module>_<key>`. */
  readonly toolName?: string;
  readonly annotations?: ToolAnnotations;
  /** Shows its results in a client with MCP Apps. */
  readonly view?: View;
  /** Whom a host lets call it: `['app']` is only the app's views. Default both. It is not access control. */
  readonly visibility?: readonly ('model' | 'app')[];
  /** Where it can be called, besides REST. Default both. */
  readonly surfaces?: readonly ('mcp' | 'rpc')[];
  /** Exposes it on REST. The default `status` is 200. */
  readonly rest?: RestRoute | { readonly route: RestRoute; readonly status: number };
  /** Lets a caller send an idempotency key, so that a repeat gets the first result. */
  readonly idempotent?: boolean;
  /** Runs it on the worker, where it can outlast the request. */
  readonly task?: TaskOptions['mode'] | TaskOptions;
  /** The other systems that it may call, by the names that it finds them under in `context.connections`. */
  readonly connections?: C & Connections;
  /** Runs in the request, before a task starts, and is replayed with `run`. Its result is `run`'s third argument. */
  readonly prepare?: (input: Input, context: Context<Q, C>) => Awaitable<Prepared>;
  readonly run: (input: Input, context: Context<Q, C>, prepared: Exclude<Prepared, Problem>) => Awaitable<Result>;
}

/** An operation, ready for a module. The type parameters are what a caller sends and gets. */
export interface Operation<Input = unknown, Output = unknown> {
  readonly kind: 'operation';
  /** Never set. It carries the types to `testClient`. */
  readonly types?: { readonly input: Input; readonly output: Output };
  /** @internal */
  readonly definition: OperationDefinition<Schema, Schema, Questions, unknown, unknown, unknown>;
}

/** Defines a business operation once, for MCP, JSON-RPC and REST. Its types come from its schemas. */
export function defineOperation<
  const I extends Schema | StandardSchema = typeof noInput,
  const O extends Schema | StandardSchema | undefined = undefined,
  const Q extends Questions | undefined = undefined,
  Prepared = undefined,
  // The rest follow from the schemas. NoInfer keeps the compiler from taking them from anywhere else.
  Input = Validated<I>,
  Output = O extends Schema | StandardSchema ? Accepted<O> : unknown,
  const Result extends Returned<Output> = Output | Content<Output> | Problem,
  Sent = Accepted<I>,
  Received = O extends Schema | StandardSchema ? Validated<O> : unknown,
  C = unknown,
>(
  definition: OperationDefinition<I, O, Q, NoInfer<Input>, Prepared, Result, C>,
): Operation<NoInfer<Sent>, NoInfer<Received>> {
  return { kind: 'operation', definition: definition as unknown as Operation['definition'] };
}
