import { objectOf } from '../../../json/values.js';
import { findPackage, type Package } from './installed.js';
import type { Project } from './project.js';

/** One package's need of another. */
export interface Dependency {
  readonly name: string;
  /** The version or range, as `package.json` has it. */
  readonly spec: string;
  readonly kind: 'required' | 'optional' | 'peer';
  readonly dependent: Package;
  /** The copy that is installed for this machine. */
  readonly installed: Package | undefined;
}

/** A package in the bundle's `node_modules`. */
export interface Placed {
  /** Its folder, from the bundle's root. */
  readonly place: string;
  readonly package: Package;
  /** Whether `install` names it, or a package that cannot do without it. */
  readonly essential: boolean;
}

/** Chooses the package to ship for a dependency, or none. */
export type Chooser = (dependency: Dependency) => Promise<Package | undefined>;

/** Ships what is installed for this machine. */
export const asInstalled: Chooser = ({ installed }) => Promise.resolve(installed);

const deepestNesting = 30;

function dependenciesOf(dependent: Package): Dependency[] {
  const listed = (key: string, kind: Dependency['kind']): [string, Pick<Dependency, 'spec' | 'kind'>][] =>
    Object.entries(objectOf(dependent.manifest[key])).map(([name, spec]) => [
      name,
      { spec: typeof spec === 'string' ? spec : '*', kind },
    ]);
  // A later entry wins. knex, for one, names its drivers only in peerDependenciesMeta.
  const all = new Map([
    ...listed('peerDependenciesMeta', 'peer'),
    ...listed('peerDependencies', 'peer'),
    ...listed('dependencies', 'required'),
    ...listed('optionalDependencies', 'optional'),
  ]);
  return [...all].map(([name, need]) => ({ name, ...need, dependent, installed: findPackage(name, dependent.folder) }));
}

/** The places at which Node looks for a name, from the package at `place`. */
function searchPlaces(place: string, name: string): string[] {
  const parts = place.split('/');
  return [...parts.map((_, index) => `${parts.slice(0, parts.length - index).join('/')}/`), ''].map(
    (folder) => `${folder}node_modules/${name}`,
  );
}

/**
 * Lays out packages with all that they depend on, as a `node_modules` with no links in which each finds the same
 * versions as in the project. A package goes to the top unless another version of it is in the way.
 */
export async function layOut(roots: readonly Placed[], project: Project, choose: Chooser): Promise<Placed[]> {
  const tree = new Map(roots.map((root) => [root.place, root]));
  const needs = new Map<string, string[]>();
  // A Map's loop also visits what is added meanwhile, so this goes breadth first.
  for (const { place, package: dependent } of tree.values()) {
    if (place.split('node_modules').length > deepestNesting) {
      throw new Error(
        `Cannot ship ${dependent.name}: versions of it depend on each other in a circle. Run npm dedupe.`,
      );
    }
    for (const dependency of dependenciesOf(dependent)) {
      const { name, kind } = dependency;
      if (name === 'gatehouse-mcp' || project.external.includes(name)) continue;
      const chosen = await choose(dependency);
      if (!chosen) {
        if (kind !== 'required' || dependency.installed) continue;
        throw new Error(
          `${dependent.name} needs ${name}, which is not installed. Install the project's packages again.`,
        );
      }
      const visible = searchPlaces(place, name)
        .map((each) => tree.get(each))
        .find(Boolean);
      const own = visible ? `${place}/node_modules/${name}` : `node_modules/${name}`;
      const placed =
        visible?.package.folder === chosen.folder ? visible : { place: own, package: chosen, essential: false };
      tree.set(placed.place, placed);
      if (kind === 'required') needs.set(place, [...(needs.get(place) ?? []), placed.place]);
    }
  }
  const essential = new Set(roots.filter((root) => root.essential).map(({ place }) => place));
  for (const place of essential) for (const needed of needs.get(place) ?? []) essential.add(needed);
  return [...tree.values()].map((placed) => ({ ...placed, essential: essential.has(placed.place) }));
}
