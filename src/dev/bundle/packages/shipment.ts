import { existsSync } from 'node:fs';
import { posix, relative, resolve } from 'node:path';
import type { OutputFile } from 'esbuild';
import { packagesForLambda } from '../arm64/packages.js';
import { filesAt, filesOfPackage, type ShippedFile } from './files.js';
import { dependencyHolding, isWithin, type Package } from './installed.js';
import type { LocatedModule } from './locations.js';
import { placeOfFile, placeOfPackage } from './places.js';
import { lineToAdd, routeFrom, type Project } from './project.js';
import { referencesOf } from './references.js';
import { oversizeMessage } from './size.js';
import { asInstalled, layOut, type Placed } from './tree.js';

/** The machine that a bundle's native packages are for: this one, or Linux on arm64. */
export type BuildTarget = 'local' | 'lambda';

/** What the bundler made and met. */
interface Bundling {
  readonly outdir: string;
  readonly outputFiles: readonly OutputFile[];
  readonly installed: ReadonlyMap<string, Package>;
  readonly located: readonly LocatedModule[];
}

/** The files that go beside the bundled code. */
export interface Shipment {
  readonly files: readonly ShippedFile[];
  /** The folders of source files that ask where they are, if nothing else puts them in the bundle. */
  readonly folders: readonly string[];
  /** The project's files and folders among them, for watching. */
  readonly sources: readonly string[];
  readonly warnings: readonly string[];
}

/** What the modules that ask where they are will look for: a dependency's whole package, and what the project names. */
interface Sought {
  readonly packages: readonly Package[];
  readonly modules: readonly string[];
  /** The project's own modules that ask. */
  readonly askers: readonly string[];
  readonly paths: readonly { readonly path: string; readonly reader: string }[];
}

function soughtOnDisk(project: Project, { located, outputFiles }: Bundling): Sought {
  const packages: Package[] = [];
  const modules: string[] = [];
  const askers: string[] = [];
  const paths: { path: string; reader: string }[] = [];
  const kept = located.filter(({ variable }) => outputFiles.some(({ text }) => text.includes(variable)));
  for (const module of kept.sort((a, b) => (a.file < b.file ? -1 : 1))) {
    const dependency = dependencyHolding(module.file, project.folder);
    const references = dependency ? { packages: [dependency], modules: [], paths: [] } : referencesOf(module);
    if (!dependency) askers.push(module.file);
    packages.push(...references.packages);
    modules.push(...references.modules);
    paths.push(...references.paths.map((path) => ({ path, reader: module.file })));
  }
  const isShippable = ({ name }: Package): boolean => name !== 'gatehouse-mcp' && !project.external.includes(name);
  return { packages: packages.filter(isShippable), modules, askers, paths };
}

function rootsOf(project: Project, installed: Bundling['installed'], sought: readonly Package[]): Placed[] {
  const roots: Placed[] = [
    ...sought.map((found) => ({ place: placeOfPackage(found, project), package: found, essential: false })),
    ...[...installed].map(([name, found]) => ({ place: `node_modules/${name}`, package: found, essential: true })),
  ];
  // In a fixed order, so that the same project gives the same asset.
  return [...new Map(roots.map((root) => [root.place, root])).values()].sort((a, b) => (a.place < b.place ? -1 : 1));
}

async function packagesFor(
  target: BuildTarget,
  roots: readonly Placed[],
  project: Project,
  outdir: string,
): Promise<Pick<Shipment, 'files' | 'warnings'>> {
  if (target === 'lambda') return packagesForLambda(roots, project, outdir);
  const tree = await layOut(roots, project, asInstalled);
  return { files: tree.flatMap((placed) => filesOfPackage(placed.package.folder, placed.place, outdir)), warnings: [] };
}

/** Lists the packages and assets that a bundle needs. For Lambda, it throws if they are over the size limit. */
export async function shipmentOf(project: Project, bundling: Bundling, target: BuildTarget): Promise<Shipment> {
  const { outdir, outputFiles, installed } = bundling;
  const sought = soughtOnDisk(project, bundling);
  const roots = rootsOf(project, installed, sought.packages);
  const packages = await packagesFor(target, roots, project, outdir);
  const assets = project.assets.map((asset) => resolve(project.folder, asset));
  const own = [
    ...assets.flatMap((path) => filesAt(path, routeFrom(project.mirrored, path), (_name, each) => each === outdir)),
    ...sought.modules.flatMap((path) => filesAt(path, placeOfFile(path, project), () => false)),
  ];
  const code = outputFiles.map(({ path, contents }) => ({ place: routeFrom(outdir, path), bytes: contents.length }));
  const clash = own.find((file) => code.some(({ place }) => place === file.place));
  if (clash) throw new Error(`${clash.source} cannot be shipped, as the bundle has its own ${clash.place}. Rename it.`);
  const files = [...new Map([...own, ...packages.files].map((file) => [file.place, file])).values()];
  const oversize = oversizeMessage([...code, ...files]);
  if (oversize !== undefined && target === 'lambda') throw new Error(oversize);

  const isShipped = (path: string): boolean => own.some(({ source }) => isWithin(path, source));
  const unshipped = sought.paths
    .filter(({ path }) => !isWithin(path, project.folder) && !isShipped(path))
    .map(({ path, reader }) => {
      const asset = routeFrom(project.folder, path);
      return `${relative('.', reader)} refers to ${asset}, which is not in the bundle. ${lineToAdd(project, 'assets', [asset])}`;
    });
  // A path such as `__dirname + '/../templates'` leads through a folder, and fails if that does not exist.
  const folders = new Set(sought.askers.map((file) => posix.dirname(placeOfFile(file, project))));
  const isMissing = (folder: string): boolean =>
    folder !== '.' && !files.some(({ place }) => place.startsWith(`${folder}/`));
  return {
    files,
    folders: files.length > 0 ? [...folders].filter(isMissing) : [],
    sources: [
      ...[project.manifestFile].filter(existsSync),
      ...assets,
      ...files.map(({ source }) => source).filter((source) => !source.includes('node_modules')),
    ],
    warnings: [...packages.warnings, ...new Set(unshipped), ...(oversize === undefined ? [] : [oversize])],
  };
}
