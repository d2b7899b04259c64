import { isArray, isObject, objectOf, type JsonObject } from '../../json/values.js';
import { fromText } from '../../schema/arguments/from-text.js';
import { propertiesOf, shapeOf, type Shape } from '../../schema/shape.js';

/** One value that a field offers. */
export interface Choice {
  readonly value: unknown;
  readonly title: string;
}

/** One property of a page's schema, as a form shows it. */
export interface Field {
  readonly name: string;
  /** The field's name in the HTML form. It is made from its position, so that it cannot clash with `csrf` or `nonce`. */
  readonly id: string;
  readonly control: 'secret' | 'text' | 'number' | 'checkbox' | 'one' | 'many';
  readonly label: string;
  readonly description: string | undefined;
  readonly required: boolean;
  readonly choices: readonly Choice[];
  readonly schema: JsonObject;
  readonly shape: Shape | undefined;
}

const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

function choicesOf(schema: JsonObject): Choice[] {
  const titled = (value: unknown, title: unknown): Choice => ({
    value,
    title: textOf(title) ?? textOf(value) ?? JSON.stringify(value),
  });
  const names = isArray(schema.enumNames) ? schema.enumNames : [];
  if (isArray(schema.enum)) return schema.enum.map((value, index) => titled(value, names[index]));
  const branches = [schema.oneOf ?? schema.anyOf].flat().filter(isObject);
  return branches.every((branch) => 'const' in branch) ? branches.map((one) => titled(one.const, one.title)) : [];
}

/** Formats that no secret has. A URL can hold one. */
const openFormats: readonly unknown[] = ['email', 'date', 'time', 'date-time', 'duration', 'hostname', 'ipv4', 'ipv6'];

/** Whether a schema shows that its text is no secret, even on a page for secrets. */
function isOpenText({ writeOnly, format, default: preset }: JsonObject): boolean {
  return writeOnly === false || openFormats.includes(format) || Boolean(preset);
}

function controlOf(
  schema: JsonObject,
  shape: Shape | undefined,
  hasChoices: boolean,
  forSecrets: boolean,
): Field['control'] {
  const isMarked = schema.format === 'password' || schema.writeOnly === true;
  const typed = isMarked || (forSecrets && !isOpenText(schema)) ? 'secret' : 'text';
  const has = (type: string): boolean => shape?.types?.has(type) ?? false;
  if (hasChoices) return has('array') ? 'many' : 'one';
  if (has('string')) return typed;
  if (has('boolean')) return 'checkbox';
  return !isMarked && (has('number') || has('integer')) ? 'number' : typed;
}

/** The fields of a page's schema, in its order. */
export function fieldsOf(root: object, forSecrets: boolean): Field[] {
  const whole = shapeOf(root);
  return Object.entries(propertiesOf(root)).map(([name, schema], index) => {
    const shape = whole.member(name);
    const choices = choicesOf(isObject(schema.items) ? objectOf(schema.items) : schema);
    return {
      name,
      id: `field-${index}`,
      control: controlOf(schema, shape, choices.length > 0, forSecrets),
      label: textOf(schema.title) ?? name,
      description: textOf(schema.description),
      required: whole.requires(name) && !('default' in schema),
      choices,
      schema,
      shape,
    };
  });
}

function valueOf({ id, control, choices, shape, schema, required }: Field, form: URLSearchParams): unknown {
  if (control === 'checkbox') return form.has(id);
  // A choice is posted as its position. Anything else becomes a value that is not one, for the validator to refuse.
  const chosen = (text: string): unknown => (choices.find((_, index) => String(index) === text) ?? { value: {} }).value;
  if (control === 'many') {
    // With a default, leaving the field out would send the very choices that were unticked.
    const isSkipped = !form.has(id) && !required && !('default' in schema) && Number(schema.minItems) > 0;
    return isSkipped ? undefined : form.getAll(id).map(chosen);
  }
  // A pasted key often brings a space or a line break with it.
  const text = form.get(id)?.trim();
  if (!text) return undefined;
  return control === 'one' ? chosen(text) : fromText(text, shape);
}

/** The answer in a posted form. A field left empty is absent, so that its default applies. */
export function contentOf(fields: readonly Field[], form: URLSearchParams): JsonObject {
  const entries = fields.map((field): [string, unknown] => [field.name, valueOf(field, form)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The most text of choices that is shown again after a refused post. They travel back to the form in a URL. */
const maxChoicesText = 2000;

/** The positions that were chosen or ticked, by the field's id. It holds nothing that was typed. */
export function choicesIn(fields: readonly Field[], form: URLSearchParams): Record<string, number[]> | undefined {
  const entries = fields.map(({ id, control, choices }): [string, number[]] => {
    if (control === 'checkbox') return [id, form.has(id) ? [0] : []];
    return [id, [...choices.keys()].filter((index) => form.getAll(id).includes(String(index)))];
  });
  const chosen = Object.fromEntries(entries.filter(([, positions]) => positions.length > 0));
  return JSON.stringify(chosen).length > maxChoicesText ? undefined : chosen;
}

/** What was typed in the fields that are no secret, by the field's id, unless it is too long to travel back in a URL. */
export function textsIn(
  fields: readonly Field[],
  form: URLSearchParams,
  cleared: readonly string[],
): Record<string, string> | undefined {
  const shown = fields.filter(({ control }) => control === 'text' || control === 'number');
  const texts = Object.fromEntries(shown.map(({ id }) => [id, cleared.includes(id) ? '' : (form.get(id) ?? '')]));
  return Buffer.byteLength(JSON.stringify(texts)) > maxChoicesText ? undefined : texts;
}
