import { isArray, isObject } from '../core/json.js';

// ajv's own calls a value's `valueOf` and `toString`, so a caller's key of that name makes it throw.
function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (isArray(a)) return isArray(b) && a.length === b.length && a.every((item, index) => equal(item, b[index]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && equal(a[key], b[key]));
}

// Equal values, and no others, have equal text.
function textOf(value: unknown): string {
  if (isArray(value)) return `[${value.map(textOf).join()}]`;
  if (!isObject(value)) return typeof value === 'string' ? JSON.stringify(value) : String(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${textOf(key)}:${textOf(value[key])}`).join()}}`;
}

/** The indexes of the first two items that are equal. */
function duplicates(items: readonly unknown[]): [number, number] | undefined {
  const seen = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    const text = textOf(item);
    const earlier = seen.get(text);
    if (earlier !== undefined) return [earlier, index];
    seen.set(text, index);
  }
  return undefined;
}

function codePoints(text: string): number {
  let count = 0;
  for (let index = 0; index < text.length; count++) index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  return count;
}

/** How generated validators compare JSON values and measure strings. */
export const comparisons = { equal, duplicates, codePoints } as const;
