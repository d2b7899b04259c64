// The four APIs through which the products reach a model, as far as a script needs them.

/** A tool that a product offers its model. */
export interface OfferedTool {
  readonly name: string;
  readonly namespace?: string;
  readonly description?: string;
}

/** A call of an offered tool. A tool that takes free text, such as JavaScript, has a string as its input. */
export interface ToolUse {
  readonly tool: OfferedTool;
  readonly input: object | string;
}

/** What the model does with its turn. */
export type Move = ToolUse | { readonly text: string };

export interface Api {
  readonly path: RegExp;
  tools(body: any): OfferedTool[];
  /** What the request adds to the conversation since the model's last turn. */
  news(body: any): unknown;
  /** The answer as one JSON value, or as a list of server-sent events. */
  answer(move: Move, id: number, streams: boolean): object | (object | string)[];
}

const since = (items: any[], isModel: (item: any) => boolean): any[] => items.slice(items.findLastIndex(isModel) + 1);

const anthropic: Api = {
  path: /\/messages(\?|$)/,
  tools: (body) => body.tools ?? [],
  news: (body) => since(body.messages, ({ role }) => role === 'assistant'),
  answer(move, id, streams) {
    const usage = { input_tokens: 10, output_tokens: 1 };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'scripted', content: [], usage };
    const [block, empty, delta, stop_reason] =
      'tool' in move
        ? [
            { type: 'tool_use', id: `toolu_${id}`, name: move.tool.name, input: move.input },
            { input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(move.input) },
            'tool_use',
          ]
        : [{ type: 'text', text: move.text }, { text: '' }, { type: 'text_delta', text: move.text }, 'end_turn'];
    if (!streams) return { ...message, content: [block], stop_reason };
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: { ...block, ...empty } },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage },
      { type: 'message_stop' },
    ];
  },
};

function responseItem(move: Move, id: number): object {
  if ('text' in move)
    return { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text: move.text }] };
  const call = { call_id: `call_${id}`, name: move.tool.name, namespace: move.tool.namespace };
  return typeof move.input === 'string'
    ? { ...call, type: 'custom_tool_call', input: move.input }
    : { ...call, type: 'function_call', arguments: JSON.stringify(move.input) };
}

const responses: Api = {
  path: /\/responses$/,
  tools: (body) =>
    [body, ...body.input]
      .flatMap(({ tools = [] }) => tools)
      .flatMap((tool) => tool.tools?.map((one: object) => ({ ...one, namespace: tool.name })) ?? tool),
  news: (body) => since(body.input, ({ role, type }) => role === 'assistant' || /_call$/.test(type)),
  answer(move, id) {
    const item = responseItem(move, id);
    const usage = { input_tokens: 10, output_tokens: 1, total_tokens: 11 };
    return [
      { type: 'response.created', response: { id: `resp_${id}` } },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: { id: `resp_${id}`, output: [item], usage } },
    ];
  },
};

const chat: Api = {
  path: /\/chat\/completions$/,
  tools: (body) => (body.tools ?? []).map((tool: any) => tool.function ?? tool.custom),
  news: (body) => since(body.messages, ({ role }) => role === 'assistant'),
  answer(move, id, streams) {
    const call = ({ tool, input }: ToolUse) => ({
      index: 0,
      id: `call_${id}`,
      type: 'function',
      function: { name: tool.name, arguments: JSON.stringify(input) },
    });
    const message = { role: 'assistant', ...('tool' in move ? { tool_calls: [call(move)] } : { content: move.text }) };
    const finish_reason = 'tool' in move ? 'tool_calls' : 'stop';
    const completion = (choice: object) => ({
      id: `chat_${id}`,
      object: streams ? 'chat.completion.chunk' : 'chat.completion',
      created: 1,
      model: 'scripted',
      choices: [{ index: 0, ...choice }],
      usage: { prompt_tokens: 10, completion_tokens: 1, total_tokens: 11 },
    });
    if (!streams) return completion({ message, finish_reason });
    return [completion({ delta: message }), completion({ delta: {}, finish_reason }), '[DONE]'];
  },
};

const gemini: Api = {
  path: /generateContent/i,
  tools: (body) => (body.tools ?? []).flatMap((tool: any) => tool.functionDeclarations ?? []),
  news: (body) => since(body.contents, ({ role }) => role === 'model'),
  answer(move, _id, streams) {
    const part =
      'tool' in move ? { functionCall: { name: move.tool.name, args: move.input }, thoughtSignature: 'eA==' } : move;
    const response = {
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 1, totalTokenCount: 11 },
    };
    return streams ? [response] : response;
  },
};

export const apis: readonly Api[] = [anthropic, responses, chat, gemini];
