import type { Question, SamplingAnswer, SamplingRequest } from '../../core/definitions/asks.js';
import type { ContentBlock } from '../../core/content.js';
import { isProblem } from '../../core/problem.js';
import { faults, invalid } from '../../core/problems.js';
import { own, quote, type JsonObject } from '../../json/values.js';
import { errorsIn } from '../../pipeline/input/validate.js';
import type { Parsed } from '../../schema/library.js';
import { hasLibrary, listingOf } from '../../schema/origins.js';

interface ToolUse {
  readonly type: 'tool_use';
  readonly id: string;
  readonly name: string;
  readonly input: JsonObject;
}

type Block = ContentBlock | ToolUse;

/** A model's turn, once it has passed `protocolSchemas.samplingResult`. */
export interface Turn {
  readonly content: Block | readonly Block[];
  readonly model: string;
  readonly stopReason?: string;
}

/** What a handler passes to `ask.sampling`. */
export type Conversation = SamplingRequest & { readonly tools?: Readonly<Record<string, (input: never) => unknown>> };

type Tools = NonNullable<Extract<Question, { sampling: unknown }>['sampling']['tools']>;

/** What the loop needs of its round. */
export interface Sampler {
  readonly key: string;
  readonly tools: Tools;
  /** Runs a tool's work as the step with this key. */
  once(key: string, work: () => unknown): Promise<unknown>;
  askModel(key: string, request: JsonObject): Promise<Turn>;
}

async function parseArguments(value: unknown, schema: object): Promise<Parsed> {
  return hasLibrary(schema) ? (await import('../../schema/library.js')).parseWithLibrary(value, schema) : { value };
}

const textBlock = (text: string): ContentBlock => ({ type: 'text', text });

/** A model's mistake and a tool's problem go back to the model. An exception fails the call, as its text is not for a client. */
async function useTool({ id, name, input }: ToolUse, declared: Tools, { tools }: Conversation): Promise<JsonObject> {
  const result = (text: string, isError?: true): JsonObject => ({
    type: 'tool_result',
    toolUseId: id,
    content: [textBlock(text)],
    isError,
  });
  const schema = own(declared, name)?.input;
  const run = own(tools, name);
  if (!schema || !run)
    return result(`There is no tool ${quote(name)}. Use one of ${Object.keys(declared).join(', ')}.`, true);
  const valid = structuredClone(input);
  const errors = await errorsIn(valid, schema);
  const parsed = errors.length > 0 ? { errors } : await parseArguments(valid, schema);
  if ('errors' in parsed) return result(invalid(parsed.errors.slice(0, 3)).message, true);
  try {
    const value = await run(parsed.value as never);
    if (isProblem(value)) throw value;
    return result(typeof value === 'string' ? value : JSON.stringify(value ?? null));
  } catch (thrown) {
    if (isProblem(thrown)) return result(thrown.message, true);
    throw thrown;
  }
}

/** Asks the model, and runs the tools that it calls, until it answers. Each turn is a question, and each use of a tool a step. */
export async function sample(sampler: Sampler, conversation: Conversation): Promise<SamplingAnswer> {
  const {
    messages: opening,
    maxTurns = 5,
    maxTokens,
    systemPrompt,
    temperature,
    stopSequences,
    modelPreferences,
  } = conversation;
  const settings = { maxTokens, systemPrompt, temperature, stopSequences, modelPreferences };
  const listed = Object.entries(sampler.tools).map(([name, { description, input }]) => ({
    name,
    description,
    inputSchema: listingOf(input),
  }));
  const first = typeof opening === 'string' ? [{ role: 'user', content: opening }] : opening;
  let messages: JsonObject[] = first.map(({ role, content }) => ({
    role,
    content: typeof content === 'string' ? textBlock(content) : content,
  }));
  for (let turn = 1; ; turn++) {
    const key = turn === 1 ? sampler.key : `${sampler.key}/turn-${turn}`;
    const last = turn >= maxTurns;
    const offered = listed.length > 0 ? { tools: listed, toolChoice: { mode: last ? 'none' : 'auto' } } : {};
    const { content, model, stopReason } = await sampler.askModel(key, { messages, ...settings, ...offered });
    const blocks = [content].flat();
    const uses = blocks.filter((block) => block.type === 'tool_use');
    if (uses.length === 0) {
      const text = blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('');
      return { text, content: blocks.filter((block) => block.type !== 'tool_use'), model, stopReason };
    }
    if (last) throw faults.runLimit(`The model was still calling tools after ${turn} turns (maxTurns).`);
    const results: unknown[] = [];
    for (const [index, use] of uses.entries()) {
      results.push(await sampler.once(`tool#${index}#${key}`, () => useTool(use, sampler.tools, conversation)));
    }
    messages = [...messages, { role: 'assistant', content: blocks }, { role: 'user', content: results }];
  }
}
