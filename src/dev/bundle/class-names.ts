import { ownPackage } from '../cli/own-package.js';
import { ownSourceHolding } from './own-modules.js';

const anyClass = /\bclass\s+[\w$]|=\s*class\b/;
const errorClass = /\bclass\b[^{;]{0,200}\bextends\s+[\w$.]*(Error|Exception)\b/;

/**
 * Whether a module has a class whose `name` must be kept. The bundler renames the second of two classes of one name, and
 * errors often take their name from their class. esbuild's `keepNames` slows every start-up if it is on for the whole
 * bundle, so it is used for the classes of the project, and for the errors of its packages. Gatehouse's own
 * libraries are left as published, as it never reads their classes' names.
 */
export function hasClassToName(file: string, source: string): boolean {
  const library = /.*\/node_modules\/((@[^/]+\/)?[^/]+)/.exec(file.replaceAll('\\', '/'))?.[1];
  if (!(library ? errorClass : anyClass).test(source) || ownSourceHolding(file)) return false;
  return library === undefined || !Object.hasOwn(ownPackage().dependencies, library);
}
