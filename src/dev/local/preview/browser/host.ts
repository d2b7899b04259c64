import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import {
  AppBridge,
  buildAllowAttribute,
  isToolVisibilityModelOnly,
  PostMessageTransport,
  type McpUiHostContext,
  type McpUiResourceMeta,
} from '@modelcontextprotocol/ext-apps/app-bridge';
import { element } from './elements.js';
import { listFaults } from './faults.js';
import type { PreviewCaller } from './messages.js';
import { basePath } from './post.js';
import { request } from './service.js';

/** A call that has been made. */
export interface FinishedCall {
  readonly caller: PreviewCaller;
  readonly name: string;
  readonly input: Record<string, unknown>;
  readonly result: CallToolResult;
}

const container = element('#view', HTMLElement);
const activity = element('#activity', HTMLElement);
const dark = element('#dark', HTMLInputElement);
const phone = element('#phone', HTMLInputElement);
const capabilities = {
  serverTools: {},
  serverResources: {},
  openLinks: {},
  logging: {},
  message: { text: {} },
  updateModelContext: { text: {} },
};

let open: { bridge: AppBridge; tool: Tool; isReady: boolean; closed: AbortController } | undefined;

function contextFor(tool: Tool): McpUiHostContext {
  const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return {
    toolInfo: { tool },
    theme: dark.checked ? 'dark' : 'light',
    platform: phone.checked ? 'mobile' : 'web',
    displayMode: 'inline',
    availableDisplayModes: ['inline'],
    locale,
    timeZone,
  };
}

function applySettings(): void {
  document.documentElement.style.colorScheme = dark.checked ? 'dark' : 'light';
  container.classList.toggle('phone', phone.checked);
  if (open?.isReady) open.bridge.setHostContext(contextFor(open.tool));
}

dark.checked = matchMedia('(prefers-color-scheme: dark)').matches;
dark.onchange = phone.onchange = applySettings;

/** Lists what a view asked of its host. There is no chat here, so for most requests that is all. */
function note(method: string, params: unknown): Promise<Record<string, never>> {
  activity.append(Object.assign(document.createElement('li'), { textContent: `${method} ${JSON.stringify(params)}` }));
  return Promise.resolve({});
}

function serveRequests(bridge: AppBridge, caller: PreviewCaller, tools: readonly Tool[]): void {
  bridge.oncalltool = async ({ name, arguments: input }) => {
    await note('tools/call', { name, arguments: input });
    if (tools.some((tool) => tool.name === name && isToolVisibilityModelOnly(tool)))
      throw new Error(`A view may not call ${name}. Add 'app' to its visibility.`);
    return request(caller, 'tools/call', { name, arguments: input });
  };
  bridge.onreadresource = ({ uri }) =>
    note('resources/read', uri).then(() => request(caller, 'resources/read', { uri }));
  bridge.onmessage = (params) => note('ui/message', params);
  bridge.onopenlink = (params) => note('ui/open-link', params);
  bridge.onupdatemodelcontext = (params) => note('ui/update-model-context', params);
  bridge.addEventListener('loggingmessage', (params) => void note('notifications/message', params));
}

/** Takes the view off the page. */
export async function closeView(): Promise<void> {
  const closing = open;
  open = undefined;
  element('#view-section', HTMLElement).hidden = true;
  closing?.closed.abort();
  // A view that does not answer is closed all the same.
  if (closing?.isReady) await closing.bridge.teardownResource({}, { timeout: 1000 }).catch(() => undefined);
  await closing?.bridge.close();
  container.replaceChildren();
  activity.replaceChildren();
  element('#faults', HTMLElement).replaceChildren();
}

/** Shows a call in the view at `uri`, as a host does: through the app bridge, in a sandbox on another origin. */
export async function openView(uri: string, tool: Tool, call: FinishedCall, tools: readonly Tool[]): Promise<void> {
  const [contents] = (await request(call.caller, 'resources/read', { uri })).contents;
  if (!contents || !('text' in contents)) throw new Error(`${uri} has no text to show.`);
  const { csp, permissions, prefersBorder }: McpUiResourceMeta = contents._meta?.ui ?? {};
  const frame = Object.assign(document.createElement('iframe'), {
    title: 'Sandbox',
    allow: buildAllowAttribute(permissions),
  });
  frame.setAttribute('sandbox', 'allow-scripts allow-same-origin allow-forms');
  const sandbox = new URL(`${basePath}/sandbox`, location.href);
  Object.assign(sandbox, { hostname: 'localhost', search: `csp=${encodeURIComponent(JSON.stringify(csp ?? {}))}` });
  frame.src = sandbox.href;
  container.classList.toggle('borderless', prefersBorder === false);
  container.append(frame);
  element('#view-section', HTMLElement).hidden = false;

  const bridge = new AppBridge(null, { name: 'gatehouse-preview', version: '1' }, capabilities, {
    hostContext: contextFor(tool),
  });
  const shown = (open = { bridge, tool, isReady: false as boolean, closed: new AbortController() });
  listFaults(frame, contents.text, shown.closed.signal);
  serveRequests(bridge, call.caller, tools);
  bridge.addEventListener(
    'sandboxready',
    () => void bridge.sendSandboxResourceReady({ html: contents.text, csp, permissions }),
  );
  bridge.addEventListener('sizechange', ({ height }) => {
    if (height !== undefined) frame.style.height = `${height}px`;
  });
  bridge.addEventListener('initialized', () => {
    shown.isReady = true;
    applySettings();
    void bridge.sendToolInput({ arguments: call.input }).then(() => bridge.sendToolResult(call.result));
  });
  if (frame.contentWindow) await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
}
