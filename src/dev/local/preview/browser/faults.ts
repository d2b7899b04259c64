import { element } from './elements.js';
import type { ViewFault } from './messages.js';
import { post } from './post.js';

/** A view that throws in a loop must not flood the page, or the service that finds each place. */
const mostShown = 10;

/** Lists, beside a view, each error that its sandbox reports. */
export function listFaults(frame: HTMLIFrameElement, html: string, signal: AbortSignal): void {
  const seen = new Set<string>();

  async function list({ message, stack }: ViewFault): Promise<void> {
    const line = Object.assign(document.createElement('li'), { textContent: message });
    element('#faults', HTMLElement).append(line);
    if (!stack[0]) return;
    const { place } = (await post('place', { html, stack })) as { place?: string };
    line.append(`\nat ${place ?? `${stack[0].join(':')} of the built page`}`);
  }

  function hear({ source, data }: MessageEvent<{ fault?: ViewFault } | null>): void {
    if (source !== frame.contentWindow || !data?.fault || seen.size >= mostShown) return;
    const key = JSON.stringify(data.fault);
    if (!seen.has(key)) void list(data.fault);
    seen.add(key);
  }

  addEventListener('message', hear, { signal });
}
