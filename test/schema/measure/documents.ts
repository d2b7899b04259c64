// Builds each component schema of some OpenAPI documents, given as JSON files.
// See docs/contributing/figures.md.
import { readFileSync } from 'node:fs';
import { defineApp, defineModule, defineOperation, type Schema } from 'gatehouse-mcp';
import { review } from '../../../src/dev/bundle/checks/review.js';
import { catalogOf } from '../../../src/app.js';

function refusalOf(output: Schema): string | undefined {
  try {
    const get = defineOperation({ description: 'Gets it.', access: 'authenticated', output, run: () => null });
    const modules = [defineModule({ name: 'api', operations: { get } })];
    review(catalogOf(defineApp({ name: 'api', version: '1', modules })));
    return undefined;
  } catch (error) {
    return (error as Error).message.split('\n')[0];
  }
}

for (const file of process.argv.slice(2)) {
  const { components, definitions } = JSON.parse(readFileSync(file, 'utf8'));
  const names = Object.keys(definitions ?? components.schemas);
  const refusals = names.flatMap((name) => {
    const schema = definitions
      ? { $ref: `#/definitions/${name}`, definitions }
      : { $ref: `#/components/schemas/${name}`, components };
    const refusal = refusalOf(schema);
    return refusal === undefined ? [] : [`  ${name}: ${refusal}`];
  });
  console.log([`${file}: ${names.length - refusals.length} of ${names.length}`, ...refusals].join('\n'));
}
