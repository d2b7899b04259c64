import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

/** What the compiler reports about these files and those that they import, under the project's settings. */
export async function compile(...files: string[]): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'gatehouse-types-'));
  const project = join(folder, 'tsconfig.json');
  const compilerOptions = { types: ['node'], typeRoots: [resolve('node_modules/@types')], rootDir: resolve('.') };
  const settings = {
    extends: resolve('tsconfig.json'),
    compilerOptions,
    files: files.map((file) => resolve(file)),
    include: [],
  };
  await writeFile(project, JSON.stringify(settings));
  return promisify(execFile)(process.execPath, ['node_modules/typescript/bin/tsc', '-p', project])
    .then(
      ({ stdout }) => stdout,
      ({ message, stdout }) => stdout || message,
    )
    .finally(() => rm(folder, { recursive: true }));
}
