import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const folders: string[] = [];
afterAll(() => Promise.all(folders.map((folder) => rm(folder, { recursive: true, force: true }))));

/** A temporary folder, outside the repository, with these files. */
export async function project(files: Record<string, string> = {}): Promise<string> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'gatehouse-project-')));
  folders.push(folder);
  for (const [name, contents] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), contents);
  }
  return folder;
}

/** The source of an entry whose module `notes` has these operations, each given as the source of its members. */
export function entrySource(operations: Record<string, string>, preamble = '', options = ''): string {
  const defined = Object.entries(operations).map(
    ([key, members]) => `${key}: defineOperation({ description: 'A test.', access: 'authenticated', ${members} })`,
  );
  return `import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
    import { lambdaHandler } from 'gatehouse-mcp/lambda';
    ${preamble}
    const modules = [defineModule({ name: 'notes', operations: { ${defined.join(',\n')} } })];
    export const handler = lambdaHandler(defineApp({ name: 'notes', version: '1.0.0', modules }), ${options});`;
}

/** The JSON lines of a function's output. */
export const linesOf = (output: string): any[] =>
  output
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** The files of a package in a project's `node_modules`. */
export function packageFiles(name: string, files: Record<string, string>, manifest = {}): Record<string, string> {
  const all = { 'package.json': JSON.stringify({ name, version: '1.0.0', ...manifest }), ...files };
  return Object.fromEntries(Object.entries(all).map(([file, text]) => [`node_modules/${name}/${file}`, text]));
}
