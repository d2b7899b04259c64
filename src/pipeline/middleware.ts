import { failed, isFault, mayPass, type Door, type Outcome } from '../core/outcome.js';
import { isProblem } from '../core/problem.js';
import { objectOf } from '../json/values.js';
import type { Execution } from './context/execution.js';
import { inputForAuthor } from './input/validate.js';

function isOutcome(value: unknown): value is Outcome {
  const { kind, problem } = objectOf(value);
  return kind === 'failed' ? isProblem(problem) : kind === 'ok' || kind === 'needs-input' || kind === 'deferred';
}

async function around(
  { call, context }: Execution,
  input: unknown,
  handler: () => Promise<Outcome>,
  door: Door,
): Promise<Outcome> {
  const { entry } = call;
  let reached = -1;
  let exceptions = 0;
  function thrownAt(index: number, error: unknown): Outcome {
    if (index < entry.middleware.length && isFault(failed(error))) exceptions++;
    return failed(error);
  }
  const from = async (index: number): Promise<Outcome> => {
    reached = index;
    const middleware = entry.middleware[index];
    if (!middleware) return handler();
    const result: unknown = await middleware(
      { name: entry.id, door, input: await inputForAuthor(call, input), context },
      () => {
        if (reached > index) throw new Error('Middleware called next() twice.');
        return from(index + 1).catch((error: unknown) => thrownAt(index + 1, error));
      },
    );
    if (isProblem(result)) return failed(result);
    if (!isOutcome(result)) throw new Error('Middleware must return an outcome, such as that of next(), or a problem.');
    return result;
  };
  const outcome = await from(0).catch((error: unknown) => thrownAt(0, error));
  if (outcome.kind !== 'failed') return outcome;
  const denied = reached < entry.middleware.length;
  // Middleware's own trouble says nothing about the handler's work, however outer middleware words it. A run tries again.
  const temporary = exceptions > 0 || (door === 'call' && denied && mayPass(outcome));
  return { ...outcome, ...(denied && { denied }), ...(temporary && { temporary }) };
}

/**
 * Runs the middleware around `handler`. It never rejects. A failure that keeps the handler from running is `denied`.
 * Where the handler is Gatehouse's, it runs once the middleware has returned, which can then only refuse: one that caches
 * or rewrites results would lose events and spoil a skill's files.
 */
export async function throughMiddleware(
  execution: Execution,
  input: unknown,
  handler: () => Promise<Outcome>,
  door = execution.call.entry.door ?? 'call',
): Promise<Outcome> {
  if (door === 'call' || door === 'completion' || door === 'repeat') return around(execution, input, handler, door);
  const outcome = await around(execution, input, () => Promise.resolve({ kind: 'deferred' }), door);
  return outcome.kind === 'failed' ? outcome : handler().catch(failed);
}
