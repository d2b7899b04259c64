import { repeated, wide } from './events.js';

const numbered = (count: number, write: (index: number) => string) =>
  `[${Array.from({ length: count }, (_, index) => write(index)).join(',')}]`;

/** An expression of this many operators, one inside the other. */
export const nested = (depth: number, leaf: string): string =>
  depth === 0 ? leaf : `{"of":[${nested(depth - 1, leaf)}],"operator":"or"}`;

const members = (bytes: number, value?: string) => wide(Math.floor(bytes / (9 + (value ?? '1').length)), value);
const items = (bytes: number, item: string) => repeated(item, Math.floor(bytes / (item.length + 1)));

/** Inputs of about a given size that cost the most to read, mend or judge. */
export const heavyInputs: [name: string, verdict: 'valid' | 'mended' | 'invalid', write: (bytes: number) => string][] =
  [
    ['one string', 'valid', (bytes) => `{"text":"${'a'.repeat(bytes)}"}`],
    ['escaped quotes', 'valid', (bytes) => `{"text":"${'\\"'.repeat(bytes / 2)}"}`],
    ['a long fraction', 'valid', (bytes) => `{"anything":0.${'1'.repeat(bytes)}}`],
    ['numbers', 'valid', (bytes) => `{"numbers":${items(bytes, '1')}}`],
    ['numbers of 16 digits', 'valid', (bytes) => `{"numbers":${items(bytes, '1234567890123456')}}`],
    ['rows', 'valid', (bytes) => `{"rows":${items(bytes, '{"id":1}')}}`],
    ['empty objects', 'valid', (bytes) => `{"anything":${items(bytes, '{}')}}`],
    ['lists in lists', 'valid', (bytes) => `{"anything":${items(bytes, '['.repeat(100) + ']'.repeat(100))}}`],
    ['members', 'valid', (bytes) => `{"table":${members(bytes)}}`],
    ['unique strings', 'valid', (bytes) => `{"names":${numbered(Math.floor(bytes / 9), (index) => `"${index}"`)}}`],
    [
      'unique records that differ at their end',
      'valid',
      (bytes) => `{"records":${numbered(1000, (id) => `${members(bytes / 1000 - 10).slice(0, -1)},"id":${id}}`)}}`,
    ],
    [
      'unique records, of which one is huge',
      'valid',
      (bytes) => `{"records":${numbered(1000, (id) => (id === 0 ? members(bytes - 12_000) : `{"id":${id}}`))}}`,
    ],
    [
      'a long key above many values',
      'valid',
      (bytes) => `{"series":{"${'~'.repeat(bytes / 2)}":${items(bytes / 2, '1')}}}`,
    ],
    ['numbers as strings', 'mended', (bytes) => `{"numbers":${items(bytes, '"1"')}}`],
    ['rows as strings', 'mended', (bytes) => `{"rows":${items(bytes, '{"id":"1"}')}}`],
    ['empty rows', 'invalid', (bytes) => `{"rows":${items(bytes, '{}')}}`],
    ['words for numbers', 'invalid', (bytes) => `{"numbers":${items(bytes, '"x"')}}`],
    ['broken JSON for rows', 'invalid', (bytes) => `{"rows":${items(bytes, '"{"')}}`],
    ['words for members', 'invalid', (bytes) => `{"table":${members(bytes, '"x"')}}`],
    ['unknown keys', 'invalid', (bytes) => members(bytes)],
    ['one long key', 'invalid', (bytes) => `{"${'~'.repeat(bytes)}":1}`],
    ['a long key above a fault', 'invalid', (bytes) => `{"table":{"${'~'.repeat(bytes)}":"x"}}`],
    [
      'too many records',
      'invalid',
      (bytes) => `{"records":${numbered(Math.floor(bytes / 14), (id) => `{"id":${id}}`)}}`,
    ],
    ['a near miss of a pattern', 'invalid', (bytes) => `{"slug":"${'a'.repeat(bytes)}!"}`],
    ['a deep expression', 'invalid', (bytes) => `{"expression":${nested(60, `"${'a'.repeat(bytes - 2000)}"`)}}`],
  ];
