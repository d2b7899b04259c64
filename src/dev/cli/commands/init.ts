import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { Command } from 'commander';
import { examples, notEmpty } from '../options.js';

interface Flags {
  readonly from?: string;
  readonly json?: boolean;
}

async function checkEmpty(directory: string): Promise<void> {
  const names = await readdir(directory).catch((error: unknown) => {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return [];
    throw code === 'ENOTDIR' ? new Error(`${directory} is not a folder. Name a new or empty one.`) : error;
  });
  if (names.length > 0) throw new Error(`${directory} is not empty. Name a new or empty folder.`);
}

async function write(directory: string, files: ReadonlyMap<string, string>): Promise<void> {
  try {
    for (const [path, text] of files) {
      await mkdir(dirname(join(directory, path)), { recursive: true });
      await writeFile(join(directory, path), text, { flag: 'wx' });
    }
  } catch (error) {
    const advice = 'Name a folder that you can write to.';
    throw new Error(`Cannot write the project: ${(error as Error).message}. ${advice}`, { cause: error });
  }
}

const forShell = (path: string): string => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

async function init(folder: string, flags: Flags): Promise<void> {
  const { dependencyOn, installedFrom } = await import('../package-source.js');
  const { projectName, starterFiles } = await import('../starter.js');
  const directory = resolve(folder);
  const from = flags.from === undefined ? installedFrom() : dependencyOn(flags.from);
  await checkEmpty(directory);
  const name = projectName(basename(directory));
  const files = starterFiles(name, from);
  await write(directory, files);
  const steps = [...(directory === process.cwd() ? [] : [`cd ${forShell(folder)}`]), 'npm install', 'npm start'];
  console.log(
    flags.json
      ? JSON.stringify({ directory, name, files: [...files.keys()].sort() })
      : `Created ${name} in ${directory}. Next:\n\n${steps.map((step) => `  ${step}`).join('\n')}`,
  );
}

/** `gatehouse init`. */
export function initCommand(): Command {
  return new Command('init')
    .description('write a new project: two tools, their tests and the stack')
    .argument('<directory>', 'a new or empty folder', notEmpty)
    .option('--from <npm spec>', 'where the project gets Gatehouse (default: where this copy came from)', notEmpty)
    .option('--json', 'print { directory, name, files }')
    .addHelpText(
      'after',
      examples(
        'init billing',
        'init billing --from ./gatehouse-mcp-0.1.0.tgz',
        'init billing --from git+https://git.example.com/gatehouse.git',
      ),
    )
    .action(init);
}
