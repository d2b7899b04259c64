import { clip } from './json.js';

/** Valid JSON that Gatehouse will not read, as opposed to a `SyntaxError`. */
export class UnsafeJson extends Error {}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let escapes = 0;
    while (text[end - 1 - escapes] === '\\') escapes++;
    if (escapes % 2 === 0) return end;
  }
  return text.length;
}

function checkInteger(digits: string): void {
  const read = Number(digits);
  if (String(read) !== digits && (!Number.isFinite(read) || BigInt(read) !== BigInt(digits))) {
    throw new UnsafeJson(`The number ${clip(digits)} has too many digits to be read exactly. Send it as a string.`);
  }
}

/** `JSON.parse`, after one pass that refuses deep nesting, and whole numbers that parsing would silently round. */
export function parseJson(text: string, nesting: number): unknown {
  const token = /["[\]{}]|(?<![\d.eE+])\d{16,}(?![\d.eE])/g;
  let depth = 0;
  for (let found = token.exec(text); found; found = token.exec(text)) {
    const [mark] = found;
    if (mark === '"') token.lastIndex = endOfString(text, found.index) + 1;
    else if (mark === ']' || mark === '}') depth--;
    else if (mark.length > 1) checkInteger(mark);
    else if (++depth > nesting)
      throw new UnsafeJson(`The JSON is nested deeper than ${nesting} levels (limits.nesting).`);
  }
  return JSON.parse(text);
}
