import type { Tool } from '@modelcontextprotocol/client';
import { getToolUiResourceUri, isToolVisibilityAppOnly } from '@modelcontextprotocol/ext-apps/app-bridge';
import { element, show } from './elements.js';
import { closeView, openView, type FinishedCall } from './host.js';
import { blankOf, editJson } from './json-field.js';
import type { PreviewCaller, PreviewState } from './messages.js';
import { currentState, request } from './service.js';

const callerField = (name: string): HTMLInputElement => element(`#caller [name=${name}]`, HTMLInputElement);
const toolField = element('#tool', HTMLSelectElement);
const argumentsField = element('#arguments', HTMLTextAreaElement);
const send = element('#send', HTMLButtonElement);
const pollMs = 500;

let state: PreviewState | undefined;
let tools: readonly Tool[] = [];
let latest: FinishedCall | undefined;
let updates = Promise.resolve();

const report = (error: unknown): void => show('#status', (error as Error).message);

/** Runs updates of the page one at a time, so that a slow answer never replaces a later one. */
function update(work: () => Promise<void>): Promise<void> {
  return (updates = updates.then(work).catch(report));
}

function chosenCaller(): PreviewCaller {
  const names = (field: string): string[] =>
    callerField(field)
      .value.split(',')
      .map((name) => name.trim())
      .filter(Boolean);
  const tenant = (state?.hasTenants && callerField('tenant').value) || undefined;
  return { sub: callerField('sub').value, roles: names('roles'), scopes: names('scopes'), tenant };
}

function describeTool(withArguments: boolean): void {
  const tool = tools.find(({ name }) => name === toolField.value);
  show('#description', tool?.description ?? 'This caller is shown no tools.');
  show('#listing', tool ?? '');
  if (withArguments) editJson(argumentsField, blankOf(tool?.inputSchema));
}

function optionFor(tool: Tool): HTMLOptionElement {
  const remark = isToolVisibilityAppOnly(tool) ? ' (only for views)' : getToolUiResourceUri(tool) ? ' (view)' : '';
  return new Option(tool.name + remark, tool.name);
}

async function listTools(): Promise<void> {
  show('#status', '');
  tools = await request(chosenCaller(), 'tools/list').then(
    (listed) => listed.tools,
    (error: unknown) => (report(error), []),
  );
  const chosen = toolField.value;
  toolField.replaceChildren(...tools.map(optionFor));
  if (tools.some(({ name }) => name === chosen)) toolField.value = chosen;
  describeTool(toolField.value !== chosen);
}

/** Shows the latest call. After a rebuild its result goes to the new view: the tool is not called again. */
async function showLatest(): Promise<void> {
  await closeView();
  element('#result-section', HTMLElement).hidden = !latest;
  if (!latest) return;
  const { caller, name, result } = latest;
  show('#result', result);
  const listed = (await request(caller, 'tools/list')).tools;
  const tool = listed.find((one) => one.name === name);
  const uri = tool && getToolUiResourceUri(tool);
  if (uri) await openView(uri, tool, latest, listed);
}

async function call(): Promise<void> {
  const [caller, name] = [chosenCaller(), toolField.value];
  const input = JSON.parse(argumentsField.value) as Record<string, unknown>;
  latest = undefined;
  await update(showLatest);
  show('#status', `Calling ${name}…`);
  const result = await request(caller, 'tools/call', { name, arguments: input });
  latest = { caller, name, input, result };
  show('#status', result.isError ? `${name} reported an error.` : '');
  await update(showLatest);
}

/** Until the developer edits them, the caller has every role and scope that the app names. */
function offer(field: string, names: readonly string[]): void {
  callerField(field).defaultValue = names.join(', ');
}

async function followBuilds(): Promise<void> {
  const next = await currentState().catch(() => undefined);
  if (!next) show('#status', 'gatehouse dev does not answer. This page carries on when it does.');
  const isNew = next?.build !== state?.build;
  state = next;
  if (next && isNew) {
    document.title = `${next.title}: preview`;
    show('h1', next.title);
    element('#tenant', HTMLElement).hidden = !next.hasTenants;
    offer('roles', next.roles);
    offer('scopes', next.scopes);
    await update(() => listTools().then(showLatest));
  }
  setTimeout(() => void followBuilds(), pollMs);
}

element('#caller', HTMLFormElement).onchange = () => void update(listTools);
toolField.onchange = () => describeTool(true);
element('#call', HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  send.disabled = true;
  void call()
    .catch(report)
    .finally(() => (send.disabled = false));
};
void followBuilds();
