import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';

/** A UTF-8 file's text, without a byte order mark, which HTML's parser would take for text. */
export async function readText(file: string): Promise<string> {
  const bytes = await readFile(file);
  if (!isUtf8(bytes)) throw new Error(`${file} is not UTF-8. Save it as that.`);
  return new TextDecoder().decode(bytes);
}
