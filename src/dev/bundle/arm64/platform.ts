import { closeSync, openSync, readSync } from 'node:fs';
import type { JsonObject } from '../../../json/values.js';

/** What the stack's functions run on, in npm's words. */
export const lambdaPlatform = { os: 'linux', cpu: 'arm64', libc: 'glibc', node: '24.0.0' } as const;

/** Whether the `os`, `cpu` and `libc` of a manifest, or of a lockfile's entry, allow Lambda. */
export function allowsLambda(manifest: JsonObject): boolean {
  return (['os', 'cpu', 'libc'] as const).every((key) => {
    const list = [manifest[key] ?? []].flat().map(String);
    const allowed = list.filter((item) => !item.startsWith('!'));
    if (list.includes(`!${lambdaPlatform[key]}`)) return false;
    return allowed.length === 0 || allowed.includes('any') || allowed.includes(lambdaPlatform[key]);
  });
}

function headerOf(file: string): Buffer {
  const header = Buffer.alloc(20);
  const descriptor = openSync(file, 'r');
  try {
    readSync(descriptor, header);
  } finally {
    closeSync(descriptor);
  }
  return header;
}

const elf = '7f454c46';

/** Whether a file is an ELF binary whose `e_machine` is EM_AARCH64. */
export function isArm64Binary(file: string): boolean {
  const header = headerOf(file);
  return header.toString('hex', 0, 4) === elf && header.readUInt16LE(18) === 183;
}

/** Whether a file is a program or a library for Linux, macOS (one machine's or universal) or Windows. */
export function isBinary(file: string): boolean {
  return /\.(exe|dll)$/.test(file) || [elf, 'cffaedfe', 'cafebabe'].includes(headerOf(file).toString('hex', 0, 4));
}
