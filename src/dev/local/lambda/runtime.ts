/** The message that starts an invocation in an instance. */
export interface InvokeMessage {
  readonly event: string;
  readonly requestId: string;
  readonly traceId: string;
  readonly deadline: number;
}

/** A message from an instance: output as it is written, how its loading or an invocation ended, or an uncaught error. */
export type Report =
  { readonly output: string } | { readonly result: string } | { readonly error: string } | { readonly crash: string };

/**
 * The program of an instance's process, in the place of Lambda's runtime. It is text, so that it runs the same from
 * TypeScript sources, from jest and from the package. Output shares the channel with results, to arrive before them.
 */
export const runtimeSource = (url: string, context: object): string => `{
const send = process.send.bind(process);
const tell = (report) => send(report, () => undefined);

// Node gives these to a program on standard input. On Lambda, the bundle has none of them.
for (const name of ['require', 'module', 'exports', '__filename', '__dirname']) delete globalThis[name];
process.send = undefined;
// Code that asks whether it is the main script expects some file here.
process.argv[1] = process.execPath;

// Ctrl-C reaches every process of the terminal. The host ends its instances in order; if it is killed, they end too.
process.on('SIGINT', () => undefined).on('disconnect', () => process.exit());
process.on('uncaughtException', (error) => tell({ crash: process.getBuiltinModule('util').inspect(error) }));

for (const stream of [process.stdout, process.stderr]) {
  stream.write = (chunk, encoding, done = encoding) => {
    tell({ output: typeof chunk === 'string' ? chunk : Buffer.from(chunk).toString() });
    if (typeof done === 'function') process.nextTick(done);
    return true;
  };
}

const report = (work) =>
  work().then(
    (result) => tell({ result }),
    (error) => tell({ error: String(error?.stack ?? error) }),
  );

const invoke = async (handler, { event, requestId, traceId, deadline }) => {
  process.env._X_AMZN_TRACE_ID = traceId;
  const context = { ...${JSON.stringify(context)}, awsRequestId: requestId };
  context.getRemainingTimeInMillis = () => Math.max(0, deadline - Date.now());
  return JSON.stringify((await handler(JSON.parse(event), context)) ?? null);
};

report(async () => {
  const { handler } = await import(${JSON.stringify(url)});
  if (typeof handler !== 'function') throw new Error('The bundle exports no function named handler.');
  process.on('message', (invocation) => report(() => invoke(handler, invocation)));
  return 'null';
});
}`;
