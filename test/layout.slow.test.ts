import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { removeScratch, scratch } from './support/scratch.js';

afterAll(removeScratch);

/** Each file of a small project, with the rule that it breaks, if any. */
const files: [file: string, code: string, rule?: string][] = [
  ['src/json/fine.ts', 'export type A = 1;'],
  ['src/wire/fine.ts', `export * from '../json/fine.js';`],
  ['src/server.ts', `import './wire/fine.js';`],
  ['src/core/types.ts', `import type { A } from '../wire/fine.js';`, 'layer-order'],
  ['src/pipeline/lazy.ts', `await import('../server.js');`, 'layer-order'],
  ['src/runs/replay/deep.ts', `import '../../server.js';`, 'layer-order'],
  ['src/aws/stack.ts', `import 'aws-cdk-lib/aws-lambda';`, 'no-cdk'],
  ['src/service/inside.ts', `import '../json/fine.js';`, 'service-as-user'],
  ['src/unknown/a.ts', `import '../json/fine.js';`, 'known-layer'],
  ['src/surfaces/mcp/a.ts', `await import('./b.js'); export type A = 1;`, 'no-cycle'],
  ['src/surfaces/mcp/b.ts', `import type { A } from './a.js';`],
];

test('the check of layers refuses each import that points the wrong way or closes a cycle, and no other', () => {
  const cwd = scratch();
  for (const [file, code] of [...files, ['tsconfig.json', '{}']]) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), code);
  }
  const options = ['src', '--config', resolve('.dependency-cruiser.js'), '--output-type', 'json'];
  const { stdout } = spawnSync(resolve('node_modules/.bin/depcruise'), options, { cwd, encoding: 'utf8' });
  const found = JSON.parse(stdout).summary.violations.map(({ from, rule }: any) => [from, rule.name]);
  expect(found.sort()).toEqual(files.flatMap(([file, , rule]) => (rule ? [[file, rule]] : [])).sort());
});
