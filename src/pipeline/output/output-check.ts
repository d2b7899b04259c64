import type { Ok } from '../../core/outcome.js';
import { isObject } from '../../json/values.js';
import { hasLibrary } from '../../schema/origins.js';
import { protocolSchemas } from '../../schema/protocol-schemas.js';
import { validatorFor, type Validator } from '../../schema/validators.js';

function requireValid(what: string, value: unknown, validator: Validator): void {
  if (validator.test(value)) return;
  // The error names the place in the schema, not in the value, as the log must hold nothing of a result.
  const reasons = validator.explain(value).map(({ schemaPath, message = '' }) => `${schemaPath} ${message}`);
  throw new Error(`The ${what} breaks its schema: ${reasons.slice(0, 3).join('; ')}.`);
}

/** Writes a Set as a list and a Map as an object, where JSON alone would drop all that they hold. */
function withCollections(_key: string, value: unknown): unknown {
  const kind = (value as Partial<Set<unknown>> | null | undefined)?.[Symbol.toStringTag];
  if (kind === 'Set') return [...(value as Set<unknown>)];
  if (kind !== 'Map') return value;
  const members = [...(value as Map<PropertyKey, unknown>)];
  return members.some(([key]) => typeof key === 'object') ? members : Object.fromEntries(members);
}

function asJson(parts: Omit<Ok, 'kind'>): Omit<Ok, 'kind'> {
  const text = JSON.stringify(parts);
  // A replacer is several times slower, and only an empty object can have been a collection.
  return JSON.parse(text.includes('{}') ? JSON.stringify(parts, withCollections) : text) as Omit<Ok, 'kind'>;
}

/** Checks what the caller will read, which is the result's JSON, not the object that the handler made. */
export async function checkOutput(outcome: Ok, schema: object | undefined): Promise<Ok> {
  // A library goes first, as it drops undeclared keys and fills in defaults.
  const result =
    schema && hasLibrary(schema)
      ? await (await import('../../schema/library.js')).parseResultWithLibrary(outcome.data, schema)
      : outcome.data;
  const { data, content, _meta } = asJson({ data: result, content: outcome.content, _meta: outcome._meta });
  if (schema) requireValid('result', data, await validatorFor(schema));
  if (content) requireValid('content', content, await validatorFor(protocolSchemas.content));
  if (_meta !== undefined && !isObject(_meta)) throw new Error(`The result's _meta must be an object.`);
  return { kind: 'ok', data, content, _meta };
}
