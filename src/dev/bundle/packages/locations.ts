import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { build as compile, type Plugin } from 'esbuild';
import { hasClassToName } from '../class-names.js';

/** A module that asks where it is. */
export interface LocatedModule {
  readonly file: string;
  /** A name that is in the bundle's text only if the module's question survived tree shaking. */
  readonly variable: string;
  /** Its compiled source, which has `<variable>.dirname` for `__dirname`, and so on. */
  readonly source: string;
}

const mayAsk = /\b(__dirname|__filename|require\s*\.\s*resolve|import\s*\.\s*meta)\b/;

/** Stands for the `import.meta` of a module's chunk. Written out, it would make a CommonJS module an ES module. */
const chunkMeta = '__gatehouseChunk';

/**
 * The source of an object that serves one module as `import.meta` and for CommonJS's names. `url` is absolute, or from
 * the bundle's root. It reaches globals through `globalThis`, as the module may declare its own `URL` or `process`.
 */
const locationSource = (url: string): string =>
  `/* @__PURE__ */ ((chunk, { URL, process: { getBuiltinModule: builtIn } }) => {
    const url = new URL(${JSON.stringify(url)}, new URL(chunk.url.endsWith('/index.mjs') ? './' : '../', chunk.url)).href;
    const filename = builtIn('url').fileURLToPath(url);
    return {
      url, filename, dirname: builtIn('path').dirname(filename),
      resolve: (name) => (name[0] === '.' ? new URL(name, url).href : chunk.resolve(name)),
      get requireResolve() { return builtIn('module').createRequire(url).resolve; },
    };
  })(${chunkMeta}, globalThis)`.replace(/\n */g, ' ');

async function locate(file: string, url: string, keepNames: boolean): Promise<LocatedModule> {
  const variable = `__location_${createHash('sha256').update(url).digest('hex').slice(0, 12)}`;
  const { outputFiles } = await compile({
    entryPoints: [file],
    outfile: `${file}.js`,
    write: false,
    platform: 'node',
    logLevel: 'silent',
    sourcemap: 'inline',
    sourcesContent: false,
    keepNames,
    banner: { js: `var ${variable} = ${locationSource(url)};` },
    define: {
      'import.meta': variable,
      __dirname: `${variable}.dirname`,
      __filename: `${variable}.filename`,
      'require.resolve': `${variable}.requireResolve`,
    },
  });
  return { file, variable, source: outputFiles[0]?.text ?? '' };
}

/**
 * Gives each module its own `__dirname`, `__filename`, `require.resolve` and `import.meta`, through esbuild's `define`.
 * `placeOf` gives a file's path in the bundle. Without it, a module is told its real path. The same pass keeps the
 * names of classes, as only one plugin can load a module.
 */
export function moduleLocations(placeOf?: (file: string) => string): { plugin: Plugin; modules: LocatedModule[] } {
  const modules: LocatedModule[] = [];
  const urlOf = (file: string): string =>
    placeOf ? `./${placeOf(file).split('/').map(encodeURIComponent).join('/')}` : pathToFileURL(file).href;
  const plugin: Plugin = {
    name: 'module-locations',
    setup(build) {
      build.initialOptions.define = { ...build.initialOptions.define, [chunkMeta]: 'import.meta' };
      build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, async ({ path, with: attributes }) => {
        const text = attributes.type === undefined ? await readFile(path, 'utf8') : '';
        const keepNames = hasClassToName(path, text);
        if (!keepNames && !mayAsk.test(text)) return undefined;
        // A module that does not parse is left to the bundler, which shows the line at fault.
        const located = await locate(path, urlOf(path).replaceAll('%40', '@'), keepNames).catch(() => undefined);
        if (!located) return undefined;
        const { source, variable } = located;
        // The words may have been in a comment, or be the module's own variables.
        const asks = source.indexOf(variable) !== source.lastIndexOf(variable);
        if (asks) modules.push(located);
        return asks || keepNames ? { contents: source, loader: 'js' } : undefined;
      });
    },
  };
  return { plugin, modules };
}
