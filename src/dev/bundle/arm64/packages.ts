import npa from 'npm-package-arg';
import semver from 'semver';
import { objectOf } from '../../../json/values.js';
import { filesOfPackage, type ShippedFile } from '../packages/files.js';
import type { Package } from '../packages/installed.js';
import type { Project } from '../packages/project.js';
import { layOut, type Chooser, type Dependency, type Placed } from '../packages/tree.js';
import { download } from './download.js';
import { lockfileOf, type Locked, type Lockfile } from './lockfile.js';
import { allowsLambda, isArm64Binary, isBinary } from './platform.js';
import { needsRebuild, rebuild } from './rebuild.js';

/** What to fetch for a dependency that is not installed, if it is for Lambda. */
function lockedFor({ name, spec, kind, dependent }: Dependency, { packages }: Lockfile): Locked | undefined {
  const asked = spec.startsWith('npm:') ? npa(spec.slice('npm:'.length)) : { name, rawSpec: spec };
  const locked = packages
    .filter((each) => each.name === asked.name && semver.satisfies(each.version, asked.rawSpec))
    .sort((a, b) => semver.rcompare(a.version, b.version))[0];
  if (locked) {
    // An optional package that is for every platform, and yet is not installed, was left out on purpose.
    const perPlatform = (locked.entry.os ?? locked.entry.cpu) !== undefined;
    return allowsLambda(locked.entry) && (perPlatform || kind === 'required') ? locked : undefined;
  }
  // A lockfile that npm made from an existing node_modules lacks other platforms, and other tools' are not read.
  if (!/linux[-_](arm64|aarch64)(?!.*musl)/.test(name)) return undefined;
  if (semver.valid(asked.rawSpec)) return { name: asked.name ?? name, version: asked.rawSpec, entry: {} };
  throw new Error(
    `On Lambda, ${dependent.name} needs ${name}@${spec}, which is not in package-lock.json or pnpm-lock.yaml. Delete the lockfile and node_modules, and install again.`,
  );
}

function chooserForLambda(lockfile: Lockfile): Chooser {
  return async (dependency) => {
    const { installed, kind } = dependency;
    if (installed) return kind === 'required' || allowsLambda(installed.manifest) ? installed : undefined;
    const locked = kind === 'peer' ? undefined : lockedFor(dependency, lockfile);
    const fetched = locked && (await download(locked, lockfile.folder));
    // Older lockfiles do not record `libc`.
    return fetched && allowsLambda(fetched.manifest) ? fetched : undefined;
  };
}

/** A warning if an install script seems to have fetched a program for this machine alone. */
function programWarnings({ name, manifest }: Package, files: readonly ShippedFile[]): string[] {
  const { install, postinstall } = objectOf(manifest.scripts);
  if ((install ?? postinstall) === undefined) return [];
  const binaries = files.filter(({ source }) => isBinary(source));
  const [first] = binaries;
  if (!first || binaries.some(({ source }) => isArm64Binary(source))) return [];
  return [`${name} holds ${first.place}, which cannot run on Lambda. If your tools run it, provide it in a layer.`];
}

/** The files of some packages and their dependencies, with binaries for Linux on arm64 in place of this machine's. */
export async function packagesForLambda(
  roots: readonly Placed[],
  project: Project,
  outdir: string,
): Promise<{ files: ShippedFile[]; warnings: string[] }> {
  if (roots.length === 0) return { files: [], warnings: [] };
  const lockfile = lockfileOf(project.folder);
  const warnings: string[] = [];

  async function filesOf({ place, package: found, essential }: Placed): Promise<ShippedFile[]> {
    const files = filesOfPackage(found.folder, place, outdir);
    try {
      if (!allowsLambda(found.manifest)) throw new Error('Its package.json is for other platforms.');
      if (needsRebuild(files)) return filesOfPackage(await rebuild(found, lockfile.folder), place);
      warnings.push(...programWarnings(found, files));
      return files;
    } catch (error) {
      const fault = `${found.name} ${found.version} has no binary for Lambda, which is Linux on arm64.`;
      if (essential) {
        const advice = 'Use a package that publishes one, or put it in a layer and list it under "external".';
        throw new Error(`${fault} ${advice}\n${(error as Error).message}`, { cause: error });
      }
      warnings.push(`${fault} Code that needs the binary will fail there.`);
      return files.filter(({ source }) => !source.endsWith('.node'));
    }
  }

  const lists: ShippedFile[][] = [];
  for (const placed of await layOut(roots, project, chooserForLambda(lockfile))) lists.push(await filesOf(placed));
  return { files: lists.flat(), warnings };
}
