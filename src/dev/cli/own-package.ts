import { existsSync, readFileSync } from 'node:fs';

/** What the command line and the build read from Gatehouse's package.json. */
export interface OwnPackage {
  readonly name: string;
  readonly version: string;
  readonly engines: Readonly<Record<string, string>>;
  readonly scripts: Readonly<Record<string, string>>;
  readonly dependencies: Readonly<Record<string, string>>;
  readonly devDependencies: Readonly<Record<string, string>>;
}

/** Gatehouse's package.json. It looks upward, as the package's copy of this file lies deeper than its source does. */
export function ownPackage(folder = new URL('.', import.meta.url)): OwnPackage {
  const file = new URL('package.json', folder);
  const parent = new URL('..', folder);
  if (!existsSync(file) && parent.href !== folder.href) return ownPackage(parent);
  return JSON.parse(readFileSync(file, 'utf8')) as OwnPackage;
}
