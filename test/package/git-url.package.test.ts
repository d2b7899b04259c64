import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { scratch } from '../support/scratch.js';
import { testNewProject } from './new-project.js';
import { run } from './shell.js';

/** A repository of the work tree as it is now, so that what is not yet committed is tested too. */
async function gitUrl(): Promise<string> {
  const repository = scratch();
  const { stdout } = await run('.', ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of stdout.split('\0').filter(existsSync)) cpSync(file, join(repository, file));
  const git = ['git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']]) await run(repository, [...git, ...args]);
  return `git+${pathToFileURL(repository).href}`;
}

testNewProject(gitUrl, (spec) => ['--from', spec]);
