import { EventEmitter, on } from 'node:events';
import type { ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from '../../auth/loopback.js';
import { apis, type Move, type OfferedTool } from './apis.js';

/** What a product has sent its model, when it is the model's turn. */
export interface Turn {
  readonly tools: readonly OfferedTool[];
  /** All the text that is new since the model's last move. */
  readonly shown: string;
  /** The whole request. */
  readonly request: string;
}

/** A model whose moves are made by a script. */
export interface Model {
  readonly url: string;
  /** The turn that is open. Waits for the product's first request. */
  turn(): Promise<Turn>;
  /** Ends the open turn with a move, and waits for the next. */
  play(move: Move): Promise<Turn>;
  close(): Promise<unknown>;
}

/** Each API has its own nesting, and keeps what a model reads under one of these names. */
const readable = new Set(['content', 'text', 'output', 'error']);

function textsIn(value: unknown, name = ''): string[] {
  if (typeof value === 'string') return readable.has(name) ? [value] : [];
  return Object.entries(value ?? {}).flatMap(([key, member]) => textsIn(member, key));
}

function send(response: ServerResponse, answer: object | (object | string)[]): void {
  if (!Array.isArray(answer))
    return void response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  const frame = (event: any): string =>
    `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;
  response.setHeader('content-type', 'text/event-stream').end(answer.map(frame).join(''));
}

/** Serves the model on loopback. `signal` ends any wait for a turn. */
export async function startModel(signal: AbortSignal, onTurn: (turn: Turn) => void): Promise<Model> {
  const requests = new EventEmitter();
  const turns = on(requests, 'turn', { signal });
  let count = 0;
  const { origin, close } = await listen(async (request, response) => {
    const { url = '' } = request;
    const sent = await text(request).catch(() => '');
    const tokens = Math.ceil(sent.length / 4);
    if (/count_?tokens/i.test(url)) return send(response, { input_tokens: tokens, totalTokens: tokens });
    const api = apis.find(({ path }) => path.test(url));
    if (!api || !sent) return void response.writeHead(404).end('{}');
    const body = JSON.parse(sent);
    const answer = (move: Move): void => send(response, api.answer(move, ++count, body.stream ?? /stream/.test(url)));
    const tools = api.tools(body);
    // A request without tools, or for a fixed format, is a side job, such as naming the conversation.
    if (tools.length === 0 || body.text?.format) return answer({ text: '{"title":"Test"}' });
    const turn = { tools, shown: textsIn(api.news(body)).join('\n'), request: sent };
    onTurn(turn);
    requests.emit('turn', turn, answer);
  });

  let open: Promise<[Turn, (move: Move) => void]> | undefined;
  const opened = () => (open ??= turns.next().then(({ value }) => value as [Turn, (move: Move) => void]));
  const turn = async (): Promise<Turn> => (await opened())[0];
  return {
    url: origin,
    turn,
    async play(move) {
      const [, answer] = await opened();
      open = undefined;
      answer(move);
      return turn();
    },
    close,
  };
}
