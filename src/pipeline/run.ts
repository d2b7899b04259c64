import { isContent } from '../core/content.js';
import { failed, type Failed, type Outcome } from '../core/outcome.js';
import { isProblem } from '../core/problem.js';
import { problems } from '../core/problems.js';
import { isArray, objectOf } from '../json/values.js';
import { shapeOf } from '../schema/shape.js';
import type { Execution } from './context/execution.js';
import { inputForAuthor } from './input/validate.js';

/** The failure that a handler means by returning a problem, an error, or an error result of the official SDK. */
function failureIn(result: unknown, output?: object): Failed | undefined {
  if (isProblem(result) || Object.prototype.toString.call(result) === '[object Error]') return failed(result);
  const { isError, content } = objectOf(result);
  if (isError !== true || !isArray(content) || (output && shapeOf(output).declares('isError'))) return undefined;
  const texts = content.map((block) => objectOf(block).text).filter((text) => typeof text === 'string');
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
  const failure = failureIn(result, entry.output);
  if (failure) return failure;
  return isContent(result)
    ? { kind: 'ok', data: result.data, content: result.blocks, _meta: result._meta }
    : { kind: 'ok', data: result };
}
