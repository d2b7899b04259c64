import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { AssetHashType, BundlingOutput, DockerImage } from 'aws-cdk-lib/core';
import { commandLine } from './command-line.js';

// Constructs are made synchronously and the build is not, so it runs as a process of its own.
function build(entry: string, outdir: string): true {
  const command = [...commandLine(), 'build', '--entry', entry, '--out', outdir];
  const { status, stderr, error } = spawnSync(process.execPath, command, { encoding: 'utf8', maxBuffer: Infinity });
  if (error) throw error;
  if (status !== 0) throw new Error(`gatehouse build failed for ${entry}.\n${stderr}`);
  process.stderr.write(stderr);
  return true;
}

/** The bundle of an entry file. CDK builds it once, and only for a stack that is being synthesised or deployed. */
export function codeOf(entry: string): Code {
  const file = resolve(entry);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`entry "${entry}" is not a file (${file}). Give the path of the file that exports the handler.`);
  }
  return Code.fromAsset(dirname(file), {
    assetHashType: AssetHashType.OUTPUT,
    bundling: {
      local: { tryBundle: (outdir) => build(file, outdir) },
      outputType: BundlingOutput.NOT_ARCHIVED,
      // CDK wants an image, but runs none after a local build.
      image: DockerImage.fromRegistry('scratch'),
      // Part of CDK's cache key, which would else be the same for two entries in one directory.
      command: [file],
    },
  });
}
