import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ownPackage } from './own-package.js';

const templates = fileURLToPath(new URL('starter', import.meta.url));
/** The suffix of the starter's files. It hides them from the compiler, from jest and from npm, which drops a .gitignore. */
const suffix = '.template';

/** A name that npm, MCP clients and CloudFormation all accept, as near to the folder's as can be. */
export function projectName(folderName: string): string {
  const plain = folderName.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const name = (plain.slice(0, 40).match(/[a-z\d]+/g) ?? []).join('-');
  // npm will not install a package into a project of the same name.
  if (/^[a-z]/.test(name) && name !== ownPackage().name) return name;
  return name ? `service-${name}` : 'service';
}

function manifest(name: string, from: string | undefined): object {
  const own = ownPackage();
  // The versions that Gatehouse itself is tested with.
  const tested = (...names: string[]): object =>
    Object.fromEntries(names.map((each) => [each, own.devDependencies[each]]));
  return {
    name,
    version: '0.1.0',
    private: true,
    type: 'module',
    engines: own.engines,
    scripts: {
      start: 'gatehouse dev',
      build: 'gatehouse build',
      token: 'gatehouse token',
      test: own.scripts.test,
      typecheck: 'tsc',
    },
    dependencies: { ...tested('aws-cdk-lib', 'constructs'), [own.name]: from ?? `^${own.version}` },
    devDependencies: tested('@types/jest', '@types/node', 'aws-cdk', 'jest', 'ts-jest', 'tsx', 'typescript'),
  };
}

/** The text of each file of a new project, by its path. */
export function starterFiles(name: string, from: string | undefined): Map<string, string> {
  const stack = name.replace(/(?:^|-)(.)/g, (_match, letter: string) => letter.toUpperCase());
  const files = new Map([['package.json', `${JSON.stringify(manifest(name, from), null, 2)}\n`]]);
  for (const path of readdirSync(templates, { recursive: true, encoding: 'utf8' })) {
    if (!path.endsWith(suffix)) continue;
    const text = readFileSync(join(templates, path), 'utf8');
    files.set(path.slice(0, -suffix.length), text.replaceAll('{{name}}', name).replaceAll('{{stack}}', stack));
  }
  // npm would link a folder, and Gatehouse would then use that folder's copy of CDK instead of the project's.
  if (from?.startsWith('file:') && existsSync(join(from.slice('file:'.length), 'package.json'))) {
    files.set('.npmrc', 'install-links=true\n');
  }
  return files;
}
