import type { CompiledView } from './compile.js';
import { importChunk, type Generated } from '../built-module.js';

const rowOf = ({ name, uri }: CompiledView): string =>
  `["${name}", { uri: "${uri}", load: async () => (await ${importChunk(`view-${name}`)}).default }]`;

/** A table of an app's views, each in a chunk that loads when it is read. */
export function bundledViews(views: readonly CompiledView[]): Generated {
  return {
    source: `new Map([${views.map(rowOf).join(',\n')}])`,
    chunks: new Map(
      views.map(({ name, contents }) => [`view-${name}`, () => `export default ${JSON.stringify(contents)};`]),
    ),
  };
}
