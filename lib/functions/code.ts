import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { AssetHashType, BundlingOutput, DockerImage } from 'aws-cdk-lib/core';
import { objectOf, type JsonObject } from '../../src/json/values.js';
import { gatehouseCommand } from '../command-line.js';

/** The outline of each built app, by its entry file. CDK builds an entry once, however many services use it. */
const outlines = new Map<string, JsonObject>();

// Constructs are made synchronously and the build is asynchronous, so the build runs as a process of its own.
function build(entry: string, outdir: string): true {
  // A file carries the outline, as the app may print to standard output while it is imported.
  const folder = mkdtempSync(join(tmpdir(), 'gatehouse-outline-'));
  const outline = join(folder, 'outline.json');
  try {
    const flags = ['--entry', entry, '--out', outdir, '--target', 'lambda', '--outline', outline];
    const command = [...gatehouseCommand(), 'build', ...flags];
    const { status, stderr, error } = spawnSync(process.execPath, command, { encoding: 'utf8', maxBuffer: Infinity });
    if (error) throw error;
    if (status !== 0) throw new Error(`gatehouse build failed for ${entry}.\n${stderr}`);
    process.stderr.write(stderr);
    outlines.set(entry, objectOf(JSON.parse(readFileSync(outline, 'utf8'))));
    return true;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The outline of the app that an entry exports, if CDK has had that entry built. */
export function builtOutlineOf(entry: string): JsonObject | undefined {
  return outlines.get(resolve(entry));
}

/** The bundle of an entry file. CDK builds it once, and only for a stack that is being synthesised or deployed. */
export function bundledCodeOf(entry: string): Code {
  const file = resolve(entry);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`entry "${entry}" is not a file (${file}). Give the path of the file that exports the handler.`);
  }
  return Code.fromAsset(dirname(file), {
    assetHashType: AssetHashType.OUTPUT,
    bundling: {
      local: { tryBundle: (outdir) => build(file, outdir) },
      outputType: BundlingOutput.NOT_ARCHIVED,
      // CDK requires a Docker image here, but never runs it when the local build succeeds.
      image: DockerImage.fromRegistry('scratch'),
      // The command is never run. It is part of CDK's cache key, which must differ for two entries in one directory.
      command: [file],
    },
  });
}
