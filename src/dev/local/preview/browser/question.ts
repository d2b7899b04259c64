import { createEditor } from './editor.js';
import { element, show } from './elements.js';
import type { PreviewQuestion } from './messages.js';

/** Where the developer stands in for a client's model or its file system. */
const samples: Readonly<Record<string, object>> = {
  'sampling/createMessage': { role: 'assistant', model: 'preview', content: { type: 'text', text: '' } },
  'roots/list': { roots: [] },
};

const editor = createEditor('answer');

async function askNow({ method, params }: PreviewQuestion): Promise<unknown> {
  const dialog = element('dialog', HTMLDialogElement);
  const url = typeof params.url === 'string' && /^https?:/.test(params.url) ? params.url : '';
  show('#question', params.message ?? method);
  show('#asked', params);
  Object.assign(element('#link', HTMLAnchorElement), { href: url, textContent: url, hidden: !url });
  element('#answer-field', HTMLElement).hidden = url !== '';
  await editor.reset(params.requestedSchema, samples[method]);
  dialog.returnValue = '';
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener('close', closed, { once: true }));
  // Escape closes the dialog with no value.
  const action = dialog.returnValue || 'cancel';
  if (action !== 'accept' && method in samples) throw new Error(`${method} was not answered.`);
  if (action !== 'accept' || url) return { action };
  const content = await editor.value();
  return method in samples ? content : { action, content };
}

let earlier: Promise<unknown> = Promise.resolve();

/** Shows a call's question in the dialog, after any that is open, and gives the client's answer. */
export function ask(question: PreviewQuestion): Promise<unknown> {
  const answer = earlier.then(() => askNow(question));
  earlier = answer.catch(() => undefined);
  return answer;
}
