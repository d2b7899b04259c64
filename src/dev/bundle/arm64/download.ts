import { existsSync } from 'node:fs';
import { copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageIn, type Package } from '../packages/installed.js';
import { cachedPackage } from './cache.js';
import type { Locked } from './lockfile.js';
import { npm } from './npm.js';

/** Fetches one package, with the registry settings of the project in `home`. npm checks the lockfile's hash. */
export async function download({ name, version, entry }: Locked, home: string): Promise<Package | undefined> {
  const { integrity, resolved } = entry;
  const folder = await cachedPackage(home, { name, version, key: integrity }, async (workFolder) => {
    const manifest = { dependencies: { [name]: version } };
    // The entry names no platform and no dependency, so npm installs this package alone, on any machine.
    const packages = { '': manifest, [`node_modules/${name}`]: { version, integrity, resolved } };
    await writeFile(join(workFolder, 'package.json'), JSON.stringify(manifest));
    await writeFile(join(workFolder, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages }));
    if (existsSync(join(home, '.npmrc'))) await copyFile(join(home, '.npmrc'), join(workFolder, '.npmrc'));
    await npm('ci --ignore-scripts --no-audit --no-fund --prefer-offline', workFolder).catch((error: unknown) => {
      throw new Error(`Cannot fetch ${name}@${version}, which Lambda needs.\n${(error as Error).message}`, {
        cause: error,
      });
    });
    return join(workFolder, 'node_modules', name);
  });
  return packageIn(folder);
}
