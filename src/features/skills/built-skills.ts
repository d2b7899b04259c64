import type { Catalog } from '../../catalog/catalog.js';
import { assets } from '../../schema/built.js';
import type { Skill } from './skill.js';

/** The build defines it. Unlike an import of `isBundle`, it keeps the reader and its YAML parser out of the bundle. */
declare const GATEHOUSE_BUNDLE: true | undefined;

const read = new WeakMap<Catalog, readonly Skill[]>();

/** The skills of every module, whether or not it is enabled. Without a build, as in a test, they are read from disk. */
export async function builtSkills(catalog: Catalog): Promise<readonly Skill[]> {
  const skills =
    read.get(catalog) ??
    (typeof GATEHOUSE_BUNDLE === 'undefined'
      ? (await import('./read-skills.js')).readSkills(catalog, process.cwd())
      : (await (assets.skills as () => Promise<{ default: readonly Skill[] }>)()).default);
  read.set(catalog, skills);
  return skills;
}
