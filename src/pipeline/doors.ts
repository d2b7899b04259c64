// Middleware at a door that leads to what a definition stored, and runs no handler.
import type { Entry } from '../catalog/entry.js';
import { mayPass, type Failed, type Outcome } from '../core/outcome.js';
import { withinDeadline } from './deadline.js';
import { throughMiddleware } from './middleware.js';
import { describeError, idsOf } from './observe.js';
import type { CallerInvocation } from './runtime.js';

/** What middleware is asked about: the door, the name that it is told, whose storage it gets, and the chain itself. */
export type Doorway = Required<Pick<Entry, 'door' | 'id' | 'module' | 'middleware'>> & Partial<Pick<Entry, 'input'>>;

/** The refusal of the middleware, if it has one. An exception refuses too, and is logged. It never rejects. */
export async function askMiddleware(
  invocation: CallerInvocation,
  doorway: Doorway,
  input: unknown = {},
): Promise<Failed | undefined> {
  if (doorway.middleware.length === 0) return undefined;
  const unused = { rule: { roles: [], scopes: [] }, target: undefined, output: undefined, run: () => undefined };
  const entry = { ...unused, input: undefined, label: doorway.id, ...doorway };
  const call = { invocation, entry, input, surface: 'worker', requestId: invocation.correlationId } as const;
  const passed = (): Promise<Outcome> => Promise.resolve({ kind: 'deferred' });
  const outcome = await withinDeadline(call, (execution) => throughMiddleware(execution, input, passed));
  if (outcome.kind !== 'failed') return undefined;
  if (outcome.exception !== undefined) {
    const fields = { ...idsOf(invocation), operation: doorway.id, error: describeError(outcome.exception) };
    invocation.runtime.telemetry.log('error', 'middleware failed', fields);
  }
  return { ...outcome, temporary: mayPass(outcome) };
}
