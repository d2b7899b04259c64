/** Changes to a library's file. Each keeps to its line, so that source maps stay true. */
export type Edit = readonly [file: RegExp, replacements: Readonly<Record<string, string>>];

/** A file's source after the edits for it. One is left out, whole, if a text of it is missing: that costs only time. */
export function edited(edits: readonly Edit[], path: string, source: string): string {
  return edits
    .flatMap(([file, replacements]) => (file.test(path) ? [Object.entries(replacements)] : []))
    .filter((replacements) => replacements.every(([from]) => source.includes(from)))
    .flat()
    .reduce((text, [from, to]) => text.replaceAll(from, () => to), source);
}
