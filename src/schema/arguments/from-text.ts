import { parseJson } from '../../json/parse.js';
import { typeOf, type Shape } from '../shape.js';

/** Rewrites numbers such as `+5`, `007` and `.5`, which people write and JSON forbids, as JSON numbers. */
function asJsonNumber(word: string): string {
  return word
    .replace(/^\+(?=[\d.])/, '')
    .replace(/^(-?)(?:0+(?=\d)|(?=\.\d))/, (zeros: string, sign: string) => (zeros === sign ? `${sign}0` : sign));
}

/**
 * Reads text as the type that a schema asks for: `"3"` as 3, `"True"` as true, `"[1]"` as a list. Text that is allowed
 * as it is, or that means no value of that type, comes back unchanged for the validator to judge.
 */
export function fromText(text: string, shape: Shape | undefined, nesting = 32): unknown {
  const types = shape?.types;
  if (types === undefined || types.has('string')) return text;
  const word = text.trim();
  if (types.has('boolean') && /^(true|false)$/i.test(word)) return word.toLowerCase() === 'true';
  try {
    const value = parseJson(asJsonNumber(word), nesting);
    return types.has(typeOf(value)) || (types.has('integer') && typeof value === 'number') ? value : text;
  } catch {
    return text;
  }
}

/** Converts each text member of an input, as prompts and URI templates give nothing but text. */
export function membersFromText(members: Readonly<Record<string, unknown>>, shape: Shape): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(members).map(([name, value]) => [
      name,
      typeof value === 'string' ? fromText(value, shape.member(name)) : value,
    ]),
  );
}
