import fc from 'fast-check';

const awkward = ['', ' ', '__proto__', 'constructor', 'toString', 'valueOf', 'toJSON', '0', '-1', 'null', '%', '%2F'];
const marks = [
  '"',
  '\\',
  '/',
  '~',
  '.',
  ',',
  ':',
  '[',
  ']',
  '{',
  '}',
  '\r\n',
  '\0',
  '\u2028',
  '\uFEFF',
  '\uD800',
  '😀',
];

/** Any text, with more than its share of what trips parsers. */
export const text = fc.oneof(
  fc.constantFrom(...awkward),
  fc.string(),
  fc.string({ unit: 'binary' }),
  fc.string({ unit: fc.constantFrom(...awkward, ...marks), maxLength: 6 }),
);

/** Text that has a UTF-8 form. */
export const unicode = text.map((one) => one.toWellFormed());

/** Text that HTTP allows in a header. */
export const headerText = text.map((one) => one.replace(/[^\t\x20-\x7e\x80-\xff]/g, '?'));

/** Any JSON value that Gatehouse reads: it refuses whole numbers that a double cannot hold. */
export const json: fc.Arbitrary<any> = fc
  .letrec<{ value: unknown }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.constantFrom(null, true, false, 0, 1.5, 1e300, [], {}), fc.maxSafeInteger()),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }))
  .value.map(copy);

/** A value as it comes out of its JSON. */
export function copy(value: unknown): any {
  return JSON.parse(JSON.stringify(value));
}

function placesIn(value: any): [holder: any, key: string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key] as [any, string], ...placesIn(value[key])]);
}

/** Replaces or removes up to three members of a good value, at any depth. Random values alone stop at the first check. */
export const damage = fc
  .array(fc.tuple(fc.noBias(fc.nat()), fc.option(json, { nil: undefined })), { minLength: 1, maxLength: 3 })
  .map((edits) =>
    Object.assign(
      (good: unknown) => {
        const value = copy(good);
        for (const [choice, replacement] of edits) {
          const places = placesIn(value);
          const [holder = {}, key = ''] = places[choice % places.length] ?? [];
          holder[key] = replacement === undefined ? undefined : copy(replacement);
        }
        return copy(value);
      },
      { [fc.toStringMethod]: () => JSON.stringify(edits) },
    ),
  );

/** Where to cut into a text, how much to take out, and what to put in. */
export const splice = fc.tuple(fc.noBias(fc.nat()), fc.nat(3), headerText);

/** The text after a `splice`. */
export function spliced(good: string, [choice, length, inserted]: [number, number, string]): string {
  const at = choice % (good.length + 1);
  return good.slice(0, at) + inserted + good.slice(at + length);
}
