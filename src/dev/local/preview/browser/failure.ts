import type { CallToolResult } from '@modelcontextprotocol/client';
import { readToolResult } from '../../../client/tool-result.js';

interface Problem {
  readonly title?: string;
  readonly detail?: string;
  readonly errors?: unknown;
  readonly recovery?: string;
}

/** Why a call failed, in lines for a person. Empty if it did not. */
export function failureOf(result: CallToolResult): string {
  const read = readToolResult(result);
  if ('data' in read) return '';
  const { title, detail, errors, recovery }: Problem = read.problem;
  if (!detail) return result.content.map((block) => (block.type === 'text' ? block.text : block.type)).join('\n');
  const wrong = (Array.isArray(errors) ? errors : []) as readonly { pointer: string; detail: string }[];
  return [title, detail, ...wrong.map((one) => `${one.pointer}: ${one.detail}`), recovery].filter(Boolean).join('\n');
}
