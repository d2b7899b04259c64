import type { CallToolResult } from '@modelcontextprotocol/client';
import { App, applyDocumentTheme, applyHostStyleVariables } from '@modelcontextprotocol/ext-apps';

interface Refund {
  readonly id: string;
  readonly order: string;
  readonly cents: number;
  readonly status: string;
  readonly reason?: string;
}

type Column = 'order' | 'cents' | 'status';

const app = new App({ name: 'refunds', version: '1.0.0' });
const table = document.querySelector('table') as HTMLTableElement;
const message = document.querySelector('p') as HTMLParagraphElement;
const headings = [...table.querySelectorAll<HTMLButtonElement>('th button')];
const euros = new Intl.NumberFormat('en', { style: 'currency', currency: 'EUR' });
const collator = new Intl.Collator('en', { numeric: true });

const dayMs = 86_400_000;

const paying = new Set<string>();
/** By order, the key of a call that got no answer. With it, the next click joins that call and asks no lead again. */
const unanswered = new Map<string, string>();
let refunds: readonly Refund[] = [];
let sorting = { column: 'order' as Column, sign: 1 };

/** `append` makes a string a text node, so markup in the data stays text. */
function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** A failed call's text is its problem, as the app's `resultText` is `bare`. */
function dataOf({ isError, content: [block], structuredContent }: CallToolResult): unknown {
  if (!isError) return structuredContent;
  const { detail } = JSON.parse(block?.type === 'text' ? block.text : '{}') as { detail?: string };
  throw new Error(detail ?? 'The call failed.');
}

/** Calls a tool. A host that does not follow tasks passes on a pending call, which is then waited for here. */
async function callToEnd(name: string, input: Record<string, unknown>): Promise<CallToolResult> {
  // A host that does follow them can take longer than the minute that a request has by default.
  const result = await app.callServerTool({ name, arguments: input }, { timeout: dayMs });
  const { pendingCall } = (result.structuredContent ?? {}) as { pendingCall?: { id: string } };
  return pendingCall ? callToEnd('await_call', { id: pendingCall.id }) : result;
}

async function pay({ order }: Refund) {
  const idempotencyKey = unanswered.get(order) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
  unanswered.set(order, idempotencyKey);
  paying.add(order);
  message.textContent = `Paying order ${order}. Above 500 EUR this waits for a finance lead.`;
  render();
  try {
    const result = await callToEnd('refunds_pay', { order, idempotencyKey });
    unanswered.delete(order);
    const paid = dataOf(result) as Refund;
    refunds = refunds.map((refund) => (refund.id === paid.id ? paid : refund));
    message.textContent = `The refund for order ${order} is paid.`;
  } catch (error) {
    message.textContent = (error as Error).message;
  }
  paying.delete(order);
  render();
}

function payButton(refund: Refund) {
  return Object.assign(element('button', 'Pay'), {
    ariaLabel: `Pay ${refund.order}`,
    disabled: paying.has(refund.order),
    onclick: () => pay(refund),
  });
}

function rowOf(refund: Refund) {
  return element(
    'tr',
    element('td', refund.order, element('small', refund.reason ?? '')),
    element('td', euros.format(refund.cents / 100)),
    element('td', refund.status === 'requested' ? payButton(refund) : refund.status),
  );
}

function render() {
  const { column, sign } = sorting;
  const sorted = refunds.toSorted((a, b) => sign * collator.compare(String(a[column]), String(b[column])));
  table.tBodies[0]?.replaceChildren(...sorted.map(rowOf));
  table.hidden = refunds.length === 0;
  const direction = sign > 0 ? 'ascending' : 'descending';
  for (const { value, parentElement } of headings)
    parentElement?.setAttribute('aria-sort', value === column ? direction : 'none');
}

function followHost() {
  const { theme, styles } = app.getHostContext() ?? {};
  if (theme) applyDocumentTheme(theme);
  if (styles?.variables) applyHostStyleVariables(styles.variables);
}

for (const heading of headings) {
  heading.onclick = () => {
    const column = heading.value as Column;
    sorting = { column, sign: column === sorting.column ? -sorting.sign : 1 };
    render();
  };
}

app.addEventListener('toolresult', (result) => {
  try {
    ({ refunds } = dataOf(result) as { refunds: Refund[] });
    message.textContent = refunds.length === 0 ? 'There are no refunds.' : '';
  } catch (error) {
    message.textContent = (error as Error).message;
  }
  render();
});
app.addEventListener('hostcontextchanged', followHost);
await app.connect();
followHost();
