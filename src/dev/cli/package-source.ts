import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import parseSpec from 'npm-package-arg';
import { objectOf } from '../../json/values.js';
import { ownPackage } from './own-package.js';

function parsed(spec: string, folder: string): parseSpec.Result {
  const { name } = ownPackage();
  try {
    return parseSpec.resolve(name, spec === name ? 'latest' : spec.replace(new RegExp(`^${name}@`), ''), folder);
  } catch (error) {
    const advice = 'Give a version, the path of a tarball or folder, or a git URL.';
    throw new Error(`--from ${JSON.stringify(spec)} is not an npm spec. ${advice}`, { cause: error });
  }
}

/** An npm spec as a dependency of a project in any folder: a path becomes absolute, and must exist. */
export function dependencyOn(spec: string): string {
  const { type, fetchSpec, rawSpec } = parsed(spec, process.cwd());
  if (type !== 'file' && type !== 'directory') return rawSpec;
  if (fetchSpec !== null && existsSync(fetchSpec)) return `file:${fetchSpec}`;
  throw new Error(`There is no ${fetchSpec ?? spec}. Give --from the tarball that "npm pack" wrote, or a git URL.`);
}

/** Where the project that holds this copy of Gatehouse got it, if that was not the registry. */
export function installedFrom(): string | undefined {
  const { name } = ownPackage();
  const here = dirname(fileURLToPath(import.meta.url));
  const depth = here.lastIndexOf(join('node_modules', name));
  // A checkout, run from its source or through a link.
  if (depth < 0) return `file:${resolve(here, /dist.esm.src.dev.cli$/.test(here) ? '../../../../..' : '../../..')}`;
  const project = here.slice(0, depth);
  const manifest = join(project, 'package.json');
  if (!existsSync(manifest)) return undefined;
  const { dependencies, devDependencies } = objectOf(JSON.parse(readFileSync(manifest, 'utf8')));
  const spec = objectOf(dependencies)[name] ?? objectOf(devDependencies)[name];
  if (typeof spec !== 'string' || !/^(file:|git|https?:)/.test(spec)) return undefined;
  const { type, fetchSpec } = parsed(spec, project);
  return type === 'file' ? `file:${fetchSpec}` : spec;
}
