import { isArray, isObject, objectOf, tryParse, type JsonObject } from '../../json/values.js';

function textOf({ content }: JsonObject): unknown {
  const { text } = objectOf(isArray(content) && content.length === 1 ? content[0] : undefined);
  return typeof text === 'string' ? tryParse(text) : undefined;
}

const isEnvelope = (text: unknown): text is JsonObject =>
  isObject(text) && typeof text.success === 'boolean' && 'data' in text && isObject(text.metadata);

/** What the other surfaces would give for a tool's result: its data, or its problem. */
export function readToolResult(result: JsonObject): { readonly data: unknown } | { readonly problem: JsonObject } {
  const text = textOf(result);
  if (result.isError === true) {
    const problem = isEnvelope(text) ? text.error : text;
    return { problem: isObject(problem) ? problem : { content: result.content } };
  }
  if ('structuredContent' in result) return { data: result.structuredContent };
  if (isEnvelope(text)) return { data: text.data };
  return { data: text === null ? null : { content: result.content } };
}
