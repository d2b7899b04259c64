import { mkdir, mkdtemp, readdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build, type Build } from '../bundle/build.js';
import { projectOf } from '../bundle/packages/project.js';
import { externalPackages, linkPackages } from '../bundle/packages/unbundled.js';

/** A build in a folder of its own, so that instances of the previous build can still load their chunks. */
export interface FreshBuild extends Build {
  remove(): Promise<void>;
}

const prefix = 'gatehouse-dev-';

const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

async function removeBuildsOfKilledProcesses(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const pid = new RegExp(`^${prefix}([1-9]\\d*)-`).exec(name)?.[1];
    // Another user's build cannot be removed, and is theirs to clear.
    if (pid !== undefined && !isRunning(Number(pid))) await remove(join(parent, name)).catch(() => undefined);
  }
}

/** Makes the data directory, or says why it cannot be made. */
export async function ensureDataDirectory(dataDirectory: string): Promise<void> {
  await mkdir(dataDirectory, { recursive: true }).catch((error: unknown) => {
    const cause = `Cannot keep data in ${dataDirectory}: ${(error as Error).message}.`;
    throw new Error(`${cause} Set GATEHOUSE_DATA to a directory that you can write to.`, { cause: error });
  });
}

/**
 * Builds into a temporary folder, from which Node cannot find the project's `node_modules`. The packages of `external`
 * are put just above the bundle, as a layer would provide them.
 */
export async function buildAfresh(entry: string): Promise<FreshBuild> {
  const parent = await realpath(tmpdir());
  await removeBuildsOfKilledProcesses(parent);
  const folder = await mkdtemp(join(parent, `${prefix}${process.pid}-`));
  try {
    const built = await build({ entry, outdir: join(folder, 'task') });
    await linkPackages(folder, externalPackages(projectOf(await realpath(entry))));
    return { ...built, remove: () => remove(folder) };
  } catch (error) {
    await remove(folder);
    throw error;
  }
}
