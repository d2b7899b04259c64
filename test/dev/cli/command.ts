import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const tsx = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;

/** Node's arguments for the command line, from source. */
export const program = ['--import', tsx, resolve('bin/gatehouse.ts')];

export function gatehouse(args: string[], env = {}, cwd = '.') {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((done) => {
    execFile(
      process.execPath,
      [...program, ...args],
      { cwd, env: { ...process.env, ...env } },
      (error, stdout, stderr) => done({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** A failure is a message with the fix, and no stack. */
export function expectFailure(result: object, code: number, message: RegExp) {
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
  expect(result).toMatchObject({ stderr: expect.not.stringMatching(/\n\s+at /) });
}
