import { element, show } from './elements.js';
import { blankOf, editJson } from './json-field.js';
import type { PreviewQuestion } from './messages.js';

/** Where the developer stands in for a client's model or its file system. */
const samples: Readonly<Record<string, object>> = {
  'sampling/createMessage': { role: 'assistant', model: 'preview', content: { type: 'text', text: '' } },
  'roots/list': { roots: [] },
};

async function askNow({ method, params }: PreviewQuestion): Promise<unknown> {
  const dialog = element('dialog', HTMLDialogElement);
  const field = element('#answer', HTMLTextAreaElement);
  const url = typeof params.url === 'string' && /^https?:/.test(params.url) ? params.url : '';
  show('#question', params.message ?? method);
  show('#asked', params);
  Object.assign(element('#link', HTMLAnchorElement), { href: url, textContent: url, hidden: !url });
  element('#answer-field', HTMLElement).hidden = url !== '';
  editJson(field, samples[method] ?? blankOf(params.requestedSchema ?? {}));
  dialog.returnValue = 'cancel';
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener('close', closed, { once: true }));
  const action = dialog.returnValue;
  if (action !== 'accept' && method in samples) throw new Error(`${method} was not answered.`);
  if (action !== 'accept' || url) return { action };
  const content: unknown = JSON.parse(field.value);
  return method in samples ? content : { action, content };
}

let earlier: Promise<unknown> = Promise.resolve();

/** Shows a call's question in the dialog, after any that is open, and gives the client's answer. */
export function ask(question: PreviewQuestion): Promise<unknown> {
  const answer = earlier.then(() => askNow(question));
  earlier = answer.catch(() => undefined);
  return answer;
}
