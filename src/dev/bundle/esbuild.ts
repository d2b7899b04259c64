import { build, formatMessages, type BuildFailure, type BuildOptions, type BuildResult } from 'esbuild';
import { builtInsByRequire } from './built-ins.js';

// The `require` of each chunk: CommonJS dependencies call it, and an ES module has none. Most ask only for Node's own
// modules, so `createRequire` is called only for anything else.
const lazyRequire = `const require = ((real) => new Proxy((id) => process.getBuiltinModule(id) ?? real()(id), {
  get: (_, key) => real()[key] }))(() => process.getBuiltinModule("module").createRequire(import.meta.url));`;

/** The esbuild settings that would suit any Lambda function. The benchmark builds its peer with them too. */
const settings = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  splitting: true,
  mainFields: ['module', 'main'],
  outExtension: { '.js': '.mjs' },
  chunkNames: 'chunks/[name]-[hash]',
  // Names are kept, so that a stack is readable without a source map. Node reads a map only when told to.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  sourcemap: 'linked',
  sourcesContent: false,
  banner: { js: lazyRequire.replace(/\n */g, ' ') },
  logLevel: 'silent',
} satisfies BuildOptions;

/** What esbuild made, not yet written. */
export type Bundled = BuildResult<{ write: false; metafile: true }>;

/** Runs esbuild over the shared settings. A failure is an error whose message shows the source at fault. */
export async function bundle(options: BuildOptions): Promise<Bundled> {
  const plugins = [...(options.plugins ?? []), builtInsByRequire];
  try {
    return await build({ ...settings, ...options, plugins, write: false, metafile: true });
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    throw new Error((await formatMessages(errors, { kind: 'error' })).join('').trim(), { cause: error });
  }
}
