import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** One assertion of a scenario, as the suite records it. */
export interface Check {
  readonly id: string;
  readonly status: 'SUCCESS' | 'FAILURE' | 'WARNING' | 'SKIPPED' | 'INFO';
  readonly errorMessage?: string;
}

/** A scenario's checks. There are none if the suite did not get to it. */
export interface Scenario {
  readonly name: string;
  /** Whether the revision requires it. The suite also runs extensions and newer scenarios. */
  readonly required: boolean;
  readonly checks: readonly Check[];
}

const home = fileURLToPath(new URL('../../node_modules/@modelcontextprotocol/conformance', import.meta.url));

async function scenariosOf(revision: string): Promise<Omit<Scenario, 'checks'>[]> {
  const list = await readFile(join(home, 'requirements', `${revision}.yaml`), 'utf8');
  const required = /^server:\n((?: +- .+\n)+)/m.exec(list)?.[1]?.match(/(?<=- ).+/g);
  if (!required) throw new Error(`The suite lists no server scenarios for ${revision}.`);
  const others = list.match(/(?<=- scenario: ).+(?=\n +leg: server)/g) ?? [];
  return [...required, ...others].map((name) => ({ name, required: required.includes(name) }));
}

/** Runs the pinned suite for one revision, and leaves its records in `directory`. */
export async function runSuite(url: string, revision: string, directory: string): Promise<Scenario[]> {
  const options = ['server', '--url', url, '--requirements', revision, '--output-dir', directory];
  // Its exit code ignores the scenarios that are not required, so the records are read instead.
  await once(
    spawn(process.execPath, [join(home, 'dist/index.js'), ...options], { stdio: ['ignore', 'ignore', 'inherit'] }),
    'exit',
  );
  const folders = await readdir(directory);
  return Promise.all(
    (await scenariosOf(revision)).map(async (scenario) => {
      const folder = folders.find((name) => name.replace(/-\d{4}-\d\d-\d\dT.*/, '') === `server-${scenario.name}`);
      const record = folder ? await readFile(join(directory, folder, 'checks.json'), 'utf8') : '[]';
      return { ...scenario, checks: JSON.parse(record) as Check[] };
    }),
  );
}
