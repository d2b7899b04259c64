// Imports, compiles and builds all the operations of an OpenAPI document. For one of over 1,000 operations, it also
// compares the cold start with that of the first 20.
//
//   npm run prepare && npx tsx test/dev/openapi/measure/documents.ts FILE [OPTION OF IMPORT]...
//
// With KEEP set, the projects are left in the temporary folder.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { mcpEvent } from '../../../bench/events.js';
import { runInstance, type Report } from '../../../bench/lambda.js';
import { startMock } from '../../../features/connections/mock.js';
import { command, importInto, node, writeProject } from './project.js';

const starts = 21;
const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;
const seconds = ({ wall, cpu }: { wall: number; cpu: number }): string =>
  `${wall.toFixed(1)} s (CPU ${cpu.toFixed(1)} s)`;

/** Starts each bundle in turn. A start ends with the answer of a tool that has called a mock on loopback. */
async function compareColdStarts(small: string, large: string): Promise<void> {
  const { app } = await import(pathToFileURL(join(small, 'src/handler.ts')).href);
  const [key] = Object.entries<any>(app.modules[0].operations).find(([, one]) => !one.definition.input.required)!;
  const events = [mcpEvent('tools/call', { name: `api_${key}`, arguments: {} }, { roles: ['user'] })];
  const mock = await startMock();
  mock.answer(() => Response.json({}));
  const environment = { GATEHOUSE_CONNECTION_API_URL: mock.url, GATEHOUSE_CONNECTION_API_SECRET: 'a:b' };
  const reports: Report[][] = [[], []];
  for (let turn = 0; turn < starts; turn++) {
    for (const [index, folder] of [small, large].entries()) {
      const report = await runInstance({ file: join(folder, 'dist/lambda/index.mjs'), events, environment });
      if (JSON.parse(report.answers[0]!.body).result?.isError !== false) throw new Error(report.answers[0]!.body);
      reports[index]!.push(report);
    }
  }
  await mock.close();
  for (const figure of ['coldCpuMs', 'coldMs', 'coldMb'] as const) {
    const [few = 0, all = 0] = reports.map((list) => median(list.map((report) => report[figure])));
    console.log(`  ${figure}: ${few.toFixed(0)} for 20, ${all.toFixed(0)} for all, ratio ${(all / few).toFixed(2)}`);
  }
}

const root = mkdtempSync(join(tmpdir(), 'gatehouse-imported-'));
async function measure(document = '', ...options: string[]): Promise<void> {
  const folder = join(root, basename(document));
  writeProject(folder);
  const { imported, skipped, notes, ...importing } = importInto(folder, document, '--all', ...options);
  console.log(
    `${basename(document)}: ${imported.length} of ${imported.length + skipped.length}, import ${seconds(importing)}`,
  );
  for (const { id, cause } of skipped) console.log(`  ${id}: ${cause}`);
  for (const note of notes) console.log(`  ${note}`);
  console.log(`  tsc ${seconds(node(folder, resolve('node_modules/typescript/bin/tsc'), '--noEmit'))}`);
  const building = node(folder, command, 'build', '--json');
  console.log(`  build ${seconds(building)}, ${JSON.parse(building.stdout).warnings.length} warnings`);
  if (imported.length <= 1000) return;
  const small = `${folder}-20`;
  writeProject(small);
  importInto(small, document, ...options, ...imported.slice(0, 20).flatMap((id) => ['--operation', id]));
  node(small, command, 'build');
  await compareColdStarts(small, folder);
}
await measure(...process.argv.slice(2));
if (process.env.KEEP) console.log(root);
else rmSync(root, { recursive: true });
