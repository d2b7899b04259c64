import type { FieldError } from '../../core/problem.js';
import { clip, isArray, pointerTo } from '../../json/values.js';
import { fromText } from '../../schema/arguments/from-text.js';
import { typeOf, type Shape } from '../../schema/shape.js';

interface Parameter {
  readonly texts: string[];
  /** Whether it was written as `name[]`. */
  bracketed: boolean;
}

/** An error about a member whose name a caller chose. */
export function errorAt(name: string, detail: string): FieldError {
  return { pointer: pointerTo(clip(name)), detail };
}

// `URLSearchParams` would put U+FFFD in place of what it cannot decode, and say nothing.
function decode(text: string): string | undefined {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '));
  } catch {
    return undefined;
  }
}

function parametersOf(query: string, input: Shape, errors: FieldError[]): Map<string, Parameter> {
  const parameters = new Map<string, Parameter>();
  for (const pair of query.split('&').filter(Boolean)) {
    const [rawKey = ''] = pair.split('=', 1);
    const key = decode(rawKey);
    const text = decode(pair.slice(rawKey.length + 1));
    const name = key === undefined || input.declares(key) ? (key ?? rawKey) : key.replace(/\[\]$/, '');
    if (key === undefined || text === undefined) {
      errors.push(errorAt(name, 'Is not valid percent-encoding of UTF-8. Write % as %25.'));
      continue;
    }
    const parameter = parameters.get(name) ?? { texts: [], bracketed: false };
    parameters.set(name, parameter);
    parameter.texts.push(text);
    parameter.bracketed ||= name !== key;
  }
  return parameters;
}

/** Reads one query value for a list: as its only item, or as a JSON list if the text is one and no item could be that. */
function listOf(text: string, shape: Shape, nesting: number): unknown {
  const whole = fromText(text, shape, nesting);
  const item = fromText(text, shape.item(0), nesting);
  if (!isArray(whole)) return whole === text ? [item] : whole;
  const types = shape.item(0)?.types;
  if (types === undefined || types.has('string')) return [item];
  const isItem = types.has('array') && whole.some((inner) => typeOf(inner) !== 'array' && !types.has(typeOf(inner)));
  return isItem ? [item] : whole;
}

/** The members that a query gives, converted by the input's types. What cannot be read is added to `errors`. */
export function readQuery(query: string, input: Shape, nesting: number, errors: FieldError[]): [string, unknown][] {
  return [...parametersOf(query, input, errors)].map(([name, { texts, bracketed }]) => {
    const shape = input.member(name);
    const [first = ''] = texts;
    if (shape?.types?.has('array') === false) {
      if (texts.some((text) => text !== first)) errors.push(errorAt(name, 'Takes one value. Send it once.'));
      return [name, fromText(first, shape, nesting)];
    }
    if (bracketed || texts.length > 1)
      return [name, texts.map((text, index) => fromText(text, shape?.item(index), nesting))];
    return [name, shape?.types?.has('string') === false ? listOf(first, shape, nesting) : first];
  });
}
