import { writeFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { Command, Option } from 'commander';
import type { Directory } from '../../bundle/directories/review.js';
import { printingAside } from '../imported-app.js';
import { entryOption, examples } from '../options.js';

interface Flags {
  readonly entry: string;
  readonly out: string;
  readonly target: 'local' | 'lambda';
  readonly json?: boolean;
  readonly outline?: string;
  readonly for?: readonly Directory[];
}

async function buildBundle({ entry, out, target, json, outline, for: directories = [] }: Flags): Promise<void> {
  const { build } = await import('../../bundle/build.js');
  if (process.stderr.isTTY) console.error(`Building ${entry}…`);
  const { app, file, warnings, metafile, shippedBytes } = await printingAside(() =>
    build({ entry, outdir: out, target }),
  );
  for (const warning of warnings) console.error(`Warning: ${warning}`);
  if (outline !== undefined) {
    const { outlineOf } = await import('../../../manifest.js');
    await writeFile(outline, JSON.stringify(outlineOf(app)));
  }
  const code = Object.entries(metafile.outputs).filter(([name]) => !name.endsWith('.map'));
  const bytes = code.reduce((sum, [, output]) => sum + output.bytes, shippedBytes);
  const { catalogOf } = await import('../../../app.js');
  const { describeCost, toolListCost } = await import('../../bundle/tool-list-cost.js');
  const { describeReview, reviewFor } = await import('../../bundle/directories/review.js');
  const toolList = await toolListCost(catalogOf(app));
  const reviews = directories.map((directory) => reviewFor(directory, catalogOf(app)));
  if (reviews.some(({ rejections }) => rejections.length > 0)) process.exitCode = 1;
  console.log(
    json
      ? JSON.stringify({ file, bytes, warnings, toolList, reviews })
      : `Built ${app.name} ${app.version}: ${relative('.', file)}, ${Math.ceil(bytes / 1024)} KiB with its ${shippedBytes > 0 ? 'chunks and files' : 'chunks'}.`,
  );
  if (!json) console.log([describeCost(toolList), ...reviews.map(describeReview)].join('\n'));
}

/** `gatehouse build`. */
export function buildCommand(): Command {
  return new Command('build')
    .description('check the schemas and write the bundle that Lambda runs')
    .addOption(entryOption())
    .option('--out <directory>', 'where to write it', 'dist/lambda')
    .addOption(
      new Option('--target <machine>', 'whose native packages to ship').choices(['local', 'lambda']).default('local'),
    )
    .addOption(
      new Option('--for <directories...>', 'report what these directories would reject').choices(['claude', 'chatgpt']),
    )
    .option('--json', 'print { file, bytes, warnings, toolList, reviews }')
    .addOption(new Option('--outline <file>', 'where to describe the app, for McpService').hideHelp())
    .addHelpText('after', examples('build', 'build --for claude', 'build --entry src/admin.ts --out dist/admin'))
    .action(buildBundle);
}
