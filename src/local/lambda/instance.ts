import { randomBytes, randomUUID } from 'node:crypto';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { Worker } from 'node:worker_threads';
import type { Environment } from '../../aws/environment.js';
import { functionContext } from './context.js';
import { runtime, type Order, type Report } from './runtime.js';

/** The code and settings of a function. */
export interface FunctionOptions {
  /** The bundle, which exports `handler`. */
  readonly file: string;
  readonly environment: Environment;
  readonly timeoutMs: number;
  readonly sourceMaps?: boolean;
  readonly onOutput: (line: string) => void;
}

/** One execution environment. It takes one order at a time. */
export interface Instance {
  /** False once it has crashed, timed out or been stopped. */
  alive(): boolean;
  /** Waits for the bundle to load, and throws if it does not. */
  warm(): Promise<void>;
  invoke(event: string): Promise<string>;
  stop(): Promise<void>;
}

const loadingMs = 60_000;

function traceId(): string {
  const seconds = Math.floor(Date.now() / 1000).toString(16);
  return `Root=1-${seconds}-${randomBytes(12).toString('hex')};Parent=${randomBytes(8).toString('hex')};Sampled=1`;
}

// The stack that matters is the function's, not the one of this thread.
function functionError(stack: string): Error {
  return Object.assign(new Error(stack.replace(/^Error: |\n\s+at [^]*$/g, '')), { stack });
}

/** Loads the bundle in a thread of its own, with its own environment and module state. */
export function startInstance({ file, environment, timeoutMs, sourceMaps, onOutput }: FunctionOptions): Instance {
  const thread = new Worker(runtime, {
    eval: true,
    env: { ...environment },
    execArgv: sourceMaps ? ['--enable-source-maps'] : [],
    workerData: { url: pathToFileURL(file).href, context: functionContext(environment.AWS_LAMBDA_FUNCTION_NAME) },
  });
  let pending: { resolve(result: string): void; reject(error: Error): void } | undefined;
  let death: Error | undefined;
  let unfinishedLine = '';

  async function end(cause: Error): Promise<void> {
    death ??= cause;
    await thread.terminate();
  }

  function next(limitMs: number, order?: Order): Promise<string> {
    if (death) return Promise.reject(death);
    const timer = setTimeout(() => void end(functionError(`The function timed out after ${limitMs} ms.`)), limitMs);
    if (order) thread.postMessage(order);
    return new Promise<string>((resolve, reject) => (pending = { resolve, reject })).finally(() => {
      clearTimeout(timer);
      pending = undefined;
    });
  }

  thread.on('message', (report: Report) => {
    const lines = `${unfinishedLine}${'output' in report ? report.output : unfinishedLine && '\n'}`.split('\n');
    unfinishedLine = lines.pop() ?? '';
    for (const line of lines) onOutput(line);
    if ('result' in report) pending?.resolve(report.result);
    if ('error' in report) pending?.reject(functionError(report.error));
  });
  thread.on('error', (error) => {
    death ??= functionError(`The function crashed: ${inspect(error)}`);
    if (!pending) onOutput(String(death.stack));
  });
  thread.on('exit', (code) => {
    death ??= functionError(`The function exited with code ${code}.`);
    pending?.reject(death);
  });

  const loaded = next(loadingMs).then(
    () => undefined,
    (error: unknown) => end(error as Error),
  );

  return {
    alive: () => death === undefined,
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
