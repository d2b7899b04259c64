import { dirname, join, relative, sep } from 'node:path';
import type { Plugin } from 'esbuild';
import { isOwnPackage } from './own-modules.js';

/** Imports all the code of a plain call, from a module in this folder of `src`. */
export const reachCore = (folder: '.' | '..'): string =>
  `import '${folder}/index.js'; import '${folder}/aws/index.js';`;

/**
 * esbuild makes a chunk for each set of lazy imports that share a module, which would cut the code of a plain call
 * into dozens of files. Making each of our lazy imports reach all of that code keeps it in one.
 */
export const oneCoreChunk: Plugin = {
  name: 'one-core-chunk',
  setup(build) {
    let root: string | undefined;
    build.onLoad({ filter: /[\\/]aws[\\/]index\.[jt]s$/ }, ({ path }) => {
      if (isOwnPackage(path)) root ??= dirname(dirname(path));
      return undefined;
    });
    build.onResolve({ filter: /^\./ }, ({ kind, importer, resolveDir, path }) => {
      if (kind !== 'dynamic-import' || root === undefined) return undefined;
      // The reference service lies beside our modules, but is an author's code.
      const ours = importer.startsWith(root + sep) && !importer.startsWith(join(root, 'service', sep));
      return ours ? { namespace: 'lazy', path: `./${relative(root, join(resolveDir, path))}` } : undefined;
    });
    build.onLoad({ filter: /^/, namespace: 'lazy' }, ({ path }) => ({
      contents: `${reachCore('.')} export * from ${JSON.stringify(path)};`,
      resolveDir: root,
    }));
  },
};
