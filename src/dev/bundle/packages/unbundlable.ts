import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { BuildFailure, Metafile } from 'esbuild';
import { objectOf } from '../../../json/values.js';
import { dependencyHolding, packageNameIn, type Package } from './installed.js';
import { lineToAdd, type Project } from './project.js';

/** Whether a package loads a binary in a way that bundling breaks. `node-gyp-build` needs only `__dirname`. */
function isNative({ folder, manifest }: Package): boolean {
  if ('node-gyp-build' in objectOf(manifest.dependencies)) return false;
  const perPlatform = Object.keys(objectOf(manifest.optionalDependencies)).some((name) =>
    /\blinux-(x64|arm64)/.test(name),
  );
  return perPlatform || existsSync(join(folder, 'binding.gyp'));
}

function advice(reasons: ReadonlyMap<string, string>, project: Project): string {
  const lines = [...reasons].map(([name, reason]) => `${name} cannot be bundled: ${reason}`);
  return [...lines, lineToAdd(project, 'install', [...reasons.keys()])].join('\n');
}

/** The native packages in a bundle. */
export interface NativePackages {
  /** Names them, and gives the line that ships them whole. */
  readonly advice: string;
  /** Whether this process has loaded the binary of one of them. */
  hasLoadedBinary(): boolean;
}

function hasLoadedBinaryOf(names: readonly string[]): boolean {
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  const binaries = sharedObjects
    .filter((path) => path.endsWith('.node'))
    .map((path) => path.split('node_modules').at(-1));
  return names.some((name) => binaries.some((path) => path?.includes(name)));
}

/** A bundle's native packages, if it has any. One that its importer can do without is left out. */
export function nativePackagesIn({ inputs }: Metafile, project: Project): NativePackages | undefined {
  const reasons = new Map<string, string>();
  const seen = new Set<string>();
  for (const [importer, { imports }] of Object.entries(inputs)) {
    for (const { path, original = '.', external } of imports) {
      const name = packageNameIn(original);
      if (name === undefined || external || seen.has(path) || /^[a-z-]{2,}:/.test(path)) continue;
      const imported = dependencyHolding(resolve(path), project.folder);
      if (!imported || !isNative(imported)) {
        seen.add(path);
        continue;
      }
      const dependent = dependencyHolding(resolve(importer), project.folder);
      if (!dependent || name in objectOf(dependent.manifest.dependencies)) reasons.set(name, 'it has native code.');
    }
  }
  if (reasons.size === 0) return undefined;
  return { advice: advice(reasons, project), hasLoadedBinary: () => hasLoadedBinaryOf([...reasons.keys()]) };
}

/** The bundler's failure, with the packages at fault named, and the line that mends it. */
export function explainBundlingFailure(error: unknown, project: Project): unknown {
  const { errors = [] } = objectOf(objectOf(error).cause) as Partial<BuildFailure>;
  const reasons = new Map<string, string>();
  const unresolved: string[] = [];
  let explained = 0;
  for (const { text, location } of errors) {
    const dependency = location && dependencyHolding(resolve(location.file), project.folder);
    // A fault in a workspace's source is most often its author's slip, and needs the line of code.
    if (dependency && dependency.name !== 'gatehouse-mcp' && /node_modules/.test(location.file)) {
      explained += 1;
      if (!reasons.has(dependency.name)) reasons.set(dependency.name, `${text} (${location.file}:${location.line}).`);
    } else {
      const name = packageNameIn(/^Could not resolve "(.*)"$/.exec(text)?.[1] ?? '.');
      if (name !== undefined && !project.install.includes(name)) unresolved.push(name);
    }
  }
  if (reasons.size === 0 && unresolved.length === 0) return error;
  const parts = [
    explained < errors.length ? (error as Error).message : '',
    reasons.size > 0 ? advice(reasons, project) : '',
    unresolved.length > 0
      ? `Add ${[...new Set(unresolved)].join(', ')} to the project's dependencies. Or does a layer provide it? ${lineToAdd(project, 'external', unresolved)}`
      : '',
  ];
  return new Error(parts.filter(Boolean).join('\n\n'), { cause: error });
}
