// A command that imports the app runs the author's code, and that of their packages, in its own process.

/** Does work that imports the app. What that prints goes to standard error, so that it is no part of the command's result. */
export async function printingAside<T>(work: () => Promise<T>): Promise<T> {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    return await work();
  } finally {
    process.stdout.write = write;
  }
}

/** Ends the process once its output is written, whatever timers or connections the app has left open. */
export async function exitDespiteApp(): Promise<never> {
  const streams = [process.stdout, process.stderr];
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write('', resolve))));
  process.exit();
}
