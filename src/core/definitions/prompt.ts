import type { Questions } from './asks.js';
import type { ContentBlock } from '../content.js';
import type { Context } from '../context.js';
import type { Awaitable, Completer, Definition } from './definition.js';
import type { Problem } from '../problem.js';
import type { noInput, Schema, StandardSchema, Validated } from '../schema.js';

/** One message of a prompt. */
export interface PromptMessage {
  readonly role: 'user' | 'assistant';
  readonly content: ContentBlock;
}

/** What `definePrompt` takes. */
export interface PromptDefinition<I extends Schema | StandardSchema, Q, Input = Validated<I>> extends Definition<
  Input,
  Q
> {
  /** Replaces the prompt's name, `<module>_<key>`. */
  readonly name?: string;
  /** An object schema. Clients send each argument as text, which is converted to the schema's type. */
  readonly input?: I;
  /** Suggestions for the arguments. An `enum` suggests its own values. */
  readonly complete?: Readonly<Record<string, Completer>>;
  /** Gives the messages, or the text of one user message. */
  readonly run: (input: Input, context: Context<Q>) => Awaitable<string | readonly PromptMessage[] | Problem>;
}

/** A prompt, ready for a module. */
export interface Prompt {
  readonly kind: 'prompt';
  /** @internal */
  readonly definition: PromptDefinition<Schema, Questions, unknown>;
}

/** Defines messages that a user can pick in their client. */
export function definePrompt<
  const I extends Schema | StandardSchema = typeof noInput,
  const Q extends Questions | undefined = undefined,
  Input = Validated<I>,
>(definition: PromptDefinition<I, Q, NoInfer<Input>>): Prompt {
  return { kind: 'prompt', definition: definition as unknown as Prompt['definition'] };
}
