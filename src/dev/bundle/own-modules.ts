import { existsSync, readFileSync } from 'node:fs';
import { dirname, extname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'esbuild';
import { objectOf } from '../../json/values.js';

const packageName = 'gatehouse-mcp';

function ownPackageHolding(file: string): string | undefined {
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    const manifest = join(folder, 'package.json');
    const { name } = existsSync(manifest) ? objectOf(JSON.parse(readFileSync(manifest, 'utf8'))) : {};
    if (name !== undefined) return name === packageName ? folder : undefined;
  }
  return undefined;
}

/** Whether a file is Gatehouse's own: source in this repository, or compiled in a project's node_modules. */
export const isOwnPackage = (file: string): boolean => ownPackageHolding(file) !== undefined;

/** The `src` folder of the copy of Gatehouse that a file is in, if any. A project can hold several copies. */
export function ownSourceHolding(file: string): string | undefined {
  const folder = ownPackageHolding(file);
  if (folder === undefined) return undefined;
  return [join(folder, 'src'), join(folder, 'dist/esm/src')].find((source) => file.startsWith(source + sep));
}

/**
 * What ties a made-up module to a folder in one copy of Gatehouse, which its `pluginData` then names. Without the suffix,
 * two copies would share the module, and whichever asked first would decide what it imports.
 */
export function ofCopy(folder: string): { suffix: string; pluginData: string } {
  return { suffix: `?${relative('.', folder)}`, pluginData: folder };
}

const here = fileURLToPath(import.meta.url);

/** The file of one of Gatehouse's modules, such as `aws/index`, in the copy that is building. */
export const ownModule = (name: string): string => join(dirname(here), '../..', `${name}${extname(here)}`);

const entryPoints: Partial<Record<string, string>> = { [packageName]: 'index', [`${packageName}/lambda`]: 'aws/index' };

/** Lets an entry in a folder with no Gatehouse installed use the one that is building it. */
export const ownPackageFallback: Plugin = {
  name: 'own-package-fallback',
  setup(build) {
    build.onResolve(
      { filter: /^gatehouse-mcp(\/lambda)?$/ },
      async ({ path, pluginData, kind, importer, resolveDir }) => {
        if (pluginData === ownPackageFallback) return undefined;
        const usual = await build.resolve(path, { kind, importer, resolveDir, pluginData: ownPackageFallback });
        if (usual.errors.length === 0) return undefined;
        return { path: ownModule(entryPoints[path] ?? '') };
      },
    );
  },
};
