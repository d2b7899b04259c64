type Print = (...texts: readonly string[]) => void;

function printTo(stream: NodeJS.WritableStream): Print {
  // As with Node's console, a reader that has gone away must not end the process.
  if (stream.listenerCount('error') === 0) stream.on('error', () => undefined);
  return (...texts) => void stream.write(`${texts.join(' ')}\n`);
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
