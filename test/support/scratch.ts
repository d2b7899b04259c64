import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const made: string[] = [];

/** A temporary directory. `removeScratch` removes them all. */
export function scratch(): string {
  made.push(realpathSync(mkdtempSync(join(tmpdir(), 'gatehouse-local-'))));
  return made.at(-1)!;
}

export function removeScratch(): void {
  for (const directory of made.splice(0)) rmSync(directory, { recursive: true, force: true });
}

/** Waits until something is there. */
export async function until<T>(look: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const end = Date.now() + 100_000; Date.now() < end; await sleep(20)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Never came true: ${look}`);
}
