// Compiles the package: dist/esm, and dist/cjs for CommonJS projects, whose jest cannot require an ES module.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { transformSync } from 'esbuild';

const [esm, cjs] = ['dist/esm', 'dist/cjs'];
/** The command line is always run as an ES module, and nothing imports its declarations. */
const commandLineOnly = /^(bin|src[\\/]dev[\\/](cli|openapi|bundle(?![\\/]views)))[\\/]/;

function asCommonJs(file: string): string {
  const source = readFileSync(join(esm, file), 'utf8');
  // A module that looks for its neighbours is told where its ES twin is, as only that tree has them all.
  const twin = JSON.stringify(relative(dirname(join(cjs, file)), join(esm, file)).replaceAll('\\', '/'));
  const moduleUrl = `const moduleUrl = require('node:url').pathToFileURL(require.resolve(${twin})).href;`;
  return transformSync(source, {
    format: 'cjs',
    platform: 'node',
    target: 'node20.19',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'moduleUrl' },
    banner: `'use strict';${source.includes('import.meta.url') ? moduleUrl : ''}`,
  }).code;
}

for (const folder of [esm, cjs]) rmSync(folder, { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.package.json'], { stdio: 'inherit' });

for (const file of readdirSync(esm, { recursive: true, encoding: 'utf8' })) {
  const declaration = file.endsWith('.d.ts');
  if (commandLineOnly.test(file)) {
    if (declaration) rmSync(join(esm, file));
  } else if (declaration || file.endsWith('.js')) {
    mkdirSync(dirname(join(cjs, file)), { recursive: true });
    writeFileSync(join(cjs, file), declaration ? readFileSync(join(esm, file)) : asCommonJs(file));
  }
}
writeFileSync(join(cjs, 'package.json'), '{ "type": "commonjs" }\n');
cpSync('src/dev/cli/starter', join(esm, 'src/dev/cli/starter'), { recursive: true });
// `gatehouse dev` builds its preview page from source, as it builds a view.
cpSync('src/dev/local/preview/browser', join(esm, 'src/dev/local/preview/browser'), { recursive: true });
chmodSync(join(esm, 'bin/gatehouse.js'), 0o755);
