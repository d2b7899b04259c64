import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/**
 * The folder of a package that was prepared for Lambda, made once for each `key`. `make` works in an empty folder and
 * gives the path of the result. That is moved into place whole, so a build that is killed leaves nothing half made.
 */
export async function cachedPackage(
  home: string,
  { name, version, key }: { readonly name: string; readonly version: string; readonly key: unknown },
  make: (workFolder: string) => Promise<string>,
): Promise<string> {
  const digest = createHash('sha256')
    .update(JSON.stringify([key]))
    .digest('hex')
    .slice(0, 12);
  const folder = join(home, 'node_modules/.cache/gatehouse', `${name.replace('/', '+')}@${version}-${digest}`);
  if (existsSync(folder)) return folder;
  await mkdir(dirname(folder), { recursive: true });
  const workFolder = await mkdtemp(`${folder}.`);
  try {
    await rename(await make(workFolder), folder);
  } catch (error) {
    // Another build may have made the same package meanwhile.
    if (!existsSync(folder)) throw error;
  } finally {
    await rm(workFolder, { recursive: true, force: true });
  }
  return folder;
}
