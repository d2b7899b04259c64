import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { objectOf, type JsonObject } from '../../../json/values.js';

/** A package on disk. */
export interface Package {
  readonly name: string;
  readonly version: string;
  /** Its real path, from which its own dependencies are found. */
  readonly folder: string;
  /** Its `package.json`. */
  readonly manifest: JsonObject;
}

/** A folder and those above it, nearest first. */
export function foldersUpFrom(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/** Whether a path is a folder or lies within it. */
export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

/** The package in a folder, if it has a `package.json`. */
export function packageIn(folder: string): Package | undefined {
  const file = join(folder, 'package.json');
  if (!existsSync(file)) return undefined;
  try {
    const manifest = objectOf(JSON.parse(readFileSync(file, 'utf8').replace(/^\uFEFF/, '')));
    const text = (value: unknown): string => (typeof value === 'string' ? value : '');
    return { name: text(manifest.name), version: text(manifest.version), folder: realpathSync(folder), manifest };
  } catch (error) {
    throw new Error(`Cannot read ${file}: ${(error as Error).message}`, { cause: error });
  }
}

/** The package that Node finds under a name for code in a folder. It follows the links of workspaces and pnpm. */
export function findPackage(name: string, from: string): Package | undefined {
  for (const folder of foldersUpFrom(from)) {
    const found = packageIn(join(folder, 'node_modules', name));
    if (found) return found;
  }
  return undefined;
}

/** The package's name in an import such as `@scope/name/file.js`. A path or a URL has none. */
export function packageNameIn(specifier: string): string | undefined {
  return /^(?:@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*(?=\/|$)/.exec(specifier)?.[0];
}

/** The dependency that a file is part of, which may be another package of the workspace. The project's files have none. */
export function dependencyHolding(file: string, projectFolder: string): Package | undefined {
  const installedAt = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+(?=[\\/])/.exec(file)?.[0];
  if (installedAt !== undefined && !isWithin(installedAt, projectFolder)) return packageIn(installedAt);
  for (const folder of foldersUpFrom(dirname(file))) {
    if (isWithin(folder, projectFolder)) return undefined;
    const found = packageIn(folder);
    if (!found?.name) continue;
    const linked = findPackage(found.name, projectFolder)?.folder === found.folder;
    if (linked || !isWithin(projectFolder, folder)) return found;
  }
  return undefined;
}
