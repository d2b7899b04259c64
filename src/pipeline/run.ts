import { isContent } from '../core/content.js';
import { failed, type Failed, type Outcome } from '../core/outcome.js';
import { isProblem } from '../core/problem.js';
import { problems } from '../core/problems.js';
import { isArray, objectOf } from '../json/values.js';
import type { Execution } from './context/execution.js';
import { inputForAuthor } from './input/validate.js';

function isErrorResult(result: unknown): result is { readonly content: readonly unknown[] } {
  const { isError, content } = objectOf(result);
  return isError === true && isArray(content);
}

/** Whether an output schema has a member `isError`, so that what looks like an error result is data. */
async function declaresIsError(output: object | undefined): Promise<boolean> {
  return output !== undefined && (await import('../schema/shape.js')).shapeOf(output).declares('isError');
}

/** The failure that a handler means by returning a problem, an error, or an error result of the official SDK. */
function failureIn(result: unknown): Failed | undefined {
  if (isProblem(result) || Object.prototype.toString.call(result) === '[object Error]') return failed(result);
  if (!isErrorResult(result)) return undefined;
  const texts = result.content.map((block) => objectOf(block).text).filter((text) => typeof text === 'string');
  return failed(problems.businessRule(texts.join('\n') || 'The operation reported an error.'));
}

/** Runs `prepare`, then `run`. A task passes `between` to stop after the first. */
export async function runHandler(
  { call, context }: Execution,
  valid: unknown,
  between?: () => Outcome | undefined,
): Promise<Outcome> {
  const { entry } = call;
  const input = await inputForAuthor(call, valid);
  const prepared = entry.prepare ? await entry.prepare(input, context) : undefined;
  const stopped = failureIn(prepared) ?? between?.();
  if (stopped) return stopped;
  const result = await entry.run(input, context, prepared);
  const failure = isErrorResult(result) && (await declaresIsError(entry.output)) ? undefined : failureIn(result);
  if (failure) return failure;
  return isContent(result)
    ? { kind: 'ok', data: result.data, content: result.blocks, _meta: result._meta }
    : { kind: 'ok', data: result };
}
