import type { Ok } from '../../core/outcome.js';
import { isObject, throughJson } from '../../json/values.js';
import { hasLibrary } from '../../schema/origins.js';
import { protocolSchemas } from '../../schema/protocol-schemas.js';
import { validatorFor, type Validator } from '../../schema/validators.js';

function requireValid(what: string, value: unknown, validator: Validator): void {
  if (validator.test(value)) return;
  // The error names the place in the schema, not in the value, as the log must hold nothing of a result.
  const reasons = validator.explain(value).map(({ schemaPath, message = '' }) => `${schemaPath} ${message}`);
  throw new Error(`The ${what} breaks its schema: ${reasons.slice(0, 3).join('; ')}.`);
}

/** Checks what the caller will read, which is the result's JSON, not the object that the handler made. */
export async function checkOutput(outcome: Ok, schema: object | undefined): Promise<Ok> {
  // A library goes first, as it drops undeclared keys and fills in defaults.
  const result =
    schema && hasLibrary(schema)
      ? await (await import('../../schema/library.js')).parseResultWithLibrary(outcome.data, schema)
      : outcome.data;
  const { data, content, _meta } = throughJson({
    data: result,
    content: outcome.content,
    _meta: outcome._meta,
  }) as Omit<Ok, 'kind'>;
  if (schema) requireValid('result', data, await validatorFor(schema));
  if (content) requireValid('content', content, await validatorFor(protocolSchemas.content));
  if (_meta !== undefined && !isObject(_meta)) throw new Error(`The result's _meta must be an object.`);
  return { kind: 'ok', data, content, _meta };
}
