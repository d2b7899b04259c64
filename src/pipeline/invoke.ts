import { isContent } from '../core/content.js';
import { objectOf, throughJson } from '../core/json.js';
import { failed, type Ok, type Outcome } from '../core/outcome.js';
import { isProblem } from '../core/problem.js';
import { protocolSchemas } from '../core/protocol-schemas.js';
import type { Execution } from './execution.js';
import { validatorFor, type Validator } from './validators.js';

function conform(what: string, value: unknown, validator: Validator): void {
  if (validator.test(value)) return;
  // The schema's path, not the value's: the log must hold nothing of a result.
  const reasons = validator.explain(value).map(({ schemaPath, message = '' }) => `${schemaPath} ${message}`);
  throw new Error(`The ${what} breaks its schema: ${reasons.slice(0, 3).join('; ')}.`);
}

/** Checks what the caller will read, which is the result's JSON, not the object that the handler made. */
async function checkedOutput(outcome: Ok, schema: object | undefined): Promise<Ok> {
  const { data, content } = throughJson({ data: outcome.data, content: outcome.content }) as Omit<Ok, 'kind'>;
  if (schema) conform('result', data, await validatorFor(schema));
  if (content) conform('content', content, await validatorFor(protocolSchemas.content));
  return { kind: 'ok', data, content };
}

/** Runs `prepare`, then `run`. A task passes `between` to stop after the first. */
export async function runHandler(
  { call: { entry }, context }: Execution,
  input: unknown,
  between?: () => Outcome | undefined,
): Promise<Outcome> {
  const prepared = entry.prepare ? await entry.prepare(input, context) : undefined;
  if (isProblem(prepared)) return failed(prepared);
  const stopped = between?.();
  if (stopped) return stopped;
  const result = await entry.run(input, context, prepared);
  if (isProblem(result)) return failed(result);
  return isContent(result) ? { kind: 'ok', data: result.data, content: result.blocks } : { kind: 'ok', data: result };
}

function isOutcome(value: unknown): value is Outcome {
  const { kind, problem } = objectOf(value);
  return kind === 'failed' ? isProblem(problem) : kind === 'ok' || kind === 'needs-input' || kind === 'deferred';
}

/** Runs the middleware around `handler`, then checks the output. It never rejects. */
export async function invoke(
  { call: { entry }, context }: Execution,
  input: unknown,
  handler: () => Promise<Outcome>,
): Promise<Outcome> {
  const from = async (index: number): Promise<Outcome> => {
    const middleware = entry.middleware[index];
    if (!middleware) return handler();
    let entered = false;
    const result: unknown = await middleware({ name: entry.id, input, context }, () => {
      if (entered) throw new Error('Middleware called next() twice.');
      entered = true;
      return from(index + 1).catch(failed);
    });
    if (isProblem(result)) return failed(result);
    if (!isOutcome(result)) throw new Error('Middleware must return an outcome, such as that of next(), or a problem.');
    return result;
  };
  try {
    const outcome = await (entry.middleware.length > 0 ? from(0) : handler());
    return outcome.kind === 'ok' ? await checkedOutput(outcome, entry.output) : outcome;
  } catch (thrown) {
    return failed(thrown);
  }
}
