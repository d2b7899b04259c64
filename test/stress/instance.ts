import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { build } from '../../src/dev/bundle/build.js';
import { eventFor, type Sent } from './events.js';

const host = `
  const { handler } = await import(process.argv[1]);
  const cpuMs = () => (({ user, system }) => (user + system) / 1000)(process.cpuUsage());
  process.on('message', async ({ id, event, remainingMs }) => {
    if (!id) return process.stdout.write('', () => process.stderr.write('', () => process.exit()));
    if (!event) {
      gc();
      const { heapUsed } = process.memoryUsage();
      return process.send({ id, heapUsed, peakBytes: process.resourceUsage().maxRSS * 1024, cpuMs: cpuMs() });
    }
    process.env._X_AMZN_TRACE_ID = 'Root=1-00000000-' + String(id).padStart(24, '0') + ';Parent=53995c3f42cd8ad8;Sampled=1';
    const before = cpuMs();
    const result = await handler(JSON.parse(event), { getRemainingTimeInMillis: () => remainingMs });
    const bytes = Buffer.byteLength(JSON.stringify(result));
    process.send({ id, status: result.statusCode, headers: result.headers, body: result.body, bytes, cpuMs: cpuMs() - before });
  });
  process.on('disconnect', () => process.exit());
  process.send('ready');`;

/** A response, with the size of Lambda's result and the processor time that it took. */
export interface Answer {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
  readonly bytes: number;
  readonly cpuMs: number;
}

/** Builds an entry into a temporary folder. */
export async function bundleOf(entry = 'test/stress/stress-service.ts') {
  const outdir = await mkdtemp(join(tmpdir(), 'gatehouse-stress-'));
  return { ...(await build({ entry, outdir })), remove: () => rm(outdir, { recursive: true }) };
}

/** A bundle in a process with 256 MB of heap. Once that has died, every request rejects. */
export async function startInstance(file: string, env = {}, onLine?: (line: string) => void) {
  const flags = ['--max-old-space-size=256', '--expose-gc', '--input-type=module', '-e', host];
  const child = spawn(process.execPath, [...flags, pathToFileURL(file).href], {
    env,
    stdio: ['ignore', onLine ? 'pipe' : 'ignore', 'pipe', 'ipc'],
  });
  let errors = '';
  const hear = onLine ?? ((line: string) => /^(FATAL|\w*Error)/.test(line) && (errors += ` ${line}`));
  for (const output of [child.stdout, child.stderr]) if (output) createInterface(output).on('line', hear);
  const waiting = new Map<number, { resolve(reply: any): void; reject(error: Error): void }>();
  const died = () => new Error(`The process has ended.${errors}`);
  const closed = once(child, 'close').then(() => waiting.forEach(({ reject }) => reject(died())));
  await Promise.race([once(child, 'message'), closed.then(() => Promise.reject(died()))]);
  child.on('message', (reply: any) => {
    waiting.get(reply.id)!.resolve(reply);
    waiting.delete(reply.id);
  });
  let count = 0;
  const ask = <Reply>(message: object) =>
    new Promise<Reply>((resolve, reject) => {
      waiting.set(++count, { resolve, reject });
      child.send({ id: count, ...message }, (error) => error && reject(died()));
    });
  return {
    /** The handler keeps 500 ms of `remainingMs` back. */
    send: (sent: Sent, remainingMs = 29_000) => ask<Answer>({ event: JSON.stringify(eventFor(sent)), remainingMs }),
    /** The heap after a collection, and the peak memory and processor time so far. */
    usage: () => ask<{ heapUsed: number; peakBytes: number; cpuMs: number }>({}),
    /** Resolves when all its output has been heard. */
    stop: () => (waiting.size > 0 || !child.connected ? child.kill('SIGKILL') : child.send({}), closed),
  };
}

export type Instance = Awaited<ReturnType<typeof startInstance>>;
