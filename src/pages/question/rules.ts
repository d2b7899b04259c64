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
};

const formats: Readonly<Record<string, string>> = {
  email: 'an email address, such as name@example.com',
  uri: 'a full address, such as https://example.com',
  date: 'a date, such as 2030-12-31',
  time: 'a time with its zone, such as 14:30:00Z',
  'date-time': 'a date and time with its zone, such as 2030-12-31T14:30:00Z',
  duration: 'a duration, such as PT30M for 30 minutes',
  hostname: 'a host name, such as example.com',
  ipv4: 'an IP address, such as 192.0.2.1',
  ipv6: 'an IP address, such as 2001:db8::1',
  uuid: 'an id such as 123e4567-e89b-42d3-a456-426614174000',
};

/** What a field's `format` or `pattern` asks for. Of a pattern, people can read only the plain text that starts it. */
function formOf({ schema: { format, pattern } }: Field): string | undefined {
  const named = typeof format === 'string' ? own(formats, format) : undefined;
  if (named !== undefined || typeof pattern !== 'string' || pattern.includes('|')) return named;
  const start = /^\^([\w-]+)(?![?*{])/.exec(pattern)?.[1];
  return start && `the whole value, which starts with "${start}"`;
}

function ruleOf({ schema }: Field, keyword: string): string | undefined {
  if (!(keyword in schema)) return undefined;
  return own(rules, keyword)
    ?.replace('#', () => String(schema[keyword]))
    .replace(/ 1 characters$/, ' 1 character');
}

/** A field's limits, to show before the first try. */
export function limitsOf(field: Field): string | undefined {
  const limits = Object.keys(rules).map((keyword) => ruleOf(field, keyword));
  const text = [formOf(field), ...limits].filter(Boolean).join(', ');
  return text ? `${text.charAt(0).toUpperCase()}${text.slice(1)}.` : undefined;
}

/** What to do about the one rule that a field's value broke. */
export function adviceFor(field: Field, keyword: string): string {
  const { control, shape } = field;
  const isForm = keyword === 'format' || keyword === 'pattern';
  const rule = isForm ? formOf(field) : ruleOf(field, keyword);
  if (control === 'one') return 'Choose one.';
  if (control === 'many') return `Choose ${rule ?? 'from these'}.`;
  if (control === 'checkbox') return 'Change this.';
  if (rule) return `Enter ${rule}.`;
  if (isForm) return 'That is not in the form that this field takes. Check it for a missing or extra character.';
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
