import { mkdtemp, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { App } from '../../core/definitions/app.js';
import { objectOf } from '../../json/values.js';
import { bundle } from './esbuild.js';
import { ownPackageFallback } from './own-modules.js';
import { moduleLocations } from './packages/locations.js';
import { projectOf } from './packages/project.js';
import { explainBundlingFailure, nativePackagesIn } from './packages/unbundlable.js';
import { externalPackages, linkPackages, unbundledPackages } from './packages/unbundled.js';

/** The entry's absolute path, if it is a file. */
export async function entryFile(entry: string): Promise<string> {
  const file = resolve(entry);
  if ((await stat(file).catch(() => undefined))?.isFile()) return realpath(file);
  throw new Error(
    `There is no file ${file}. The entry is the file that has "export const handler = lambdaHandler(app)".`,
  );
}

async function exportsOf(file: string, warn: (warning: string) => void): Promise<Record<string, unknown>> {
  const project = projectOf(file);
  const unbundled = await unbundledPackages(project, { standIns: true });
  // Each load writes to a new folder, as Node would answer a second import of one path from its cache.
  const folder = await mkdtemp(join(tmpdir(), 'gatehouse-app-'));
  const outfile = join(folder, 'app.mjs');
  try {
    const { outputFiles, metafile } = await bundle({
      entryPoints: [file],
      outfile,
      splitting: false,
      sourcemap: false,
      plugins: [ownPackageFallback, unbundled.plugin, moduleLocations().plugin],
    }).catch((error: unknown) => {
      throw explainBundlingFailure(error, project);
    });
    const native = nativePackagesIn(metafile, project);
    await linkPackages(folder, new Map([...unbundled.packages, ...externalPackages(project)]));
    await Promise.all(outputFiles.map(({ path, contents }) => writeFile(path, contents)));
    const exported = await import(pathToFileURL(outfile).href).then(objectOf, (error: unknown) => {
      const reason = objectOf(error).message ?? error;
      const failure = `Importing ${file} failed: ${String(reason)}`;
      throw new Error(native ? `${failure}\n\n${native.advice}` : failure, { cause: error });
    });
    if (native?.hasLoadedBinary()) throw new Error(native.advice);
    // A native package that imports without its binary may have a fallback in JavaScript, so it stops no build.
    if (native) warn(`Unless it can run as plain JavaScript, ${native.advice}`);
    return exported;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Imports a Lambda entry, TypeScript or not, and gives the app that its handler serves. */
export async function loadApp(entry: string, warn: (warning: string) => void = () => undefined): Promise<App> {
  const file = await entryFile(entry);
  const exported = await exportsOf(file, warn);
  // A CommonJS entry's exports are its default export.
  const handler = exported.handler ?? objectOf(exported.default).handler;
  const mark: unknown = typeof handler === 'function' && Reflect.get(handler, Symbol.for('gatehouse.handler'));
  const { app } = objectOf(mark);
  if (app) return app as App;
  throw new Error(
    handler === undefined
      ? `${file} exports no handler. Add "export const handler = lambdaHandler(app)".`
      : `The handler of ${file} is not lambdaHandler's. Export it as it is, or copy its marks to your wrapper with Object.assign(wrapper, handler).`,
  );
}
