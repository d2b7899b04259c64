import { readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from '../../src/dev/bundle/build.js';
import { builtModule } from '../../src/dev/bundle/built-module.js';
import { bundle } from '../../src/dev/bundle/esbuild.js';
import { writeOutput } from '../../src/dev/bundle/output.js';
import { precompile, precompiledValidators } from '../../src/dev/bundle/precompile.js';
import { xraySdk } from '../../src/dev/bundle/xray-sdk.js';
import type { Setting } from './gatehouse.js';
import { inputOf, outputOf, toolsOf } from './tools.js';

export type Side = 'gatehouse' | 'peer' | 'floor';

const source = (name: string) => fileURLToPath(new URL(name, import.meta.url));

function floorPlugins(count: number) {
  const schemas = toolsOf(count).flatMap((tool) => [inputOf(tool), outputOf(tool)]);
  const { sources } = precompile(schemas.map((schema) => ({ place: 'The floor', use: 'tool-input', schema })));
  return [builtModule([precompiledValidators(sources)]), xraySdk];
}

/** Bundles one side with this many tools, and gives its `index.mjs`. */
export async function buildSide(
  folder: string,
  side: Side,
  count: number,
  storage = false,
  setting: Setting = 'defaults',
): Promise<string> {
  const outdir = join(folder, `${side}-${count}${storage ? '-storage' : ''}-${setting}`);
  const entry = `${outdir}.mjs`;
  await writeFile(
    entry,
    `import { handlerFor } from ${JSON.stringify(source(`${side}.ts`))};
     export const handler = handlerFor(${count}, ${storage}, '${setting}');`,
  );
  if (side === 'gatehouse') return (await build({ entry, outdir })).file;
  // Every side gets the build's stand-in for cls-hooked, so that all pay the same for telemetry.
  const plugins = side === 'floor' ? floorPlugins(count) : [xraySdk];
  const { outputFiles } = await bundle({ entryPoints: { index: entry }, outdir, plugins });
  await writeOutput(outdir, outputFiles);
  return join(outdir, 'index.mjs');
}

/** Bundles the reference service, as `npm run build` does. */
export async function buildReference(folder: string): Promise<string> {
  return (await build({ entry: source('../../src/handler.ts'), outdir: join(folder, 'reference') })).file;
}

/** The size of all the code beside an `index.mjs`, in kB. */
export async function kilobytesOf(file: string): Promise<number> {
  const folder = join(file, '..');
  const names = (await readdir(folder, { recursive: true })).filter((name) => name.endsWith('.mjs'));
  const sizes = await Promise.all(names.map(async (name) => (await stat(join(folder, name))).size));
  return sizes.reduce((sum, size) => sum + size) / 1000;
}
