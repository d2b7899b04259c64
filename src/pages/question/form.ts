import { randomId } from '../../json/identifiers.js';
import type { OpenPage } from '../../runs/questions/page-question.js';
import type { HttpResponse } from '../../wire/http.js';
import type { Visit } from '../flow.js';
import { htmlPage, markup, postForm, type Markup } from '../html.js';
import { accountOf } from '../notices.js';
import { moment, timeUntil } from '../time.js';
import { visibleMessage } from '../visible.js';
import { fieldsOf, type Field } from './fields.js';
import { adviceFor, limitsOf } from './rules.js';

/** Why a post was refused. No secret is shown again. */
export interface Refusal {
  /** The keyword that each wrong field broke, by the field's id. */
  readonly broken: Readonly<Record<string, string>>;
  /** A fault that belongs to no one field. */
  readonly general?: string;
  readonly choices?: Readonly<Record<string, readonly number[]>>;
  readonly texts?: Readonly<Record<string, string>>;
}

/** Says what is sent for a field that is left empty. */
function defaultOf({ control, choices, schema: { default: preset } }: Field): string | undefined {
  if ((typeof preset !== 'string' && typeof preset !== 'number') || preset === '') return undefined;
  if (control === 'secret') return 'If left empty, a preset value is sent.';
  return `If left empty: ${choices.find(({ value }) => value === preset)?.title ?? preset}.`;
}

/** The `type` of a field's input. A browser has a picker or a keyboard for some formats. */
function typeOf({ control, schema: { format } }: Field): string {
  if (control !== 'text') return control === 'number' ? 'number' : 'password';
  return format === 'date' || format === 'email' ? format : 'text';
}

/** One field of a form, with its label and notes. */
export function control(field: Field, focused: boolean, refused?: Refusal): Markup {
  const { id, label, required, schema } = field;
  const broken = refused?.broken[id];
  const hints = [field.description, broken === undefined ? limitsOf(field) : undefined, defaultOf(field)];
  const notes = markup`<div id="${id}-notes">${hints.flatMap((hint) => (hint ? markup`<p class="note">${hint}</p>` : []))}${
    broken !== undefined && markup`<p class="error">${adviceFor(field, broken)}</p>`
  }</div>`;
  const focus = focused && ' autofocus';
  const named = markup`id="${id}" name="${id}" aria-describedby="${id}-notes"${broken !== undefined && markup` aria-invalid="true"`}${focus}`;
  const isOn = (index: number, value: unknown): boolean =>
    refused?.choices ? (refused.choices[id] ?? []).includes(index) : [schema.default].flat().includes(value);
  if (field.control === 'checkbox')
    return markup`<div class="field"><label class="choice"><input type="checkbox" ${named} ${isOn(0, true) && 'checked'}>${label}</label>${notes}</div>`;
  if (field.control === 'many') {
    const boxes = field.choices.map(
      ({ value, title }, index) =>
        markup`<label class="choice"><input type="checkbox" name="${id}" value="${index}" ${isOn(index, value) && 'checked'}${index === 0 && focus}>${title}</label>`,
    );
    return markup`<fieldset><legend>${label}</legend>${boxes}${notes}</fieldset>`;
  }
  const options = field.choices.map(
    ({ value, title }, index) => markup`<option value="${index}" ${isOn(index, value) && 'selected'}>${title}</option>`,
  );
  const preset = typeof schema.default === 'string' || typeof schema.default === 'number' ? schema.default : undefined;
  const value = field.control === 'secret' ? undefined : (refused?.texts?.[id] ?? preset);
  const input =
    field.control === 'one'
      ? markup`<select ${named} ${required && 'required'}><option value="">Choose…</option>${options}</select>`
      : markup`<input type="${typeOf(field)}" ${value !== undefined && markup`value="${value}" `}${
          field.control === 'number' && markup`step="any"`
        } ${named} autocomplete="off" ${required && 'required'}>`;
  const optional = !required && markup` <span class="note">(optional)</span>`;
  return markup`<div class="field"><label for="${id}">${label}${optional}</label>${input}${notes}</div>`;
}

/** The form. */
export function formPage(visit: Visit, open: OpenPage, refused?: Refusal): HttpResponse {
  const { service, visitor } = visit;
  const { page, message, deadline, needsClient, forSecrets } = open;
  const fields = fieldsOf(page.fields, forSecrets);
  const focused = fields.find(({ id }) => refused?.broken[id] !== undefined) ?? fields[0];
  const alert = [
    'That was not accepted.',
    refused?.general,
    fields.some((field) => field.control === 'secret') && 'Secrets are never shown again, so enter them once more.',
  ];
  const controls = markup`<input type="hidden" name="nonce" value="${randomId()}">
${fields.map((field) => control(field, field === focused, refused))}
<button>Send</button>
<button class="quiet" name="decline" value="true" formnovalidate>Decline</button>`;
  const content = markup`<p>${forSecrets ? message : visibleMessage(message)}</p>
<p class="note">Answer within ${timeUntil(deadline)} (by ${moment(deadline)})${needsClient && ', and while your client is still waiting'}.</p>
${refused && markup`<p class="error" role="alert">${alert.filter(Boolean).join(' ')}</p>`}
${postForm(visit, controls)}
<p class="note">You are signed in as ${accountOf(visitor)}.${forSecrets && markup` What you enter goes to ${service} only. It does not pass through your MCP client or its model.`}</p>`;
  return htmlPage({ service, title: page.title }, content);
}
