import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** The command as a user has it. `npm run prepare` writes it. */
export const command = resolve('dist/esm/bin/gatehouse.js');

/** Writes a project that uses the compiled package, and whose app has the module `api`. */
export function writeProject(folder: string): void {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  mkdirSync(join(folder, 'src'));
  symlinkSync(resolve('.'), join(folder, 'node_modules/gatehouse-mcp'));
  symlinkSync(resolve('node_modules/@types'), join(folder, 'node_modules/@types'));
  const compilerOptions = { target: 'es2023', module: 'nodenext', types: ['node'], strict: true, skipLibCheck: true };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['src'] }));
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'imported', type: 'module' }));
  writeFileSync(
    join(folder, 'src/handler.ts'),
    `import { defineApp } from 'gatehouse-mcp';
    import { lambdaHandler } from 'gatehouse-mcp/lambda';
    import { api } from './api/index.js';
    export const app = defineApp({ name: 'imported', version: '1.0.0', rpc: true, modules: [api] });
    export const handler = lambdaHandler(app);`,
  );
}

/** Runs Node in a project. `cpu` leaves out esbuild's own process, which outlives Node's. */
export function node(cwd: string, ...args: string[]): { stdout: string; wall: number; cpu: number } {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const run = spawnSync('bash', ['-c', script, '-', process.execPath, ...args], {
    cwd,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (run.status !== 0) throw new Error(`${args.join(' ')} failed in ${cwd}:\n${run.stdout}${run.stderr}`);
  const [wall = 0, user = 0, system = 0] = run.stderr.trim().split('\n').at(-1)!.split(' ').map(Number);
  return { stdout: run.stdout, wall, cpu: user + system };
}

/** Imports operations of a document as the module `api`. */
export function importInto(folder: string, document: string, ...options: string[]) {
  const run = node(
    folder,
    command,
    'import',
    resolve(document),
    '--name',
    'api',
    '--role',
    'user',
    '--json',
    ...options,
  );
  const report: { imported: string[]; skipped: { id: string; cause: string }[]; notes: string[] } = JSON.parse(
    run.stdout,
  );
  return { ...run, ...report };
}
