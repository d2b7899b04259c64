import type { Writable } from 'node:stream';

type Print = (...texts: readonly string[]) => void;

const held = new Map<NodeJS.WritableStream, string>();

/** Keeps a stream's lines back until the running code is done, so that a call's metrics and log line take one write. */
export function holdLines(stream: Writable): void {
  if (held.has(stream)) return;
  held.set(stream, '');
  // Lines that come by Node's console, as they do outside a build, wait in the stream itself.
  stream.cork();
  void Promise.resolve().then(() => {
    const lines = held.get(stream);
    held.delete(stream);
    if (lines) stream.write(lines);
    stream.uncork();
  });
}

function printTo(stream: NodeJS.WritableStream): Print {
  // As with Node's console, a reader that has gone away must not end the process.
  if (stream.listenerCount('error') === 0) stream.on('error', () => undefined);
  return (...texts) => {
    const line = `${texts.join(' ')}\n`;
    const before = held.get(stream);
    if (before === undefined) stream.write(line);
    else held.set(stream, before + line);
  };
}

/**
 * What the build gives Logger and Metrics in the place of `node:console`. They print only finished text, and Node's
 * console would add a listener and a callback to each line.
 */
export class Console {
  readonly log: Print;
  readonly debug: Print;
  readonly info: Print;
  readonly warn: Print;
  readonly error: Print;

  constructor({ stdout, stderr }: Readonly<Record<'stdout' | 'stderr', NodeJS.WritableStream>>) {
    this.log = this.debug = this.info = printTo(stdout);
    this.warn = this.error = printTo(stderr);
  }
}
