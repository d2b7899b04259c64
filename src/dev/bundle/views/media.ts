import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';

/** The files that are built into a view as `data:` URLs, by extension. */
export const mediaTypes: ReadonlyMap<string, string> = new Map([
  ...['png', 'jpeg', 'gif', 'webp', 'avif'].map((name) => [`.${name}`, `image/${name}`] as const),
  ...['woff', 'woff2', 'ttf', 'otf'].map((name) => [`.${name}`, `font/${name}`] as const),
  ['.eot', 'application/vnd.ms-fontobject'],
  ['.ico', 'image/x-icon'],
  ['.jpg', 'image/jpeg'],
  ['.svg', 'image/svg+xml'],
  ['.mp3', 'audio/mpeg'],
  ['.wav', 'audio/wav'],
  ['.mp4', 'video/mp4'],
  ['.webm', 'video/webm'],
]);

/** A media file as a `data:` URL. */
export async function dataUrlOf(file: string): Promise<string> {
  const type = mediaTypes.get(extname(file).toLowerCase());
  if (!type) throw new Error(`${file} cannot be built in. These can: ${[...mediaTypes.keys()].join(', ')}.`);
  return `data:${type};base64,${await readFile(file, 'base64')}`;
}
