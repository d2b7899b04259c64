import { execFile } from 'node:child_process';
import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { removeScratch, scratch } from '../../support/scratch.js';
import { compile } from '../../support/compile.js';

afterAll(removeScratch);

const node = (...args: string[]) =>
  promisify(execFile)(process.execPath, args, { timeout: 110_000 }).catch(({ message, stdout }) => {
    throw new Error(message + stdout);
  });

test('names, inputs and outputs are typed by the app', async () => {
  expect(await compile('test/dev/testing/typed-calls.ts', 'src/dev/local/dynalite.d.ts')).toBe('');
});

test('compiled to CommonJS, it runs a task under plain jest, which exits without close()', async () => {
  const outdir = scratch();
  const sources = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) =>
    /(?<!\.d)\.ts$/.test(file),
  );
  const entryPoints = [...sources.map((file) => join('src', file)), 'test/dev/testing/app.ts'];
  await build({
    entryPoints,
    outdir,
    format: 'cjs',
    platform: 'node',
    supported: { 'dynamic-import': false },
    logLevel: 'silent',
  });
  symlinkSync(resolve('node_modules'), join(outdir, 'node_modules'));
  writeFileSync(join(outdir, 'package.json'), '{ "jest": { "transform": {} } }');
  writeFileSync(
    join(outdir, 'user.test.js'),
    `const { testClient } = require('./src/dev/testing/index.js');
     const { app } = require('./test/dev/testing/app.js');
     test('copy', async () => expect(await testClient(app).as().call('notes.copy', { id: 'a' })).toEqual({ id: 'a2' }));`,
  );
  const { stdout, stderr } = await node('node_modules/jest/bin/jest.js', '-i', '-c', join(outdir, 'package.json'));
  expect(stderr).toContain('1 passed');
  expect(stdout + stderr).not.toMatch(/did not exit|console\./);
});
