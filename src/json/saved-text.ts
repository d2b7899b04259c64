/** The byte order marks of UTF-16, which PowerShell's `>` and Notepad write. */
const encodings: Readonly<Record<string, string>> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** The text of a file that a person saved as UTF-8 or UTF-16. Throws the cause, as one line, for any other. */
export function savedText(bytes: Buffer): string {
  const fault = 'it is not UTF-8 text. Save it as UTF-8.';
  let text: string;
  try {
    text = new TextDecoder(encodings[bytes.toString('hex', 0, 2)] ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Error(fault, { cause: error });
  }
  // UTF-16 with no byte order mark passes for UTF-8 that is half nulls.
  if (text.includes('\0')) throw new Error(fault);
  return text;
}
