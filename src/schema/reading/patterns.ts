/** Whether ajv, and a client's validator, can compile a pattern. They read it in Unicode mode. */
export function isUnicodePattern(pattern: string): boolean {
  try {
    new RegExp(pattern, 'u');
    return true;
  } catch {
    return false;
  }
}

const escape = String.raw`\\[pPu]\{[^}]*\}|\\[0-7]{1,3}|\\.`;
const insideClass = new RegExp(`${escape}|.`, 'gsu');
const outsideClass = new RegExp(String.raw`${escape}|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|[{}\]]`, 'gsu');

const isClassEscape = (token = ''): boolean => /^\\[dwsp]/i.test(token);

// An escaped letter stays, and so is refused: `\A` and `\z` are anchors elsewhere, and would match a letter here.
function unicodeEscape(token: string, inClass: boolean): string {
  if (/^\\[0-7]/.test(token) && (inClass || token.startsWith('\\0')))
    return `\\u{${parseInt(token.slice(1), 8).toString(16)}}`;
  const isNeedless = /^\\[^A-Za-z\d^$\\.*+?()[\]{}|/]/.test(token) && !(inClass && token === '\\-');
  return isNeedless ? token.slice(1) : token;
}

function unicodeClass(source: string): string {
  const tokens = source.slice(1, -1).match(insideClass) ?? [];
  const members = tokens.map((token, index) => {
    const isPlainHyphen = token === '-' && (isClassEscape(tokens[index - 1]) || isClassEscape(tokens[index + 1]));
    return isPlainHyphen ? '\\-' : unicodeEscape(token, true);
  });
  return `[${members.join('')}]`;
}

/**
 * Rewrites a pattern that is valid only without the `u` flag (ECMA-262, annex B.1.2), such as `^[\w\_]+$`, as one that
 * means the same with it. Any other pattern comes back as it is.
 */
export function unicodePattern(pattern: string): string {
  // JavaScript would read a POSIX class, such as `[[:alpha:]]`, as a few letters and a bracket.
  if (isUnicodePattern(pattern) || /\[:[a-z]+:\]/.test(pattern)) return pattern;
  const rewritten = pattern.replace(outsideClass, (token) => {
    if (token.length === 1) return `\\${token}`;
    return token.startsWith('[') ? unicodeClass(token) : unicodeEscape(token, false);
  });
  return isUnicodePattern(rewritten) ? rewritten : pattern;
}
