import { isDeepStrictEqual } from 'node:util';
import { isScalar, parse, parseDocument, visit } from 'yaml';
import { isObject, quote, throughJson } from '../../json/values.js';
import type { Skill } from './skill.js';

// The rules are those of the Agent Skills specification, at agentskills.io.
const namePattern = /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/;

const isText = (value: unknown, most: number): value is string =>
  typeof value === 'string' && value.trim() !== '' && Array.from(value).length <= most;

/**
 * YAML ends an unquoted value at ` #`, and the rest would be lost in silence. In prose that is always a mistake. After
 * any other value, a `#` and a space start a real comment.
 */
function refuseCutValues(yaml: string): void {
  visit(parseDocument(yaml), {
    Pair(_index, { key, value }) {
      if (!isScalar(value) || value.type !== 'PLAIN' || !value.comment) return;
      const name = String(key);
      if (!['description', 'compatibility'].includes(name) && value.comment.startsWith(' ')) return;
      throw new Error(
        `its ${name} would be cut at ${quote(`#${value.comment}`)}, which YAML takes for a comment. Put the value in quotes.`,
      );
    },
  });
}

function parsed(markdown: string): unknown {
  const yaml = /^---[ \t]*\r?\n([^]*?)\r?\n---[ \t]*(\r?\n|$)/.exec(markdown)?.[1];
  if (yaml === undefined) throw new Error('its SKILL.md must start with YAML between two lines of ---.');
  refuseCutValues(yaml);
  try {
    // The line break stands for the first ---, so that an error names its line in the file.
    return parse(`\n${yaml}`);
  } catch (error) {
    const fault = `${(error as Error).message.trimEnd()}\nPut a value in quotes if it holds ": " or starts with a sign.`;
    throw new Error(`the frontmatter of its SKILL.md is not YAML: ${fault}`, { cause: error });
  }
}

function checkMetadata(metadata: unknown): void {
  if (!isObject(metadata)) throw new Error('its metadata must be a map of names to strings.');
  for (const [key, value] of Object.entries(metadata)) {
    if (typeof value !== 'string') throw new Error(`its metadata.${key} must be a string. Put it in quotes.`);
    if (key.startsWith('io.modelcontextprotocol/')) throw new Error(`MCP reserves its metadata.${key}. Rename it.`);
  }
}

/** The frontmatter of a SKILL.md in a folder of this name. Throws if it breaks a rule. */
export function frontmatterOf(markdown: string, folderName: string): Skill['frontmatter'] {
  const frontmatter = parsed(markdown);
  if (!isObject(frontmatter)) throw new Error('the frontmatter of its SKILL.md needs a name and a description.');
  const { name, description, compatibility, metadata = {} } = frontmatter;
  if (typeof name !== 'string' || !namePattern.test(name))
    throw new Error(`its name is ${quote(name)}. Give at most 64 lower-case letters, digits and single inner hyphens.`);
  if (name !== folderName) throw new Error(`its name is "${name}", which must be its folder's too. Rename one.`);
  if (!isText(description, 1024))
    throw new Error('it needs a description of 1 to 1,024 characters. Say what it does, and when to use it.');
  if (compatibility !== undefined && !isText(compatibility, 500))
    throw new Error('its compatibility must have 1 to 500 characters.');
  checkMetadata(metadata);
  // A client compares the listed frontmatter with the file's, and refuses the skill if they differ.
  if (!isDeepStrictEqual(throughJson(frontmatter), frontmatter))
    throw new Error('its frontmatter has a value that JSON cannot hold, such as .inf or a !!tag. Put it in quotes.');
  return { ...frontmatter, description };
}
