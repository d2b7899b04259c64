import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { objectOf } from '../../../json/values.js';

/** Runs a fixed npm command in a folder that has a `package.json`. A failure's message is the end of what it printed. */
export async function npm(command: string, cwd: string, variables: NodeJS.ProcessEnv = {}): Promise<void> {
  // `npm run` passes on its own folder and workspace in these, which would turn this npm to the user's project.
  const passedOn = /^npm_config_(local_prefix|workspaces?|include_workspace_root|global|dry_run)$/i;
  const inherited = Object.entries(process.env).filter(([name]) => !passedOn.test(name));
  const env = { ...Object.fromEntries(inherited), ...variables };
  try {
    await promisify(exec)(`npm ${command} --prefix . --loglevel error`, { cwd, env, maxBuffer: Infinity });
  } catch (error) {
    const { stderr, message } = objectOf(error);
    const printed = String(typeof stderr === 'string' && stderr !== '' ? stderr : message);
    throw new Error(printed.trim().split('\n').slice(-15).join('\n'), { cause: error });
  }
}
