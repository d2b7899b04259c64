import { dirname, extname, resolve } from 'node:path';
import { build, formatMessages, type BuildFailure, type BuildOptions, type Loader } from 'esbuild';
import { mediaTypes } from './media.js';
import { readText } from './read-text.js';

/** Code for a page: a file, or what the page itself holds from this line on. */
export type Source =
  | { readonly file: string }
  | { readonly page: string; readonly line: number; readonly text: string; readonly loader: Loader };

/** Code that is ready to stand inside a page's `<script>` and `<style>`. */
export interface BrowserCode {
  readonly script: string;
  readonly style: string;
  /** The absolute path of every file that was read. */
  readonly inputs: readonly string[];
  /** What it still imports from the network. */
  readonly remote: readonly URL[];
  /** Whether the source has an `import` or an `export`, or JSX, which becomes an `import`. */
  readonly isModule: boolean;
  /** Compiles the script again, for its source map. */
  readonly sourceMap: () => Promise<string>;
}

const mediaExtensions = [...mediaTypes.keys()].flatMap((extension) => [extension, extension.toUpperCase()]);

const settings = {
  platform: 'browser',
  target: 'es2022',
  minify: true,
  jsx: 'automatic',
  loader: Object.fromEntries(mediaExtensions.map((extension): [string, Loader] => [extension, 'dataurl'])),
  outdir: 'out',
  logLevel: 'silent',
} satisfies BuildOptions;

async function run(source: Source, options: BuildOptions): Promise<BrowserCode> {
  const input: BuildOptions =
    'file' in source
      ? { entryPoints: [source.file] }
      : {
          stdin: {
            // The blank lines make an error name its line in the page.
            contents: '\n'.repeat(source.line - 1) + source.text,
            loader: source.loader,
            sourcefile: source.page,
            resolveDir: dirname(source.page),
          },
        };
  const absWorkingDir = process.cwd();
  const all = { ...settings, ...input, ...options, absWorkingDir, write: false, metafile: true } as const;
  const built = await build(all).catch(async (error: unknown) => {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    throw new Error((await formatMessages(errors, { kind: 'error' })).join('').trim(), { cause: error });
  });
  const output = (extension: string, { outputFiles } = built): string =>
    outputFiles.find(({ path }) => path.endsWith(extension))?.text.trim() ?? '';
  const imports = Object.values(built.metafile.outputs).flatMap((one) => one.imports);
  return {
    script: withoutScriptTags(output('.js')),
    style: output('.css'),
    sourceMap: async () => output('.js.map', await build({ ...all, sourcemap: 'external', sourcesContent: false })),
    inputs: Object.keys(built.metafile.inputs)
      .filter((path) => !/^[<(]|^[a-z-]{2,}:/.test(path))
      .map((path) => resolve(absWorkingDir, path)),
    remote: imports
      .map(({ path }) => path.replace(/^\/\//, 'https://'))
      .filter((path) => /^https?:/.test(path))
      .map((path) => new URL(path)),
    isModule:
      Object.values(built.metafile.inputs).some(({ format }) => format === 'esm') ||
      imports.some(({ kind }) => kind === 'import-statement'),
  };
}

/**
 * After `<!--`, a `<script` makes HTML's parser read past the end of the element ("script data double escaped state").
 * esbuild escapes only `</script`. An escaped letter means the same in a string, a pattern and a name.
 */
function withoutScriptTags(script: string): string {
  if (!script.includes('<!--')) return script;
  return script.replace(/(?<=<)s(?=cript)/gi, (letter) => `\\u00${letter.charCodeAt(0).toString(16)}`);
}

/** Compiles a module or a style sheet, with all that it imports but the names in `external`. */
export function bundleForBrowser(source: Source, external: readonly string[] = []): Promise<BrowserCode> {
  return run(source, { bundle: true, format: 'esm', external: ['https://*', 'http://*', ...external] });
}

/** Compiles a classic script alone, so that its globals stay global. */
export async function compileClassicScript(source: Source): Promise<BrowserCode> {
  if (!('file' in source)) return run(source, {});
  // Given a path, esbuild would obey the project's "type": "module" and "strict", of which a browser knows nothing.
  const { file } = source;
  const loader = (['ts', 'tsx', 'jsx'] as const).find((name) => extname(file) === `.${name}`) ?? 'js';
  const code = await run({ page: file, line: 1, text: await readText(file), loader }, { tsconfigRaw: {} });
  return { ...code, inputs: [file] };
}
