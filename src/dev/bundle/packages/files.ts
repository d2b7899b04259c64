import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';

/** A file that goes into the bundle as it is. */
export interface ShippedFile {
  readonly source: string;
  /** Its path from the bundle's root, with forward slashes. */
  readonly place: string;
  readonly bytes: number;
}

/** The files at a path, in a fixed order. Links are followed, as the bundle must not point outside itself. */
export function filesAt(
  source: string,
  place: string,
  leaveOut: (name: string, path: string) => boolean,
  above: readonly string[] = [],
): ShippedFile[] {
  if (!existsSync(source)) return [];
  const stats = statSync(source);
  if (!stats.isDirectory()) return stats.isFile() ? [{ source, place, bytes: stats.size }] : [];
  const real = realpathSync(source);
  if (above.includes(real)) return [];
  return readdirSync(source)
    .sort()
    .filter((name) => !leaveOut(name, join(real, name)))
    .flatMap((name) => filesAt(join(source, name), `${place}/${name}`, leaveOut, [...above, real]));
}

/** A package's own files, without its dependencies. One of the workspace also loses hidden files, such as `.env`. */
export function filesOfPackage(folder: string, place: string, outdir = ''): ShippedFile[] {
  const published = folder.split(sep).includes('node_modules');
  const isPrivate = (name: string): boolean => /^(\..*|node_modules|cdk\.out|coverage)$/.test(name);
  return filesAt(folder, place, (name, path) =>
    published ? path === join(folder, 'node_modules') : isPrivate(name) || path === outdir,
  );
}
