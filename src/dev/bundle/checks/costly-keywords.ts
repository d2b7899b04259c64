import safeRegex from 'safe-regex2';
import { objectOf, quote } from '../../../json/values.js';
import { hasLibrary } from '../../../schema/origins.js';
import { subschemasOf } from '../../../schema/subschemas.js';
import type { DeclaredSchema } from '../declared-schemas.js';

/** The longest text on which a pattern that takes quadratic time still ends in tens of milliseconds. */
export const modestLength = 10_000;

const atMost = (bound: unknown, most: number): boolean => typeof bound === 'number' && bound <= most;

/** A repeated group that starts with a separator, such as `(-[a-z]+)*`. It captures the separator and the class. */
const separatedGroup = /\((?:\?:)?(\\[./-]|[-_:,/ ])(\[[^\]]+\]|\\[dw])[+*]\)[+*]/g;

/**
 * Simplifies the harmless parts of a pattern that safe-regex2 would object to: separated groups, groups that repeat at
 * most three times, and syntax that it does not know.
 */
function withoutHarmlessNesting(pattern: string): string {
  return pattern
    .replace(separatedGroup, (group, separator: string, members: string) =>
      new RegExp(members, 'u').test(separator.slice(-1)) ? group : 'x*',
    )
    .replace(/(?<!\\)\)(\?|\{[1-3]\})/g, ')')
    .replace(/(?<!\\)\(\?<(\w+>|[=!])/g, '(?:')
    .replace(/\\[pP]\{[^}]*\}/g, 'x');
}

/** Whether a pattern has a repetition with no bound, or a group that repeats ten times or more. */
export function repeatsFreely(pattern: string): boolean {
  return /[*+]|\{\d+,\}|\)\{(\d+,)?\d\d/.test(pattern.replace(/\\.|\[(\\.|[^\]])*\]/g, 'x'));
}

/** Whether a pattern repeats a repetition, so that its time can grow exponentially. */
export function isNested(pattern: string): boolean {
  return repeatsFreely(pattern) && !safeRegex(withoutHarmlessNesting(pattern), { limit: Infinity });
}

function* patternWarning(pattern: string, at: string, maxLength: unknown, fix: string): Generator<string> {
  if (!repeatsFreely(pattern)) return;
  const subject = `the pattern ${quote(pattern)} at ${at}`;
  if (isNested(pattern)) {
    yield `${subject} repeats a repetition, so a short text may take hours to refuse. Rewrite it without the nesting.`;
  } else if (!atMost(maxLength, modestLength)) yield `${subject} can be run on megabytes of text. ${fix}`;
}

/** The keywords with which one request could use up the function's time. */
export function* costWarnings({ use, schema: root }: DeclaredSchema): Generator<string> {
  // Only a schema that checks a caller's own values can be made slow by a caller.
  if (['tool-output', 'output', 'protocol'].includes(use)) return;
  for (const { schema, at } of subschemasOf(root)) {
    // A pattern beside a format is the library's own, such as that of z.email(), and the author cannot change it.
    if (typeof schema.pattern === 'string' && !(hasLibrary(root) && 'format' in schema)) {
      yield* patternWarning(
        schema.pattern,
        at,
        schema.maxLength,
        `Add a maxLength of ${modestLength} or less beside it.`,
      );
    }
    for (const pattern of Object.keys(objectOf(schema.patternProperties))) {
      yield* patternWarning(pattern, at, undefined, 'Bound each repetition, as in {1,64}.');
    }
  }
}
