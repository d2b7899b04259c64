import { execFile } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Plugin } from 'esbuild';
import { edits, leanTelemetry } from '../../src/bundle/lean-telemetry.js';
import { writeOutput } from '../../src/bundle/output.js';
import { bundle } from '../../src/bundle/settings.js';
import { project } from './project.js';

const libraries = ['node_modules/@aws-lambda-powertools', 'node_modules/aws-xray-sdk-core'];
const listed = libraries.map(async (folder) =>
  (await readdir(folder, { recursive: true })).map((name) => join(folder, name)),
);
const files = (await Promise.all(listed)).flat();

// The build leaves out an edit that does not fit, so only this test tells of one that an upgrade has undone.
it.each(edits)('finds every text that it edits in %s', async (pattern, replacements) => {
  const edited = files.filter((file) => pattern.test(file));
  expect(edited).not.toEqual([]);
  for (const file of edited) {
    const source = await readFile(file, 'utf8');
    expect([file, Object.keys(replacements).filter((text) => !source.includes(text))]).toEqual([file, []]);
  }
});

async function outputOf(plugins: Plugin[]) {
  const outdir = join(await project(), 'out');
  const { outputFiles } = await bundle({ entryPoints: { index: 'test/bundle/telemetry-program.ts' }, outdir, plugins });
  await writeOutput(outdir, outputFiles);
  const daemon = createSocket('udp4');
  await once(daemon.bind(0, '127.0.0.1'), 'listening');
  const env = {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
    AWS_XRAY_DAEMON_ADDRESS: `127.0.0.1:${daemon.address().port}`,
    LAMBDA_TASK_ROOT: outdir,
  };
  const file = join(outdir, 'index.mjs');
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--no-deprecation', file], { env }).finally(
    () => daemon.close(),
  );
  const steady = (text: string) =>
    text.replace(/"(timestamp|Timestamp|id|start_time|end_time)":[^,}]+/g, '"$1":0').split('\n');
  return { stdout: steady(stdout), stderr: steady(stderr) };
}

it('leaves every line, metric and subsegment as the published libraries write it', async () => {
  const published = await outputOf([]);
  const lines = ['"xray_trace_id":"1-5759e988-', 'held back', '"pin":"hidden"', '"pin":0', '"FLAT"', '"value":"10"'];
  const segments = [
    '"subsegments":[{',
    '"large":"10"',
    '"count":"10"',
    '"annotations":{"pin":0}',
    "Lineage: '1:a87bd80c:0'",
  ];
  for (const text of [...lines, 'CloudWatchMetrics', 'Invalid metric unit', 'Invalid metric resolution', ...segments])
    expect(published.stdout).toContainEqual(expect.stringContaining(text));
  expect(published.stderr).toContainEqual(expect.stringContaining('"CRITICAL"'));
  expect(await outputOf([leanTelemetry])).toEqual(published);
});
