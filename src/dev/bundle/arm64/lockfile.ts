import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { objectOf, type JsonObject } from '../../../json/values.js';
import { foldersUpFrom } from '../packages/installed.js';

/** A package as a lockfile records it, whether or not it is installed on this machine. */
export interface Locked {
  readonly name: string;
  readonly version: string;
  /** The entry's `integrity`, `resolved`, `os`, `cpu` and `libc`, where it has them. */
  readonly entry: JsonObject;
}

/** The lockfile of a project, or of its workspace. */
export interface Lockfile {
  /** The folder that holds it. Without a lockfile, the project's. */
  readonly folder: string;
  readonly packages: readonly Locked[];
}

function npmPackages(text: string): Locked[] {
  return Object.entries(objectOf(objectOf(JSON.parse(text)).packages)).map(([path, value]) => {
    const entry = objectOf(value);
    const name = typeof entry.name === 'string' ? entry.name : path.replace(/^.*node_modules\//, '');
    return { name, version: String(entry.version), entry };
  });
}

function pnpmPackages(text: string): Locked[] {
  const entries = parseAllDocuments(text).flatMap((each) => Object.entries(objectOf(objectOf(each.toJS()).packages)));
  return entries.map(([key, value]) => {
    const [, name = key, version = ''] = /^\/?(@?[^@]+)@([^(]+)/.exec(key) ?? [];
    const { integrity, tarball } = objectOf(objectOf(value).resolution);
    return { name, version, entry: { ...objectOf(value), integrity, resolved: tarball } };
  });
}

const readers = {
  'npm-shrinkwrap.json': npmPackages,
  'package-lock.json': npmPackages,
  'pnpm-lock.yaml': pnpmPackages,
};

/** Reads the nearest lockfile of npm or pnpm. */
export function lockfileOf(projectFolder: string): Lockfile {
  for (const folder of foldersUpFrom(projectFolder)) {
    for (const [name, read] of Object.entries(readers)) {
      const file = join(folder, name);
      if (!existsSync(file)) continue;
      try {
        return { folder, packages: read(readFileSync(file, 'utf8')) };
      } catch (error) {
        throw new Error(`Cannot read ${file}: ${(error as Error).message}`, { cause: error });
      }
    }
  }
  return { folder: projectFolder, packages: [] };
}
