import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where the products are installed. They take 1.4 GB, so they are no dependency of the package. */
export const cacheFolder = process.env.GATEHOUSE_AGENTS ?? join(homedir(), '.cache', 'gatehouse', 'agents');

/** A path in the cache's `node_modules`. */
export const installed = (...path: string[]): string => join(cacheFolder, 'node_modules', ...path);

interface Pin {
  readonly package: string;
  readonly version: string;
}

function isInstalled(pin: Pin): boolean {
  const manifest = installed(pin.package, 'package.json');
  return existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).version === pin.version;
}

/** Installs what the cache lacks. No install script runs, as the network can still be reached here. */
export function install(pins: readonly Pin[]): void {
  const missing = pins.filter((pin) => !isInstalled(pin)).map((pin) => `${pin.package}@${pin.version}`);
  if (missing.length === 0) return;
  console.log(`Installing ${missing.join(', ')} in ${cacheFolder}`);
  mkdirSync(cacheFolder, { recursive: true });
  const options = ['--prefix', cacheFolder, '--ignore-scripts', '--save-exact', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', ...options, ...missing], { stdio: 'inherit' });
}
