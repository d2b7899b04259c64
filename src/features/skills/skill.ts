import type { JsonObject } from '../../json/values.js';

/** A file's content as `resources/read` gives it: text if it is UTF-8, and otherwise base64. */
export type SkillBody = { readonly text: string } | { readonly blob: string };

/** One file of a skill. */
export interface SkillFile {
  readonly uri: string;
  readonly mimeType: string;
  /** Of its bytes, as is `digest`. */
  readonly size: number;
  readonly digest: string;
  load(): Promise<SkillBody>;
}

/** A skill's folder, checked and digested (SEP-2640). */
export interface Skill {
  readonly name: string;
  /** The name of its module. */
  readonly module: string;
  /** That of its SKILL.md. */
  readonly uri: string;
  readonly frontmatter: JsonObject & { readonly description: string };
  readonly files: readonly SkillFile[];
}
