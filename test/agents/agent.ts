import { spawn, type ChildProcess } from 'node:child_process';
import { appendFileSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHome, type Home } from './home.js';
import { startModel } from './model/model.js';
import { prompt, type Product, type Setting } from './products/product.js';
import { openTerminal, type Terminal } from './terminal.js';

/** One scenario in one product. */
export interface Trial {
  readonly product: Product;
  /** Tells this trial's user, tenant and work from those of the others. */
  readonly name: string;
  /** The folder for what the product printed and what its model was shown. */
  readonly records: string;
  readonly signal: AbortSignal;
  /** Ends the trial as a failure. */
  fail(reason: Error): void;
  /** Registers what to do when the trial ends. */
  defer(tidy: () => unknown): void;
}

/** A product that is set up for a server, with the scripted model behind it. */
export interface Agent {
  readonly home: Home;
  /** Runs the product in a terminal. With no arguments, it waits until that takes a prompt. */
  open(args?: readonly string[]): Promise<Terminal>;
  /** Gives the product its prompt: in that terminal, or else headless. */
  ask(terminal?: Terminal): Promise<void>;
  /** Ends the headless product with no word to the server, as a crash does. */
  kill(): void;
  /** The model calls a tool. Gives the text that it is shown. */
  call(tool: string, input?: object): Promise<string>;
  /** The model does as a pending call tells it, until it is shown something else. */
  follow(shown: string): Promise<string>;
}

/** The id in a pending call. Some products show the JSON within a string, with its quotes escaped. */
export const pendingId = (shown: string): string | undefined => /pendingCall\W+id\W+([^"\\]+)/.exec(shown)?.[1];

export async function startAgent(trial: Trial, server: Pick<Setting, 'url' | 'token'>): Promise<Agent> {
  const { product, records, signal, defer } = trial;
  const model = await startModel(signal, ({ shown, request }) => {
    appendFileSync(join(records, 'shown.txt'), `--- ${new Date().toISOString()}\n${shown}\n`);
    writeFileSync(join(records, 'last-turn.json'), request);
  });
  defer(model.close);
  const home = createHome(product, { ...server, modelUrl: model.url });
  const output = join(records, 'output.txt');
  const call: Agent['call'] = async (tool, input = {}) => (await product.call(model, tool, input)).shown;

  let child: ChildProcess | undefined;
  const kill = (): void => void child?.removeAllListeners('exit').kill('SIGKILL');
  defer(kill);

  function runHeadless(): void {
    const file = openSync(output, 'a');
    child = spawn(home.program, product.headless, { ...home.options, stdio: ['ignore', file, file] });
    child.on('error', trial.fail).on('exit', (code) => trial.fail(new Error(`It ended early, with the code ${code}.`)));
  }

  return {
    home,
    async open(args) {
      const terminal = await openTerminal(home, args ?? product.terminal.args, signal);
      defer(async () => {
        appendFileSync(output, await terminal.screen());
        await terminal.close();
      });
      if (!args) await terminal.shows(product.terminal.ready);
      return terminal;
    },
    async ask(terminal) {
      if (terminal) await terminal.enter(prompt);
      else runHeadless();
      await model.turn();
    },
    kill,
    call,
    async follow(first) {
      let shown = first;
      while (pendingId(shown)) shown = await call('await_call', { id: pendingId(shown) });
      return shown;
    },
  };
}
