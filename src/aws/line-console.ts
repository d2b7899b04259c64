import type { Writable } from 'node:stream';

type Print = (...texts: readonly string[]) => void;

/** The streams that this console prints to, each with the lines that are being held for it, if any are. */
const held = new Map<NodeJS.WritableStream, string | undefined>();

/** Keeps a stream's lines back until the running code is done, so that a call's metrics and log line take one write. */
export function holdLines(stream: Writable): void {
  if (!held.has(stream)) {
    // Outside a build the lines come by Node's console, and wait in the stream itself.
    stream.cork();
    void Promise.resolve().then(() => stream.uncork());
  } else if (held.get(stream) === undefined) {
    held.set(stream, '');
    void Promise.resolve().then(() => {
      const lines = held.get(stream);
      held.set(stream, undefined);
      if (lines) stream.write(lines);
    });
  }
}

function printTo(stream: NodeJS.WritableStream): Print {
  // As with Node's console, a reader that has gone away must not end the process.
  if (stream.listenerCount('error') === 0) stream.on('error', () => undefined);
  if (!held.has(stream)) held.set(stream, undefined);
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
