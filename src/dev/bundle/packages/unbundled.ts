import { mkdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { OnResolveArgs, Plugin, PluginBuild } from 'esbuild';
import { findPackage, foldersUpFrom, packageIn, packageNameIn, type Package } from './installed.js';
import type { Project } from './project.js';
import { asInstalled, layOut } from './tree.js';

/** The packages whose imports the bundler leaves to Node. */
export interface Unbundled {
  readonly plugin: Plugin;
  /** Those to ship, by name. It is complete once the bundler has run, as only an import leads to an indirect one. */
  readonly packages: ReadonlyMap<string, Package>;
}

/** Gatehouse sends traces through the bundled copy of these. */
const alwaysBundled = ['aws-xray-sdk-core', '@aws-lambda-powertools/tracer'];

/** The project's own dependencies that installed packages use too. Bundling a second copy would split their state. */
async function sharedWith(installed: ReadonlyMap<string, Package>, project: Project): Promise<Map<string, Package>> {
  const roots = [...installed].map(([name, found]) => ({
    place: `node_modules/${name}`,
    package: found,
    essential: true,
  }));
  const used = new Set((await layOut(roots, project, asInstalled)).map((placed) => placed.package.folder));
  const direct = project.dependencies.filter((name) => !alwaysBundled.includes(name));
  return new Map(
    direct.flatMap((name) => {
      const found = used.size > 0 ? findPackage(name, project.folder) : undefined;
      return found && used.has(found.folder) ? [[name, found] as const] : [];
    }),
  );
}

/** Whether `import` and `require` both lead to CommonJS. */
async function isCommonJs(build: PluginBuild, { path, resolveDir }: OnResolveArgs, found: Package): Promise<boolean> {
  // With no "exports", Node reads only "main", where the bundler would prefer "module".
  if (found.manifest.exports === undefined && path === packageNameIn(path)) {
    const { main, type } = found.manifest;
    return String(main).endsWith('.cjs') || (type !== 'module' && !String(main).endsWith('.mjs'));
  }
  for (const kind of ['import-statement', 'require-call'] as const) {
    const { path: file } = await build.resolve(path, { kind, resolveDir, pluginData: isCommonJs });
    if (file === '' || file.endsWith('.mjs')) return false;
    const scope = foldersUpFrom(dirname(file)).find(packageIn) ?? found.folder;
    if (file.endsWith('.js') && packageIn(scope)?.manifest.type === 'module') return false;
  }
  return true;
}

/**
 * Keeps the packages of `install` and `external` out of the bundled code. With `standIns`, an external package that is
 * not on this machine becomes an empty module, so that the build can import the app.
 */
export async function unbundledPackages(project: Project, { standIns = false } = {}): Promise<Unbundled> {
  const packages = new Map<string, Package>();
  for (const name of project.install) {
    const found = findPackage(name, project.folder);
    if (found) packages.set(name, found);
  }
  const shared = await sharedWith(packages, project);
  const names = [...project.install, ...project.external, ...shared.keys()];
  const filter = new RegExp(`^(${names.join('|').replaceAll('.', '\\.')})(/|$)`);

  function record(name: string, found: Package): void {
    const other = packages.get(name) ?? found;
    packages.set(name, other);
    if (other.folder === found.folder) return;
    throw new Error(
      `The bundled code uses two copies of ${name}, ${other.version} and ${found.version}, and only one can be installed beside it. Run npm dedupe, or also list under "install" the package that imports the other.`,
    );
  }

  const plugin: Plugin = {
    name: 'unbundled-packages',
    setup(build) {
      if (names.length === 0) return;
      build.onResolve({ filter }, async (args) => {
        const { path, kind, resolveDir, namespace } = args;
        if (args.pluginData === isCommonJs) return undefined;
        if (namespace === 'unbundled') return { path, external: true };
        const name = packageNameIn(path) ?? path;
        const found = findPackage(name, resolveDir);
        if (project.external.includes(name)) {
          if (standIns && !findPackage(name, project.folder)) return { namespace: 'absent', path };
        } else if (found && (project.install.includes(name) || shared.get(name)?.folder === found.folder)) {
          record(name, found);
        } else return undefined;
        // Node finds only some of a CommonJS module's named exports. Through `require`, an import gets them all.
        const byRequire = kind === 'import-statement' && found !== undefined && (await isCommonJs(build, args, found));
        return byRequire ? { namespace: 'unbundled', path } : { path, external: true };
      });
      build.onLoad({ filter: /^/, namespace: 'unbundled' }, ({ path }) => ({
        contents: `module.exports = require(${JSON.stringify(path)});`,
      }));
      build.onLoad({ filter: /^/, namespace: 'absent' }, () => ({ contents: 'module.exports = {};' }));
      build.onEnd(({ errors }) => {
        const missing = project.install.filter((name) => !packages.has(name));
        if (missing.length === 0 || errors.length > 0) return undefined;
        const text = `"install" in ${project.manifestFile} lists ${missing.join(', ')}, which the project does not have. Add it to the dependencies, and install them.`;
        return { errors: [{ text }] };
      });
    },
  };
  return { plugin, packages };
}

/** The packages of `external` that are on this machine, by name. They stand in for what a layer has on Lambda. */
export function externalPackages(project: Project): Map<string, Package> {
  return new Map(
    project.external.flatMap((name) => {
      const found = findPackage(name, project.folder);
      return found ? [[name, found] as const] : [];
    }),
  );
}

/** Lets code in and below a folder import these packages from where they are. */
export async function linkPackages(folder: string, packages: ReadonlyMap<string, Package>): Promise<void> {
  for (const [name, found] of packages) {
    const link = join(folder, 'node_modules', name);
    await mkdir(dirname(link), { recursive: true });
    await symlink(found.folder, link, 'junction');
  }
}
