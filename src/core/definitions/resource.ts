import type { Questions } from './asks.js';
import type { ContentAnnotations, ResourceContents } from '../content.js';
import type { Context } from '../context.js';
import type { Awaitable, Completer, Definition } from './definition.js';
import type { Problem } from '../problem.js';
import type { Schema, StandardSchema, Validated } from '../schema.js';

type Listed<Names extends string> = Names extends `${infer First},${infer Rest}` ? First | Listed<Rest> : Names;

type Variables<Uri extends string> = Uri extends `${string}{${infer Name}}${infer Rest}`
  ? Variables<Rest> &
      (Name extends `?${infer Names}`
        ? { readonly [K in Listed<Names>]?: string }
        : { readonly [K in Name extends `+${infer Bare}` ? Bare : Name]: string })
  : unknown;

/** What `defineResource` takes. */
export interface ResourceDefinition<
  Uri extends string,
  I,
  Q,
  Input = I extends Schema | StandardSchema ? Validated<I> : Variables<Uri>,
> extends Definition<Input, Q> {
  /** A URI, or a template with `{name}`, `{+path}` and a closing `{?a,b}`. */
  readonly uri: Uri;
  /** An object schema for the template's variables. Without one they are strings. */
  readonly input?: I;
  readonly mimeType?: string;
  readonly annotations?: ContentAnnotations;
  /** How long a client may keep what it read. Default 0. */
  readonly cacheSeconds?: number;
  /** Lets clients subscribe to it. They hear of each `context.resourceChanged`. */
  readonly subscribe?: boolean;
  /** Suggestions for the template's variables. */
  readonly complete?: Readonly<Record<string, Completer>>;
  readonly run: (
    input: Input,
    context: Context<Q>,
  ) => Awaitable<string | Uint8Array | readonly ResourceContents[] | Problem>;
}

/** A resource, ready for a module. */
export interface Resource {
  readonly kind: 'resource';
  /** @internal */
  readonly definition: ResourceDefinition<string, Schema, Questions, unknown>;
}

/** Defines text or bytes that a client can read by URI. */
export function defineResource<
  const Uri extends string,
  const I extends Schema | StandardSchema | undefined = undefined,
  const Q extends Questions | undefined = undefined,
  Input = I extends Schema | StandardSchema ? Validated<I> : Variables<Uri>,
>(definition: ResourceDefinition<Uri, I, Q, NoInfer<Input>>): Resource {
  return { kind: 'resource', definition: definition as unknown as Resource['definition'] };
}
