import { resolve } from 'node:path';
import type { Catalog } from '../../catalog/catalog.js';
import { readSkills } from '../../features/skills/read-skills.js';
import type { Skill, SkillFile } from '../../features/skills/skill.js';
import { importChunk, type Generated } from './built-module.js';

const nameOf = ({ digest }: SkillFile): string => `skill-${digest.slice('sha256:'.length, 32)}`;

// The data goes through `JSON.parse`, as `__proto__` would mean something else in an object literal.
const sourceOf = (data: object): string => `...JSON.parse(${JSON.stringify(JSON.stringify(data))})`;

function rowOf({ files, ...skill }: Skill): string {
  const rows = files.map(
    (file) => `{ ${sourceOf(file)}, load: async () => (await ${importChunk(nameOf(file))}).default }`,
  );
  return `{ ${sourceOf(skill)}, files: [${rows.join(',\n')}] }`;
}

/** Checks an app's skills, and gives a function that loads a table of them. Each file is a further chunk. `folders` are for watching. */
export function bundledSkills(catalog: Catalog, root: string): Generated & { readonly folders: string[] } {
  const skills = readSkills(catalog, root);
  const files = skills.flatMap((skill) => skill.files);
  const bodies = files.map(
    (file) => [nameOf(file), async () => `export default ${JSON.stringify(await file.load())};`] as const,
  );
  return {
    source: `() => ${importChunk('skill-table')}`,
    chunks: new Map<string, () => string | Promise<string>>([
      ['skill-table', () => `export default [${skills.map(rowOf).join(',\n')}];`],
      ...bodies,
    ]),
    folders: catalog.app.modules.flatMap(({ skills = [] }) => skills.map((one) => resolve(root, one))),
  };
}
