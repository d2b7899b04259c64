// The parts of a table of `key: check`. Neither the build nor `cdk` checks types, so a misspelt `input` or `middleware`
// would otherwise be served without its validation or its guard.
import { isArray, isObject, own, quote } from '../json/values.js';
import { likelyMeant } from '../schema/built.js';

/** Throws if a setting's value is wrong. `place` is the setting's path, such as `rateLimit.calls`. */
export type Check = (value: unknown, place: string) => void;

/** A check for every key of a type. The compiler refuses a table that falls behind the type. */
export type Checks<T> = Record<keyof T, Check>;

function shown(value: unknown): string {
  if (value === undefined) return 'missing';
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'number') return String(value);
  // An object may be circular, or hold a secret.
  return [value].flat().some(isObject) ? (isArray(value) ? 'a list of objects' : 'an object') : quote(value);
}

/** A check from a test, and from what to tell someone whose value fails it. */
export function is(test: (value: unknown) => boolean, advice: string): Check {
  return (value, place) => {
    if (!test(value)) throw new Error(`${place} is ${shown(value)}. ${advice}`);
  };
}

/** Text of a certain form. */
export function matching(pattern: RegExp, advice: string): Check {
  return is((value) => typeof value === 'string' && pattern.test(value), advice);
}

/** One of a few values. */
export function oneOf(...choices: readonly (string | boolean)[]): Check {
  const written = choices.map((choice) => (typeof choice === 'string' ? `'${choice}'` : choice)).join(', ');
  return is((value) => choices.some((choice) => choice === value), `Write ${written.replace(/, (?!.*, )/, ' or ')}.`);
}

/** For a value that is checked where it is read, such as a schema. */
export const checkedLater: Check = () => undefined;
export const text = is((value) => typeof value === 'string', 'Give a string.');
export const flag = oneOf(true, false);
export const callback = is((value) => typeof value === 'function', 'Give a function.');
export const object = is(isObject, 'Give an object.');
export const count = is((value) => Number.isSafeInteger(value) && Number(value) > 0, 'Give a whole number above 0.');
export const amount = is((value) => Number.isFinite(value) && Number(value) >= 0, 'Give 0 or more.');
export const names = listOf(matching(/./s, 'Give a name.'));
export const someNames = listOf(matching(/./s, 'Give a name.'), 1);

/** A list of `fewest` items or more. */
export function listOf(item: Check, fewest = 0): Check {
  const list = is(
    (value) => isArray(value) && value.length >= fewest,
    `Give a list${fewest ? ' of one or more' : ''}.`,
  );
  return (value, place) => {
    list(value, place);
    (value as unknown[]).forEach((one, index) => item(one, `${place}[${index}]`));
  };
}

/** An object whose keys are the author's own. */
export function recordOf(member: Check): Check {
  return (value, place) => {
    object(value, place);
    for (const [key, one] of Object.entries(value as object)) member(one, `${place}.${key}`);
  };
}

/** A setting with a short form, and a long one that is an object. */
export function shortOrLong(short: Check, long: Check): Check {
  return (value, place) => (isObject(value) ? long : short)(value, place);
}

/** What to tell someone who wrote a key that is not among `known`. */
export function adviceOn(key: string, known: readonly string[]): string {
  const meant = likelyMeant(key, known);
  if (meant) return `Did you mean "${meant}"?`;
  return known.length > 0 ? `There are: ${known.join(', ')}.` : 'Remove it.';
}

/** An object with only the keys of a table. One that is undefined counts as left out. The outermost has no `place`. */
export function settings<T>(
  table: Checks<T>,
  ...required: (keyof T & string)[]
): (value: unknown, place?: string) => void {
  return (value, place) => {
    object(value, place ?? 'it');
    const given = value as Record<string, unknown>;
    const prefix = place ? `${place}.` : '';
    for (const key of Object.keys(given)) {
      if (given[key] === undefined) continue;
      const check = own<Check>(table, key);
      if (!check)
        throw new Error(`${place ?? 'it'} has the unknown key "${key}". ${adviceOn(key, Object.keys(table))}`);
      check(given[key], prefix + key);
    }
    for (const key of required) if (given[key] === undefined) table[key](undefined, prefix + key);
  };
}

/** Runs `work`, and starts the message of what it throws with `subject`, such as `The module billing`. */
export function about<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new Error(`${subject}: ${(error as Error).message}`, { cause: error });
  }
}
