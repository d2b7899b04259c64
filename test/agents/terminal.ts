import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Home } from './home.js';
import { until } from './until.js';

/** A product's terminal, with a user at the keys. */
export interface Terminal {
  screen(): Promise<string>;
  /** Waits until the screen shows this. */
  shows(text: RegExp): Promise<void>;
  /** Presses keys, by tmux's names for them. */
  press(...keys: string[]): Promise<void>;
  /** Types a line, and sends it. */
  enter(line: string): Promise<void>;
  close(): Promise<void>;
}

/** The products take keys that come faster than this for a paste. */
const keyMs = 700;

/** Runs a product in a tmux server of its own. */
export async function openTerminal(home: Home, args: readonly string[], signal: AbortSignal): Promise<Terminal> {
  const server = ['-u', '-f', '/dev/null', '-S', join(home.folder, 'tmux')];
  const tmux = async (...command: string[]): Promise<string> =>
    (await promisify(execFile)('tmux', [...server, ...command], home.options)).stdout;
  const session = ['new-session', '-d', '-x', '160', '-y', '60', home.program, ...args];
  await tmux('set-option', '-g', 'remain-on-exit', 'on', ';', ...session);

  const screen = (): Promise<string> => tmux('capture-pane', '-p', '-J');
  const shows = async (text: RegExp): Promise<void> =>
    void (await until(signal, async () => text.test(await screen())));
  async function press(...keys: string[]): Promise<void> {
    for (const key of keys) {
      await sleep(keyMs);
      await tmux('send-keys', key);
    }
  }
  return {
    screen,
    shows,
    press,
    async enter(line) {
      await tmux('send-keys', '-l', line);
      await shows(new RegExp(line));
      await press('Enter');
    },
    close: async () => void (await tmux('kill-server')),
  };
}
