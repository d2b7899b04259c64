import type { ExchangeOptions } from '../client/mcp.js';
import type { Root } from '../../core/definitions/asks.js';
import { objectOf, own, type JsonObject } from '../../json/values.js';

/** What a client answers to a question: a user's choice, the model's text or whole message, or the roots. */
export type TestAnswer =
  | { readonly action: 'accept'; readonly content?: Readonly<Record<string, unknown>> }
  | { readonly action: 'decline' | 'cancel' }
  | string
  | { readonly role: 'assistant'; readonly model: string; readonly content: unknown; readonly stopReason?: string }
  | { readonly roots: readonly Root[] };

/** How a call is made. */
export interface CallOptions {
  /** By default MCP, else JSON-RPC, else REST: the first that has the operation. */
  readonly surface?: 'mcp' | 'rpc' | 'rest';
  readonly idempotencyKey?: string;
  /** By the question's name. A function is given the question as MCP sends it. Without this, the client can take none. */
  readonly answers?: Readonly<
    Record<string, TestAnswer | ((question: Readonly<Record<string, unknown>>) => TestAnswer | Promise<TestAnswer>)>
  >;
}

/** How often a test polls a task. */
export const pollMs = 10;

/** Carries an MCP exchange through with the given answers. */
export function exchangeOf({ answers }: CallOptions, headers?: Readonly<Record<string, string>>): ExchangeOptions {
  async function answer(key: string, { params }: JsonObject): Promise<unknown> {
    // A question that is asked more than once gets a suffix.
    const given = own(answers, key) ?? own(answers, key.replace(/[^\w-].*$/, ''));
    if (given === undefined) throw new Error(`The handler asked "${key}". Add it to the call's answers.`);
    const reply = typeof given === 'function' ? await given(objectOf(params)) : given;
    if (typeof reply !== 'string') return reply;
    return { role: 'assistant', model: 'test', content: { type: 'text', text: reply }, stopReason: 'endTurn' };
  }
  return { headers, pollMs, answer: answers && answer };
}
