import { isBuiltin } from 'node:module';
import { relative } from 'node:path';
import type { Plugin } from 'esbuild';

/**
 * Loads Node's own modules by `require`. An `import` reads every export, and so loads all that the lazy ones stand
 * for: `node:http` brings in the whole of `fetch`.
 */
export const builtInsByRequire: Plugin = {
  name: 'built-ins-by-require',
  setup(build) {
    build.onResolve({ filter: /^(node:)?[a-z_0-9]+(\/[a-z]+)?$/ }, ({ path, kind, importer }) => {
      if (kind !== 'import-statement' || !isBuiltin(path)) return undefined;
      // One stand-in for each importer. A shared one would become a chunk of its own, and so another file to load.
      return {
        namespace: 'built-in',
        path: `${relative('.', importer)} uses ${path}`,
        pluginData: path,
        sideEffects: false,
      };
    });
    build.onLoad({ filter: /^/, namespace: 'built-in' }, ({ pluginData }) => ({
      contents: `module.exports = require(${JSON.stringify(pluginData)});`,
    }));
  },
};
