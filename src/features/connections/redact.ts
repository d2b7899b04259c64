import { partsOf, type Credential } from './credential.js';

/** A shorter text is likely to stand in an answer by chance. */
const shortestHidden = 8;

/** No server takes a longer header. A much longer pattern would not compile, and the error would quote it. */
const longestHidden = 16_000;

const entities: Readonly<Record<string, string>> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

/** A pattern for a number in hexadecimal, in either case. */
function hex(value: number, digits: number): string {
  const written = value.toString(16).padStart(digits, '0');
  return written.replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

/** A pattern for one character in a URL, JSON or HTML, or as it is. Writers differ in which characters they escape. */
function spellingsOf(character: string): string {
  const bytes = [...Buffer.from(character)];
  const point = character.codePointAt(0) ?? 0;
  const asItIs = bytes.map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('');
  const spellings = [
    bytes.map((byte) => `%(?:25)*${hex(byte, 2)}`).join(''),
    character.replace(/[^]/g, (unit) => `\\\\u${hex(unit.charCodeAt(0), 4)}`),
    `&#0*${point};|&#x0*${hex(point, 1)};`,
    character in entities && `&${entities[character]};`,
    character === ' ' && '\\+',
    '"\\/'.includes(character) ? `\\\\?${asItIs}` : asItIs,
  ];
  return `(?:${spellings.filter(Boolean).join('|')})`;
}

/** Makes the function that writes `REDACTED` over a credential. It takes and gives bytes, as Latin-1 text. */
export function redactorOf(credential: Credential | undefined): (text: string) => string {
  const patterns = partsOf(credential)
    .flatMap(({ value, alsoHidden = [] }) => [value, ...alsoHidden])
    .filter((text) => text.length >= shortestHidden)
    .map((text) => new RegExp(text.slice(0, longestHidden).replace(/[^\w-]/gu, spellingsOf), 'g'));
  return (text) => patterns.reduce((rest, pattern) => rest.replace(pattern, 'REDACTED'), text);
}
