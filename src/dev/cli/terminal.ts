/** Text from a caller or a server, on one line. Control characters are escaped, as a terminal would obey them. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}
