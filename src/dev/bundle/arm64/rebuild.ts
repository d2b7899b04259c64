import { copyFile, mkdir } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { objectOf } from '../../../json/values.js';
import { filesOfPackage, type ShippedFile } from '../packages/files.js';
import { foldersUpFrom, type Package } from '../packages/installed.js';
import { cachedPackage } from './cache.js';
import { npm } from './npm.js';
import { isArm64Binary, lambdaPlatform } from './platform.js';

const isAddon = ({ place }: ShippedFile): boolean => place.endsWith('.node');
const isArm64Addon = (file: ShippedFile): boolean => isAddon(file) && isArm64Binary(file.source);

/** How `prebuild-install`, `node-pre-gyp` and `node-gyp` are told which binary is wanted. */
const wanted = {
  npm_config_platform: lambdaPlatform.os,
  npm_config_target_platform: lambdaPlatform.os,
  npm_config_arch: lambdaPlatform.cpu,
  npm_config_target_arch: lambdaPlatform.cpu,
  npm_config_target_libc: lambdaPlatform.libc,
  npm_config_target: lambdaPlatform.node,
};

/** Whether a package's binaries are for another machine, or were made here for another version of Node. */
export function needsRebuild(files: readonly ShippedFile[]): boolean {
  const addons = files.filter(isAddon);
  const otherNode = parseInt(process.versions.node) !== parseInt(lambdaPlatform.node);
  const usable = (file: ShippedFile): boolean => isArm64Addon(file) && !(otherNode && file.place.includes('/build/'));
  return addons.length > 0 && !addons.some(usable);
}

/** Runs a package's own install script on a copy, asking for Lambda's binary. Throws if it does not give one. */
export function rebuild({ name, version, folder, manifest }: Package, home: string): Promise<string> {
  const files = filesOfPackage(folder, 'package');
  const key = [wanted, files.map(({ place, bytes }) => [place, bytes])];
  return cachedPackage(home, { name, version, key }, async (workFolder) => {
    if (objectOf(manifest.scripts).install === undefined) throw new Error('It has no install script that fetches one.');
    for (const { source, place } of files.filter((file) => !isAddon(file))) {
      await mkdir(dirname(join(workFolder, place)), { recursive: true });
      await copyFile(source, join(workFolder, place));
    }
    // The script runs on this machine, with the tools that the installed package has.
    const modules = foldersUpFrom(folder).map((each) => join(each, 'node_modules'));
    const copy = join(workFolder, 'package');
    await npm('run install --ignore-scripts', copy, {
      ...wanted,
      PATH: [...modules.map((each) => join(each, '.bin')), process.env.PATH].join(delimiter),
      NODE_PATH: modules.join(delimiter),
    });
    if (!filesOfPackage(copy, '.').some(isArm64Addon)) throw new Error('Its install script did not give one.');
    return copy;
  });
}
