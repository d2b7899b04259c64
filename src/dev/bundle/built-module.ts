import { dirname } from 'node:path';
import type { Plugin } from 'esbuild';
import { isOwnPackage, ofCopy } from './own-modules.js';

/** Source for a part of the generated module. It is resolved from src/schema. */
export interface Generated {
  readonly source: string;
  /** The source of each chunk that it can load, by the name that `importChunk` was given. */
  readonly chunks?: ReadonlyMap<string, () => string | Promise<string>>;
}

/** An expression that loads a chunk, and gives its exports. */
export const importChunk = (name: string): string => `import(${JSON.stringify(`chunk:${name}`)})`;

/**
 * Generates src/schema/built.ts. Each of `statements` exports some of it, and each of `assets` is an expression. Every
 * chunk starts with `preamble`.
 */
export function builtModule(
  statements: readonly Generated[],
  assets: Readonly<Record<string, Generated>> = {},
  preamble = '',
): Plugin {
  const members = Object.entries(assets).map(([name, { source }]) => `${name}: ${source}`);
  const contents = `${statements.map(({ source }) => source).join('\n')}
    export const isBundle = true;
    export const declares = () => true;
    export const likelyMeant = () => undefined;
    export const assets = { ${members.join(',\n')} };`;
  const chunks = new Map([...statements, ...Object.values(assets)].flatMap((part) => [...(part.chunks ?? [])]));
  return {
    name: 'built-module',
    setup(build) {
      build.initialOptions.define = { ...build.initialOptions.define, GATEHOUSE_BUNDLE: 'true' };
      let isGenerated = false;
      build.onLoad({ filter: /[\\/]built\.[jt]s$/ }, ({ path }) => {
        if (!isOwnPackage(path)) return undefined;
        isGenerated = true;
        return { contents, resolveDir: dirname(path) };
      });
      build.onResolve({ filter: /^chunk:/ }, ({ path, resolveDir }) => ({
        namespace: 'chunk',
        path: path.slice('chunk:'.length),
        ...ofCopy(resolveDir),
      }));
      build.onLoad({ filter: /^/, namespace: 'chunk' }, async ({ path, pluginData }) => ({
        contents: `${preamble}${await chunks.get(path)?.()}`,
        resolveDir: pluginData as string,
      }));
      build.onEnd(({ errors }) =>
        isGenerated || errors.length > 0 ? undefined : { errors: [{ text: "The bundle lacks Gatehouse's built.ts." }] },
      );
    },
  };
}
