/** The outcome of one step. Only `fail` makes the command fail; a `fact` is something that AWS does not document. */
export interface Finding {
  readonly step: string;
  readonly status: 'pass' | 'warn' | 'fail' | 'skip' | 'fact';
  readonly detail: string;
  readonly fix?: string;
}

/** Findings, and what a later step needs if this one got that far. */
export interface Found<T> {
  readonly findings: readonly Finding[];
  readonly value?: T;
}

/** Makes the findings of one step. */
export function stepNamed(step: string): Record<Finding['status'], (detail: string, fix?: string) => Finding> {
  const as =
    (status: Finding['status']) =>
    (detail: string, fix?: string): Finding => ({ step, status, detail, ...(fix && { fix }) });
  return { pass: as('pass'), warn: as('warn'), fail: as('fail'), skip: as('skip'), fact: as('fact') };
}

/** A line for each finding, and one for its fix. */
export function printable(findings: readonly Finding[]): string {
  const width = Math.max(...findings.map(({ step }) => step.length));
  const lines = findings.flatMap(({ step, status, detail, fix }) => [
    `${status === 'fail' ? 'FAIL' : status}  ${step.padEnd(width)}  ${detail}`,
    ...(fix ? [`${' '.repeat(width + 8)}Fix: ${fix}`] : []),
  ]);
  // Control characters are removed, as much of this text comes from the server and could hold terminal escapes.
  return lines.map((line) => `${line.replace(/[\p{Cc}\p{Cf}]/gu, ' ')}\n`).join('');
}
