import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** JSON records by name. */
export interface Folder<T> {
  /** The records that were in the folder when it was opened. */
  readonly found: ReadonlyMap<string, T>;
  write(name: string, record: T): void;
  remove(name: string): void;
}

function read(file: string): unknown {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch (error) {
    throw new Error(`Cannot read ${file}: ${(error as Error).message}. Delete the file.`, { cause: error });
  }
}

/** Keeps each record in a file that is replaced whole, so that `kill -9` leaves the old or the new. With no directory it keeps nothing. */
export function openFolder<T>(directory: string | undefined, name: string): Folder<T> {
  if (directory === undefined) return { found: new Map(), write: () => undefined, remove: () => undefined };
  const folder = join(directory, name);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const fileOf = (record: string): string => join(folder, `${record}.json`);
  const names = readdirSync(folder).flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? []);
  return {
    found: new Map(names.map((record) => [record, read(fileOf(record)) as T])),
    write(record, value) {
      writeFileSync(`${fileOf(record)}.new`, JSON.stringify(value), { mode: 0o600 });
      renameSync(`${fileOf(record)}.new`, fileOf(record));
    },
    remove: (record) => rmSync(fileOf(record), { force: true }),
  };
}
