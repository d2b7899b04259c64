import type { ErrorObject } from 'ajv';
import type { FieldError } from '../../core/problem.js';
import { atPointer, clip, isArray, objectOf, own, pointerTo, quote } from '../../json/values.js';
import { withAlternatives, type Fault } from './alternatives.js';
import { decodeFragment, resolverOf, type Resolver } from '../references.js';
import { propertiesOf } from '../shape.js';

const examples: Readonly<Record<string, string>> = {
  'date-time': '2026-01-31T09:30:00Z, with Z or an offset',
  date: '2026-01-31',
  time: '09:30:00Z, with Z or an offset',
  duration: 'P1DT2H',
  email: 'name@example.com',
  uri: 'https://example.com/path',
  uuid: '123e4567-e89b-42d3-a456-426614174000',
};

const choices = (values: unknown): string => clip((isArray(values) ? values : [values]).map(quote).join(', '), 200);

/** The subschema that has an error's keyword. A `$ref` in the error's path is followed. */
function schemaOf({ schemaPath }: ErrorObject, root: object): object {
  let resolve: Resolver | undefined;
  let node: unknown = root;
  for (const step of schemaPath.split('/').slice(1, -1).map(decodeFragment)) {
    const next = atPointer(node, `/${step}`);
    const isReference = step === '$ref' && typeof next === 'string';
    node = isReference ? (resolve ??= resolverOf(objectOf(root)))(next, objectOf(node)) : next;
  }
  return objectOf(node);
}

function allowedKeys(schema: object, error: ErrorObject): string {
  const names = Object.keys(propertiesOf(schemaOf(error, schema)));
  return names.length > 0 ? ` The keys are: ${clip(names.join(', '), 150)}.` : '';
}

function either(alternatives: readonly (readonly Fault[])[], pointer: string, schema: object): FieldError {
  const inWords = (fault: Fault): string => {
    const { pointer: below, detail } = describe(fault, schema);
    return below === pointer || fault.keyword === 'required' ? detail : `${below.slice(pointer.length)}: ${detail}`;
  };
  const ways = alternatives.slice(0, 8).map((faults) => faults.slice(0, 2).map(inWords).join(' '));
  return {
    pointer,
    detail: clip(`Mend just one of these. ${ways.map((way, index) => `(${index + 1}) ${way}`).join(' ')}`, 240),
  };
}

function describe(error: Fault, schema: object): FieldError {
  const { instancePath: pointer, keyword, message = 'is not valid', alternatives } = error;
  if (alternatives) return either(alternatives, pointer, schema);
  const params = objectOf(error.params);
  const about = (key: unknown, advice: string): FieldError => ({
    pointer: pointer + pointerTo(clip(String(key))),
    detail: `${quote(key)} ${advice}`,
  });
  switch (keyword) {
    case 'required':
      return about(params.missingProperty, 'is required. Add it.');
    case 'additionalProperties':
    case 'unevaluatedProperties':
      return about(
        params.additionalProperty ?? params.unevaluatedProperty,
        `is not a known key. Remove it.${allowedKeys(schema, error)}`,
      );
    case 'enum':
      return { pointer, detail: `Must be one of ${choices(params.allowedValues)}.` };
    case 'const':
      return { pointer, detail: `Must be ${quote(params.allowedValue)}.` };
    case 'type':
      return { pointer, detail: `Must be of type ${[params.type].flat().join(' or ').replaceAll(',', ' or ')}.` };
    case 'format': {
      const example = own(examples, String(params.format));
      return { pointer, detail: `Must match format ${quote(params.format)}${example ? `, such as ${example}` : ''}.` };
    }
    case 'not':
      return { pointer, detail: 'Matches what the schema rules out under "not". Send another value.' };
    default:
      return { pointer, detail: `${clip(message.replace(/^m/, 'M').replace('NOT', 'not'), 200)}.` };
  }
}

/** Puts ajv's errors into short words that tell a model what to send instead. */
export function fieldErrorsOf(errors: readonly ErrorObject[], schema: object): FieldError[] {
  // `if` only says that one of its branches failed, and that branch has an error of its own.
  const described = withAlternatives(errors.filter(({ keyword }) => keyword !== 'if')).map((error) =>
    describe(error, schema),
  );
  const short = described.map(({ pointer, detail }) => ({ pointer: clip(pointer, 160), detail }));
  const distinct = [...new Map(short.map((error) => [`${error.pointer} ${error.detail}`, error])).values()];
  return distinct.length > 0 ? distinct : [{ pointer: '', detail: 'Does not match the schema.' }];
}
