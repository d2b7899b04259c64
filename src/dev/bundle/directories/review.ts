import type { Catalog } from '../../../catalog/catalog.js';
import { findingsForChatGpt } from './chatgpt.js';
import { findingsForClaude } from './claude.js';
import type { Findings } from './findings.js';

const directories = {
  claude: { title: "Claude's directory", find: findingsForClaude },
  chatgpt: { title: "ChatGPT's directory", find: findingsForChatGpt },
};

/** A directory, as `--for` names it. */
export type Directory = keyof typeof directories;

/** What one directory would find. */
interface Review extends Findings {
  readonly directory: Directory;
}

/** Checks an app against the rules of a directory that can be checked from its definitions. */
export function reviewFor(directory: Directory, catalog: Catalog): Review {
  return { directory, ...directories[directory].find(catalog) };
}

/** A review as lines for people. */
export function describeReview({ directory, rejections, cautions }: Review): string {
  const { title } = directories[directory];
  return [
    rejections.length > 0 ? `${title} would reject it:` : `It passes the checks for ${title}.`,
    ...rejections.map((text) => `  ${text}`),
    ...cautions.map((text) => `  Caution: ${text}`),
  ].join('\n');
}
