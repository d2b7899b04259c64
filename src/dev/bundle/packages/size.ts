import type { ShippedFile } from './files.js';

const mebibyte = 1024 * 1024;

/** Lambda's limit on a function's code with its layers, unzipped. */
const limit = 250 * mebibyte;

const inMebibytes = (bytes: number): string => `${(bytes / mebibyte).toFixed(1)} MiB`;

function partOf(place: string): string {
  if (/^(index\.mjs|chunks\/)/.test(place)) return 'the bundled code';
  return /^.*node_modules\/(@[^/]+\/)?[^/]+|^[^/]+/.exec(place)?.[0] ?? place;
}

/** A message that names the largest parts, if the files are more than Lambda takes. */
export function oversizeMessage(files: readonly Pick<ShippedFile, 'place' | 'bytes'>[]): string | undefined {
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  if (total <= limit) return undefined;
  const parts = new Map<string, number>();
  for (const { place, bytes } of files) parts.set(partOf(place), (parts.get(partOf(place)) ?? 0) + bytes);
  const largest = [...parts].sort(([, a], [, b]) => b - a).slice(0, 5);
  return [
    `The bundle is ${inMebibytes(total)}, and Lambda takes 250 MiB at most. Its largest parts are:`,
    ...largest.map(([part, bytes]) => `  ${inMebibytes(bytes).padStart(10)}  ${part}`),
    'List under "external" a package that is never loaded, and keep large files in S3.',
  ].join('\n');
}
