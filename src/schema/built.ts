// What the build works out for an app. In a bundle this module is generated (bundle/built-module.ts), so that no
// translation of schemas, compiler or spelling suggester is deployed. As written here, it serves an app run from source.
import type { Checks } from './checks.js';

export { readSchema } from './reading/read-schema.js';
export { declares } from './shape.js';
export { likelyMeant } from './spelling.js';

/** Whether this is a bundle, whose schemas the build has checked. */
export const isBundle: boolean = false;

/** The validators of a schema. */
export async function checksFor(schema: object): Promise<Checks> {
  const { compile } = await import('./compiler/compile.js');
  return compile(schema);
}

/** The files that the build has read for a feature, by that feature's name. */
export const assets: Readonly<Record<string, unknown>> = {};
