// The sandbox proxy of MCP Apps. It loads a view, which inherits this page's policy, and passes messages both ways.
import type { Position, ViewFault } from './messages.js';

interface FrameMessage {
  readonly method?: unknown;
  readonly params?: { readonly html?: string };
}

const host = `http://127.0.0.1${location.port && `:${location.port}`}`;
const view = document.createElement('iframe');
view.title = 'View';
view.setAttribute('sandbox', 'allow-scripts allow-same-origin allow-forms');

/** Runs before a view's own scripts. It takes one line, which positions must not count. */
const prelude = '<script>parent.watchView(window)</script>\n';

function report(thrown: unknown, place = ''): void {
  const frames = `${(thrown as Partial<Error> | null | undefined)?.stack ?? ''} ${place}`.matchAll(
    /about:srcdoc:(\d+):(\d+)/g,
  );
  const stack = [...frames].map(([, line, column]): Position => [Number(line) - 1, Number(column)]);
  parent.postMessage({ fault: { message: String(thrown), stack } satisfies ViewFault }, host);
}

/** Tells the host of whatever a view throws. */
function watchView(inner: typeof window): void {
  inner.addEventListener('error', ({ error, message, filename, lineno, colno }) =>
    report(error ?? message, `${filename}:${lineno}:${colno}`),
  );
  inner.addEventListener('unhandledrejection', ({ reason }) => report(reason));
  // The MCP SDK catches what a handler throws, and its only trace is the error that the SDK wraps it in.
  const made = (error: Error): Error => {
    if (error.message.startsWith('Uncaught error in notification handler')) report(error.cause ?? error);
    return error;
  };
  inner.Error = inner.Error.prototype.constructor = new Proxy(inner.Error, {
    apply: (type, _this, given) => made(Reflect.construct(type, given) as Error),
    construct: (type, given, subtype) =>
      made(Reflect.construct(type, given, subtype === inner.Error ? type : subtype) as Error),
  });
}
Object.assign(window, { watchView });

addEventListener('message', ({ source, origin, data }: MessageEvent<FrameMessage | undefined>) => {
  const isForSandbox = String(data?.method).startsWith('ui/notifications/sandbox-');
  if (source === view.contentWindow && !isForSandbox) parent.postMessage(data, host);
  if (source !== parent || origin !== host) return;
  if (!isForSandbox) view.contentWindow?.postMessage(data, location.origin);
  else if (data?.method === 'ui/notifications/sandbox-resource-ready') {
    view.srcdoc = prelude + (data.params?.html ?? '');
    document.body.append(view);
  }
});

parent.postMessage({ jsonrpc: '2.0', method: 'ui/notifications/sandbox-proxy-ready', params: {} }, host);
