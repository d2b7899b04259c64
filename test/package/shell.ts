import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

/** What `npm run test:package` has packed. */
export const tarball = resolve(`dist/${manifest.name}-${manifest.version}.tgz`);

/** A user's shell: nothing of this checkout is on its PATH, and npm has not filled it with this package's settings. */
export const environment: NodeJS.ProcessEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|JEST_|AWS_(ACCESS|SECRET)|NODE_ENV$)/.test(name),
    ),
  ),
  PATH: process.env
    .PATH!.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  // Synth must need no account, whatever the developer's home holds.
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
  // npx must never fetch a package that merely has the name of a missing command.
  npm_config_yes: 'false',
};

/** Runs a command in a folder and gives its output. A failure shows all that it printed. */
export async function run(cwd: string, [command, ...args]: readonly string[], env = {}) {
  const options = { cwd, env: { ...environment, ...env }, maxBuffer: Infinity };
  return promisify(execFile)(command!, args, options).catch(({ code, stdout, stderr }) => {
    throw new Error(`${command} ${args.join(' ')} failed in ${cwd} (${code}).\n${stdout}\n${stderr}`);
  });
}

/** The resource types in the one template that `cdk synth` writes for a project. */
export async function synthesised(project: string, stack: string, ...flags: string[]): Promise<string[]> {
  await run(project, ['npx', 'cdk', 'synth', '--quiet', '--no-notices', '--no-lookups', ...flags]);
  const { Resources } = JSON.parse(readFileSync(resolve(project, `cdk.out/${stack}.template.json`), 'utf8'));
  return Object.values<any>(Resources).map(({ Type }) => Type);
}
