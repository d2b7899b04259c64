import { isBuiltin } from 'node:module';
import { relative } from 'node:path';
import type { Plugin } from 'esbuild';

/**
 * Turns each `import` of one of Node's own modules into a `require` of the same module. An `import` reads every export,
 * even those that Node loads on first use, so importing `node:http` would load the whole of `fetch`.
 */
export const builtInsByRequire: Plugin = {
  name: 'built-ins-by-require',
  setup(build) {
    build.onResolve({ filter: /^(node:)?[a-z_0-9]+(\/[a-z]+)?$/ }, ({ path, kind, importer }) => {
      if (kind !== 'import-statement' || !isBuiltin(path)) return undefined;
      // Each importer gets its own one-line module. A shared one would become a chunk, and so another file to load.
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
