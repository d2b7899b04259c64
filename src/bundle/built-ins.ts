import { isBuiltin } from 'node:module';
import type { Plugin } from 'esbuild';

/**
 * Loads Node's own modules by `require`. An `import` reads every export, and so loads all that the lazy ones stand
 * for: `node:http` brings in the whole of `fetch`.
 */
export const builtInsByRequire: Plugin = {
  name: 'built-ins-by-require',
  setup(build) {
    build.onResolve({ filter: /^(node:)?[a-z_0-9]+(\/[a-z]+)?$/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path) ? { namespace: 'built-in', path, sideEffects: false } : undefined,
    );
    build.onLoad({ filter: /^/, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};
