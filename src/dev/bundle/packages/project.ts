import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { isObject, quote } from '../../../json/values.js';
import { foldersUpFrom, isWithin, packageIn, packageNameIn, type Package } from './installed.js';

const keys = ['install', 'external', 'assets'] as const;

/** The `gatehouse` key of a `package.json`. */
type Settings = Readonly<Record<(typeof keys)[number], readonly string[]>>;

/** The package that an entry belongs to, with its settings. */
export interface Project extends Settings {
  readonly folder: string;
  /** The path of its `package.json`, which need not exist. */
  readonly manifestFile: string;
  /** The packages that it depends on. */
  readonly dependencies: readonly string[];
  /** The folder that the bundle's root stands for: the project's, or one above it that also holds every asset. */
  readonly mirrored: string;
}

function settingsOf(given: unknown, refuse: (fault: string) => never): Settings {
  if (!isObject(given)) return refuse('must be an object, such as { "install": ["sharp"] }.');
  const unknown = Object.keys(given).find((key) => !keys.some((known) => known === key));
  if (unknown !== undefined)
    refuse(`has the unknown key ${quote(unknown)}. Its keys are install, external and assets.`);
  const list = (key: string): string[] => {
    const value = given[key] ?? [];
    const isText = (item: unknown): item is string => typeof item === 'string' && item !== '';
    return Array.isArray(value) && value.every(isText) ? value : refuse(`needs "${key}" to be an array of names.`);
  };
  const [install, external] = [list('install'), list('external')];
  for (const name of [...install, ...external]) {
    if (packageNameIn(name) !== name) refuse(`lists ${quote(name)}. Give a package's name, with no path or version.`);
    if (name === 'gatehouse-mcp') refuse('lists gatehouse-mcp, which is always bundled. Remove it.');
    if (install.includes(name) && external.includes(name)) refuse(`has ${name} in both "install" and "external".`);
  }
  return { install, external, assets: list('assets') };
}

function nearestPackage(from: string): Package | undefined {
  // A package.json that only sets "type" for a folder is no project.
  const isProject = (found?: Package): boolean => Object.keys(found?.manifest ?? {}).some((key) => key !== 'type');
  const folder = foldersUpFrom(from).find((each) => isProject(packageIn(each)));
  return folder === undefined ? undefined : packageIn(folder);
}

/** The folder of an entry's project. Unlike `projectOf`, it does not check the settings. */
export function projectFolderOf(entry: string): string {
  return nearestPackage(dirname(entry))?.folder ?? dirname(entry);
}

/** Reads and checks the settings in the `package.json` nearest to an entry. */
export function projectOf(entry: string): Project {
  const { folder, manifest }: Pick<Package, 'folder' | 'manifest'> = nearestPackage(dirname(entry)) ?? {
    folder: dirname(entry),
    manifest: {},
  };
  const manifestFile = join(folder, 'package.json');
  const refuse = (fault: string): never => {
    throw new Error(`"gatehouse" in ${manifestFile} ${fault}`);
  };
  const settings = settingsOf(manifest.gatehouse ?? {}, refuse);
  const paths = settings.assets.map((asset) => {
    const path = resolve(folder, asset);
    if (!existsSync(path)) refuse(`lists the asset ${quote(asset)}, but there is no file or folder ${path}.`);
    if (isWithin(path, folder)) refuse(`lists the asset ${quote(asset)}, which is the whole project. List its parts.`);
    return path;
  });
  const mirrored = foldersUpFrom(folder).find((each) => paths.every((path) => isWithin(each, path))) ?? folder;
  const dependencies = Object.keys(isObject(manifest.dependencies) ? manifest.dependencies : {});
  return { ...settings, folder, manifestFile, dependencies, mirrored };
}

/** A path from a folder, with forward slashes on every system. */
export const routeFrom = (folder: string, path: string): string => relative(folder, path).split(sep).join('/');

/** Advice that gives the whole `gatehouse` line, with more names under one key. */
export function lineToAdd(project: Project, key: keyof Settings, names: readonly string[]): string {
  const lists = keys.flatMap((each) => {
    const list = [...new Set([...project[each], ...(each === key ? names : [])])];
    return list.length === 0 ? [] : [`"${each}": [${list.map((name) => JSON.stringify(name)).join(', ')}]`];
  });
  return `Put this line in ${project.manifestFile}:\n  "gatehouse": { ${lists.join(', ')} }`;
}
