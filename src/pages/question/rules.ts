import { objectOf, own, pointerTo, type JsonObject } from '../../json/values.js';
import { validatorFor } from '../../schema/validators.js';
import type { Field } from './fields.js';

/** Each rule in words, by its keyword. The words use only the schema, so that none can quote the secret that was typed. */
const rules: Readonly<Record<string, string>> = {
  minLength: 'at least # characters',
  maxLength: 'at most # characters',
  minimum: 'at least #',
  maximum: 'at most #',
  exclusiveMinimum: 'more than #',
  exclusiveMaximum: 'less than #',
  multipleOf: 'a multiple of #',
  minItems: 'at least # of them',
  maxItems: 'at most # of them',
  format: 'a value in the format #',
  pattern: 'a value that matches #',
};

function ruleOf({ schema }: Field, keyword: string): string | undefined {
  // The format "password" hides a value, and rules none out.
  if (!(keyword in schema) || (keyword === 'format' && schema.format === 'password')) return undefined;
  return own(rules, keyword)
    ?.replace('#', () => String(schema[keyword]))
    .replace(/ 1 characters$/, ' 1 character');
}

/** A field's limits, to show before the first try. */
export function limitsOf(field: Field): string | undefined {
  const text = Object.keys(rules)
    .flatMap((keyword) => ruleOf(field, keyword) ?? [])
    .join(', ');
  return text ? `${text.charAt(0).toUpperCase()}${text.slice(1)}.` : undefined;
}

/** What to do about the one rule that a field's value broke. */
export function adviceFor(field: Field, keyword: string): string {
  const { control, shape } = field;
  const rule = ruleOf(field, keyword);
  if (control === 'one') return 'Choose one.';
  if (control === 'many') return `Choose ${rule ?? 'from these'}.`;
  if (control === 'checkbox') return 'Change this.';
  if (rule) return `Enter ${rule}.`;
  if (keyword === 'required') return 'Fill this in.';
  if (control !== 'number' || keyword !== 'type') return 'Enter another value.';
  return shape?.types?.has('number') ? 'Enter a number.' : 'Enter a whole number.';
}

/** The keyword of the first rule that each field breaks, by the field's id. `content` must be invalid. */
export async function brokenRules(
  schema: object,
  fields: readonly Field[],
  content: JsonObject,
): Promise<Record<string, string>> {
  const errors = (await validatorFor(schema)).explain(content);
  const broken = fields.flatMap(({ id, name }) => {
    const error = errors.find(({ instancePath, params }) =>
      instancePath ? `${instancePath}/`.startsWith(`${pointerTo(name)}/`) : objectOf(params).missingProperty === name,
    );
    return error ? [[id, error.instancePath ? error.keyword : 'required'] as const] : [];
  });
  return Object.fromEntries(broken);
}
