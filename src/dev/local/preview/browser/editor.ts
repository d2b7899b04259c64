import { element } from './elements.js';
import { post } from './post.js';

/** The part of a form that edits one value: in fields made from its schema, or as JSON. */
export interface Editor {
  /** Shows empty fields. With a `sample`, it shows that as JSON. */
  reset(schema: unknown, sample?: object): Promise<void>;
  value(): Promise<Record<string, unknown>>;
}

/** The editor in the form with this id. */
export function createEditor(form: string): Editor {
  const fields = element(`#${form} .fields`, HTMLFieldSetElement);
  const json = element(`#${form} textarea`, HTMLTextAreaElement);
  const asJson = element(`#${form} .as-json`, HTMLInputElement);
  let schema: unknown;

  async function inFields(): Promise<Record<string, unknown>> {
    const entries = [...new FormData(element(`#${form}`, HTMLFormElement))] as string[][];
    const entered = new URLSearchParams(entries).toString();
    return (await post('entered', { form, schema, entered })) as Record<string, unknown>;
  }

  /** Shows a value as JSON, or without one the fields. What is hidden is disabled, so that it is not validated. */
  function present(value?: object): void {
    fields.hidden = fields.disabled = asJson.checked = value !== undefined;
    json.hidden = json.disabled = value === undefined;
    json.value = JSON.stringify(value ?? {}, null, 2);
    json.setCustomValidity('');
  }

  asJson.onchange = async () => present(asJson.checked ? await inFields() : undefined);
  json.oninput = () => {
    try {
      JSON.parse(json.value);
      json.setCustomValidity('');
    } catch (error) {
      json.setCustomValidity(`This is not JSON: ${(error as Error).message}`);
    }
  };
  return {
    async reset(next, sample) {
      fields.replaceChildren();
      schema = next;
      const { html } = (await post('fields', { form, schema })) as { html: string };
      // The service has escaped every word of the schema.
      fields.innerHTML = html;
      present(sample);
    },
    value: async () => (json.disabled ? inFields() : (JSON.parse(json.value) as Record<string, unknown>)),
  };
}
