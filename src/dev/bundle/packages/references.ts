import { existsSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { findPackage, packageNameIn, type Package } from './installed.js';
import type { LocatedModule } from './locations.js';

/** What a module names by a literal text, and looks for on disk when it runs. */
export interface References {
  /** Named in `require.resolve`, `import.meta.resolve`, or a `require` from `createRequire`. */
  readonly packages: Package[];
  /** The same, by a relative path. */
  readonly modules: string[];
  /** Files and folders named in `new URL(…, import.meta.url)`, `join(__dirname, …)` or `__dirname + …`. */
  readonly paths: string[];
}

/** esbuild prints every plain string in double quotes. */
const text = String.raw`"[^"\\]*"`;

function moduleFile(name: string, from: string): string[] {
  try {
    return [createRequire(from).resolve(name)];
  } catch {
    // The module gets the same failure when it runs, and may expect it.
    return [];
  }
}

/** Finds the references of a module that lead to something. One that is computed at run time is not seen. */
export function referencesOf({ file, variable, source }: LocatedModule): References {
  const literals = (pattern: string): string[][] =>
    [...source.matchAll(new RegExp(pattern, 'g'))].map(([, list = '']) => JSON.parse(`[${list}]`) as string[]);
  const folder = dirname(file);
  const ownRequire = String.raw`|\brequire\d*(?:\.resolve)?|createRequire\([^()]*\)(?:\.resolve)?`;
  const resolvers = String.raw`${variable}\.(?:resolve|requireResolve)${source.includes(`createRequire(${variable}`) ? ownRequire : ''}`;
  const names = literals(String.raw`(?:${resolvers})\((${text})`).flat();
  // An ES module often makes a `__dirname` of its own from `import.meta.url`.
  const ownFolder = String.raw`(?:${variable}\.dirname|\b__dirname\d*)`;
  const inTemplates = source.matchAll(new RegExp(String.raw`\$\{${ownFolder}\}(/[^\x60$\\]+)`, 'g'));
  const paths = [
    ...literals(String.raw`new URL\((${text}), ${variable}\.url\)`).map((parts) => resolve(folder, ...parts)),
    ...literals(String.raw`${ownFolder}(?:,| \+) (${text}(?:, ${text})*)`).map((parts) => join(folder, ...parts)),
    ...[...inTemplates].map(([, path = '']) => join(folder, path)),
  ];
  return {
    packages: names
      .flatMap((name) => (isBuiltin(name) ? [] : (packageNameIn(name) ?? [])))
      .flatMap((name) => findPackage(name, folder) ?? []),
    modules: names.filter((name) => name.startsWith('.')).flatMap((name) => moduleFile(name, file)),
    paths: paths.map((path) => resolve(path)).filter((path) => path !== folder && existsSync(path)),
  };
}
