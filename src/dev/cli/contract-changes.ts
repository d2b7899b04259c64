import { canonicalJson, isArray, isObject, objectOf, own, quote, type JsonObject } from '../../json/values.js';

/** A list of tools, methods or parameters by name, so that one more or another order does not change the rest. */
function membersOf(value: unknown): JsonObject | undefined {
  if (!isArray(value)) return isObject(value) ? value : undefined;
  const named = value.map((item): [unknown, unknown] => [objectOf(item).name, item]);
  const names = new Set(named.map(([name]) => name).filter((name) => typeof name === 'string'));
  return names.size === value.length ? (Object.fromEntries(named) as JsonObject) : undefined;
}

/** One place at which two JSON values differ. A side that lacks the place is undefined. */
export interface Difference {
  readonly path: readonly string[];
  readonly saved: unknown;
  readonly current: unknown;
}

/** Each place at which two values differ. Neither layout nor the order of keys counts. */
export function* differencesBetween(
  saved: unknown,
  current: unknown,
  path: readonly string[] = [],
): Generator<Difference> {
  const [before, after] = [membersOf(saved), membersOf(current)];
  if (before && after && isArray(saved) === isArray(current)) {
    for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
      yield* differencesBetween(own(before, name), own(after, name), [...path, name]);
    }
  } else if (canonicalJson(saved) !== canonicalJson(current)) yield { path, saved, current };
}

/** A difference as a sentence. */
export function describeChange({ path, saved, current }: Difference): string {
  const place = path.join(' > ');
  if (saved === undefined) return `${place} is new.`;
  return current === undefined ? `${place} is gone.` : `${place} was ${quote(saved)}, and is ${quote(current)}.`;
}

/** What differs between two versions of a contract, a line for each place. */
export function changesBetween(saved: unknown, current: unknown): string[] {
  return [...differencesBetween(saved, current)].map(describeChange);
}
