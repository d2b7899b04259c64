/** As much of a JSON Schema as is needed to suggest a value. */
export interface Outline {
  readonly type?: unknown;
  readonly default?: unknown;
  readonly enum?: readonly unknown[];
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, unknown>>;
}

const blanks: Readonly<Record<string, unknown>> = { string: '', number: 0, integer: 0, boolean: false, array: [] };

/** A value to start from: a schema's required members, blank. */
export function blankOf(schema: Outline = {}): unknown {
  const { type, required = [], properties = {} } = schema;
  const members = (): object => Object.fromEntries(required.map((name) => [name, blankOf(properties[name] ?? {})]));
  return schema.default ?? schema.enum?.[0] ?? blanks[String(type)] ?? members();
}

/** Fills a field with JSON, and keeps its form from being sent while it holds anything else. */
export function editJson(field: HTMLTextAreaElement, value: unknown): void {
  field.value = JSON.stringify(value, null, 2);
  field.setCustomValidity('');
  field.oninput = () => {
    try {
      JSON.parse(field.value);
      field.setCustomValidity('');
    } catch (error) {
      field.setCustomValidity(`This is not JSON: ${(error as Error).message}`);
    }
  };
}
