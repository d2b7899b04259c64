import type { ContentBlock } from '../../core/content.js';
import type { Ok } from '../../core/outcome.js';

/** The size past which a result is more than most clients show a model. */
export const largeResultCharacters = 100_000;

/** Whether a block holds base64, which a model is not given as text. */
export function isBinary(block: ContentBlock): boolean {
  return block.type === 'resource' ? 'blob' in block.resource : 'data' in block;
}

/** The characters of a result as JSON, without its binary blocks. */
export function charactersOf({ data = null, content }: Ok): number {
  return JSON.stringify(data).length + (content ? JSON.stringify(content.filter((one) => !isBinary(one))).length : 0);
}
