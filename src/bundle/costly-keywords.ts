import safeRegex from 'safe-regex2';
import { objectOf, quote } from '../core/json.js';
import type { DeclaredSchema } from './declared-schemas.js';
import { subschemasOf, typesOf } from './subschemas.js';

/** Work that grows with the square of these stays in the tens of milliseconds. */
const modest = { maxItems: 1000, maxLength: 10_000 };

const atMost = (bound: unknown, most: number): boolean => typeof bound === 'number' && bound <= most;

const separatedGroup = /\((?:\?:)?(\\[./-]|[-_:,/ ])(\[[^\]]+\]|\\[dw])[+*]\)[+*]/g;

// safe-regex2 objects to any repetition inside another, and to syntax that it does not know. These are harmless.
function withoutHarmlessNesting(pattern: string): string {
  return pattern
    .replace(separatedGroup, (group, separator: string, members: string) =>
      new RegExp(members, 'u').test(separator.slice(-1)) ? group : 'x*',
    )
    .replace(/(?<!\\)\)(\?|\{[1-3]\})/g, ')')
    .replace(/(?<!\\)\(\?<(\w+>|[=!])/g, '(?:')
    .replace(/\\[pP]\{[^}]*\}/g, 'x');
}

function repeatsFreely(pattern: string): boolean {
  return /[*+]|\{\d+,\}|\)\{(\d+,)?\d\d/.test(pattern.replace(/\\.|\[(\\.|[^\]])*\]/g, 'x'));
}

function* patternWarning(pattern: string, at: string, maxLength: unknown, fix: string): Generator<string> {
  if (!repeatsFreely(pattern)) return;
  const subject = `the pattern ${quote(pattern)} at ${at}`;
  if (!safeRegex(withoutHarmlessNesting(pattern), { limit: Infinity })) {
    yield `${subject} repeats a repetition, so a short text may take hours to refuse. Rewrite it without the nesting.`;
  } else if (!atMost(maxLength, modest.maxLength)) yield `${subject} can be run on megabytes of text. ${fix}`;
}

/** The keywords with which one request could use up the function's time. */
export function* costWarnings({ use, schema: root }: DeclaredSchema): Generator<string> {
  // A caller does not choose what these are checked against.
  if (['tool-output', 'output', 'protocol'].includes(use)) return;
  for (const { schema, at } of subschemasOf(root)) {
    const types = typesOf(schema.items);
    const scalars = types.length > 0 && !types.includes('object') && !types.includes('array');
    if (schema.uniqueItems === true && !scalars && !atMost(schema.maxItems, modest.maxItems)) {
      yield `uniqueItems at ${at} compares every pair of items. Add a maxItems of ${modest.maxItems} or less, or give items a scalar type.`;
    }
    if (typeof schema.pattern === 'string') {
      yield* patternWarning(
        schema.pattern,
        at,
        schema.maxLength,
        `Add a maxLength of ${modest.maxLength} or less beside it.`,
      );
    }
    for (const pattern of Object.keys(objectOf(schema.patternProperties))) {
      yield* patternWarning(pattern, at, undefined, 'Bound each repetition, as in {1,64}.');
    }
  }
}
