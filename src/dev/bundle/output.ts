import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import type { OutputFile } from 'esbuild';
import type { ShippedFile } from './packages/files.js';
import { foldersUpFrom, isWithin } from './packages/installed.js';

/** The file that lists what the last build wrote, one path a line. A build removes nothing else. */
const manifest = '.gatehouse-build';

async function previousFiles(outdir: string): Promise<string[]> {
  const names = await readdir(outdir).catch((error: unknown): string[] => {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return [];
    throw code === 'ENOTDIR' ? new Error(`${outdir} is not a folder. Build into a new or empty one.`) : error;
  });
  if (names.length === 0) return [];
  if (!names.includes(manifest)) {
    throw new Error(`${outdir} holds files that Gatehouse did not build. Build into a new or empty folder.`);
  }
  const listed = (await readFile(join(outdir, manifest), 'utf8')).split('\n');
  return listed.map((name) => resolve(outdir, name)).filter((file) => isWithin(outdir, dirname(file)));
}

/** Removes files, and the folders that this leaves empty. */
function remove(outdir: string, files: readonly string[]): void {
  for (const file of files) rmSync(file, { force: true });
  const folders = new Set(files.flatMap((file) => foldersUpFrom(dirname(file))));
  for (const folder of [...folders]
    .filter((each) => !isWithin(each, outdir))
    .sort()
    .reverse()) {
    if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }
}

/** Writes a build's files in place of the last build's. It refuses a folder that holds anything but its own output. */
export async function writeOutput(
  outdir: string,
  files: readonly Pick<OutputFile, 'path' | 'contents'>[],
  shipped: readonly ShippedFile[] = [],
): Promise<void> {
  const previous = await previousFiles(outdir);
  const code = new Set(files.map(({ path }) => path));
  const names = [...files.map(({ path }) => relative(outdir, path)), ...shipped.map(({ place }) => place)];
  await mkdir(outdir, { recursive: true });
  remove(
    outdir,
    previous.filter((file) => !code.has(file)),
  );
  // The manifest is written first, so that an interrupted build leaves a folder that the next one recognises.
  await writeFile(join(outdir, manifest), names.sort().join('\n'));
  for (const { path, contents } of files) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, contents);
  }
  // Thousands of small files are copied faster without a promise for each.
  for (const { source, place } of shipped) {
    mkdirSync(dirname(join(outdir, place)), { recursive: true });
    copyFileSync(source, join(outdir, place), constants.COPYFILE_FICLONE);
  }
}
