import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import type { Environment } from '../../../aws/environment.js';
import { functionContext } from './context.js';
import { runtimeSource, type InvokeMessage, type Report } from './runtime.js';

/** The code and settings of a function. */
export interface FunctionOptions {
  /** The bundle, which exports `handler`. */
  readonly file: string;
  readonly environment: Environment;
  readonly timeoutMs: number;
  readonly sourceMaps?: boolean;
  readonly onOutput: (line: string) => void;
}

/** One Lambda execution environment. It takes one invocation at a time. */
export interface Instance {
  /** False once it has crashed, timed out or been stopped. */
  alive(): boolean;
  /** Waits for the bundle to load, and throws if it does not. */
  warm(): Promise<void>;
  invoke(event: string): Promise<string>;
  stop(): Promise<void>;
}

/** What the instance is busy with: loading the bundle, or an invocation. */
interface Pending {
  readonly loading: boolean;
  readonly timer: NodeJS.Timeout;
  resolve(result: string): void;
  reject(error: Error): void;
}

const loadingMs = 60_000;

function traceId(): string {
  const seconds = Math.floor(Date.now() / 1000).toString(16);
  return `Root=1-${seconds}-${randomBytes(12).toString('hex')};Parent=${randomBytes(8).toString('hex')};Sampled=1`;
}

// An error that carries the stack from the function's process instead of this one's.
function functionError(stack: string): Error {
  return Object.assign(new Error(stack.replace(/^Error: |\n\s+at [^]*$/g, '')), { stack });
}

/** Lambda turns these features of Node off, unless `NODE_OPTIONS` turns them on. */
const disabledFeatures = ['experimental-require-module', 'experimental-detect-module'];

// It is a process and not a thread, as only a process has a working directory of its own and can load any addon.
function startProcess({ file, environment, sourceMaps, onOutput }: FunctionOptions): ChildProcess {
  const disabled = disabledFeatures.filter((feature) => !environment.NODE_OPTIONS?.includes(`--${feature}`));
  const flags = [...disabled.map((feature) => `--no-${feature}`), ...(sourceMaps ? ['--enable-source-maps'] : [])];
  const child = spawn(process.execPath, ['--no-global-search-paths', ...flags], {
    cwd: dirname(file),
    env: environment,
    stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
  });
  // Only what bypasses process.stdout comes this way, such as an addon's output.
  for (const input of [child.stdout, child.stderr]) if (input) createInterface({ input }).on('line', onOutput);
  // A process that ends before it has read its program is reported when it closes.
  child.stdin?.on('error', () => undefined);
  child.stdin?.end(runtimeSource(pathToFileURL(file).href, functionContext(environment.AWS_LAMBDA_FUNCTION_NAME)));
  return child;
}

/** Loads the bundle in a process of its own, which runs in the bundle's folder. */
export function startInstance(options: FunctionOptions): Instance {
  const { timeoutMs, onOutput } = options;
  const child = startProcess(options);
  const ended = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
  let pending: Pending | undefined;
  let death: Error | undefined;
  let crash: Error | undefined;
  let unfinishedLine = '';

  async function end(cause: Error): Promise<void> {
    death ??= cause;
    child.kill('SIGKILL');
    await ended;
  }

  function next(limitMs: number, invocation?: InvokeMessage): Promise<string> {
    if (death) return Promise.reject(death);
    const timer = setTimeout(() => void end(functionError(`The function timed out after ${limitMs} ms.`)), limitMs);
    if (invocation) child.send(invocation, () => undefined);
    return new Promise<string>((resolve, reject) => (pending = { resolve, reject, timer, loading: !invocation }));
  }

  // Clears `pending` synchronously, as an instance's last message and its exit can arrive in one tick.
  function takePending(): Pending | undefined {
    const taken = pending;
    pending = undefined;
    clearTimeout(taken?.timer);
    return taken;
  }

  child.on('message', (report: Report) => {
    const lines = `${unfinishedLine}${'output' in report ? report.output : unfinishedLine && '\n'}`.split('\n');
    unfinishedLine = lines.pop() ?? '';
    for (const line of lines) onOutput(line);
    if ('result' in report) takePending()?.resolve(report.result);
    if ('error' in report) {
      const error = functionError(report.error);
      if (pending?.loading) void end(error);
      takePending()?.reject(error);
    }
    if ('crash' in report) {
      crash = functionError(`The function crashed: ${report.crash}`);
      void end(crash);
    }
  });
  child.on('error', (error) => takePending()?.reject((death ??= error)));
  // The channel closes after its last message, which the process's exit can overtake.
  const disconnected = new Promise((resolve) => child.on('disconnect', resolve));
  void Promise.all([ended, disconnected]).then(() => {
    death ??= functionError(`The function exited with ${child.signalCode ?? `code ${child.exitCode}`}.`);
    if (crash && !pending) onOutput(String(crash.stack));
    takePending()?.reject(death);
  });

  // A failure to load is not lost here: it is kept in `death`, which `warm` and `invoke` throw.
  const loaded = next(loadingMs).catch(() => undefined);

  return {
    alive: () => death === undefined && child.connected,
    async warm() {
      await loaded;
      if (death) throw death;
    },
    async invoke(event) {
      await loaded;
      return next(timeoutMs, { event, requestId: randomUUID(), traceId: traceId(), deadline: Date.now() + timeoutMs });
    },
    stop: () => end(functionError('The function was stopped before it answered.')),
  };
}
