// The sandbox proxy of MCP Apps. It loads a view, which inherits this page's policy, and passes messages both ways.

interface FrameMessage {
  readonly method?: unknown;
  readonly params?: { readonly html?: string };
}

const host = `http://127.0.0.1${location.port && `:${location.port}`}`;
const view = document.createElement('iframe');
view.title = 'View';
view.setAttribute('sandbox', 'allow-scripts allow-same-origin allow-forms');

addEventListener('message', ({ source, origin, data }: MessageEvent<FrameMessage | undefined>) => {
  const isForSandbox = String(data?.method).startsWith('ui/notifications/sandbox-');
  if (source === view.contentWindow && !isForSandbox) parent.postMessage(data, host);
  if (source !== parent || origin !== host) return;
  if (!isForSandbox) view.contentWindow?.postMessage(data, location.origin);
  else if (data?.method === 'ui/notifications/sandbox-resource-ready') {
    view.srcdoc = data.params?.html ?? '';
    document.body.append(view);
  }
});

parent.postMessage({ jsonrpc: '2.0', method: 'ui/notifications/sandbox-proxy-ready', params: {} }, host);
