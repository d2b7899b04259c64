import type { Ajv2020, KeywordCxt } from 'ajv/dist/2020.js';

/** Generates the code of one use of a keyword. */
export type Generate = (cxt: KeywordCxt) => void;

/** Puts `wrap` around the code generators of some of ajv's keywords. */
export function around(
  ajv: Ajv2020,
  keywords: readonly string[],
  wrap: (cxt: KeywordCxt, generate: Generate) => void,
): void {
  for (const keyword of keywords) {
    // Each instance has its own copy of a keyword's definition.
    const definition = ajv.getKeyword(keyword);
    if (typeof definition !== 'object' || !('code' in definition)) throw new Error(`ajv has no code for ${keyword}.`);
    const { code } = definition;
    definition.code = (cxt, type) => wrap(cxt, (given) => code(given, type));
  }
}

/** An object that is `original` but for these members. */
export function overriding<T extends object>(original: T, members: Partial<T>): T {
  return Object.assign(Object.create(original) as T, members);
}
