import { ownSourceHolding } from './own-modules.js';

const anyClass = /\bclass\s+[\w$]|=\s*class\b/;
const errorClass = /\bclass\b[^{;]{0,200}\bextends\s+[\w$.]*(Error|Exception)\b/;

/**
 * Whether a module has a class whose `name` must be kept. The bundler renames the second of two classes of one name, and
 * errors often take their name from their class. esbuild's `keepNames` slows every start-up if it is on for the whole
 * bundle, so it is used for the classes of the project, and for the errors of its packages.
 */
export function hasClassToName(file: string, source: string): boolean {
  return (/[\\/]node_modules[\\/]/.test(file) ? errorClass : anyClass).test(source) && !ownSourceHolding(file);
}
