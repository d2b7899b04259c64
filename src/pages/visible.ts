import { markup, type Markup } from './html.js';

/** Characters that show as nothing, or that reorder the text around them. A line feed is left as it is. */
const hidden = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;

/** A letter or mark of a script whose words are spelt with joiners, such as Persian or Sinhala. */
const joining = String.raw`[[\u0600-\u0dff]&&[\p{L}\p{M}]]`;

/** Where a hidden character is part of what is seen: in an emoji, and as a joiner within a word. */
const spelling = String.raw`(?=\p{Emoji}\P{ASCII})\p{RGI_Emoji}|(?<=${joining})[\u200c\u200d](?=${joining})`;
const spellingOrHidden = new RegExp(`(${spelling})|${hidden.source}`, 'gv');

/** More combining marks than a script puts on one letter. A browser stacks them over the neighbouring lines. */
const stacked = /\p{M}{6,}/gu;

/** What looks like a space and is none. At the start of a wrapped line it could pass for JSON's indentation. */
const blank = /(?! )[\p{Zs}\u2800]/gu;

/** The blocks of Unicode whose scripts run from right to left. */
const rightToLeft = String.raw`[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]`;
const rightToLeftWords = new RegExp(`(${rightToLeft}+(?:[ \u200c\u200d]${rightToLeft}+)*)`, 'u');

const escaped = (text: string): string =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The text with its hidden characters as JSON's escapes, so that what an approver reads is all that is there. */
function visible(text: string): string {
  return text.replace(spellingOrHidden, (found, spelt?: string) => spelt ?? escaped(found)).replace(stacked, escaped);
}

/** As `visible`, for a name within one of a page's own sentences, where a line feed could pass for the next sentence. */
export function visibleName(name: string): string {
  return visible(name).replaceAll('\n', escaped);
}

/** Isolates right-to-left words. A browser would otherwise show the numbers that follow one in reverse order. */
function inOrder(parts: readonly string[]): Markup {
  return markup`${parts.map((part, index) => (index % 2 === 0 ? markup`${part}` : markup`<bdi>${part}</bdi>`))}`;
}

/** A message as an approver reads it. One that begins in a right-to-left script, and is mostly in it, runs that way. */
export function visibleMessage(message: string): Markup {
  const parts = visible(message).split(rightToLeftWords);
  const lettersIn = (side: number): number =>
    parts
      .filter((_part, index) => index % 2 === side)
      .join('')
      .match(/\p{L}/gu)?.length ?? 0;
  const isRightToLeft = !/\p{L}/u.test(parts[0] ?? '') && lettersIn(1) > lettersIn(0);
  return isRightToLeft ? markup`<bdi dir="rtl">${parts.join('')}</bdi>` : inOrder(parts);
}

/** An input as an approver reads it: JSON, from left to right. */
export function visibleInput(input: unknown): Markup {
  return inOrder(
    visible(JSON.stringify(input, null, 2))
      .replace(blank, escaped)
      .split(rightToLeftWords),
  );
}
