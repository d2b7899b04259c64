import { defineApp, defineModule, type App } from '../../../src/index.js';
import { accept } from '../../support/questions.js';
import { operation } from '../../support/apps.js';
import { createRig } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';

const asks = { sure: { form: { type: 'object', properties: {} } } };

export const confirm = (context: any) => context.ask.form('sure', { message: 'Sure?' });

const yes = (requests: object) => Object.fromEntries(Object.keys(requests).map((key) => [key, accept({})]));

export const kinds = { 'plain call': {}, call: { asks }, task: { asks, task: 'required' } } as const;

interface Options {
  readonly definition?: object;
  readonly module?: object;
  readonly app?: Partial<App>;
  readonly headers?: Record<string, string>;
  /** The time that each of the worker's invocations has. */
  readonly seconds?: number;
}

/** Plays a handler to its end, and says yes to its questions. It is told the number of its round. */
export async function play(
  kind: keyof typeof kinds,
  handler: (context: any, round: number) => unknown,
  { definition, module, app, headers, seconds }: Options = {},
) {
  let round = 0;
  const run = (_input: unknown, context: any) => handler(context, ++round);
  const operations = { it: operation({ ...kinds[kind], run, ...definition } as any) };
  const modules = [defineModule({ name: 't', operations, ...module })];
  const rig = createRig(defineApp({ name: 'test', version: '1', modules, ...app }));
  const client = await rig.connect();
  let { result } = await client.call('it', {}, {}, headers);
  const { taskId } = result;
  while (result.requestState) {
    const next = { requestState: result.requestState, inputResponses: yes(result.inputRequests) };
    ({ result } = await client.call('it', {}, next));
  }
  while (result.taskId) {
    await rig.drain(seconds);
    const { inputRequests, ...ended } = await client.get(taskId);
    if (inputRequests) await client.ask('update', taskId, { inputResponses: yes(inputRequests) });
    else ({ result } = ended);
  }
  return { ...envelopeOf({ result }), logs: rig.logs, rounds: round, taskId };
}

/** A handler that does something, asks, and gives what that came to in its last round. */
export const thenAsk = (first: (context: any, round: number) => unknown) => async (context: any, round: number) => {
  const result = await first(context, round);
  if (context.ask.can('sure')) await confirm(context);
  return result;
};
