import type { Entry } from '../catalog/entry.js';
import { personOf, type Caller } from '../core/callers/caller.js';
import { problems } from '../core/problems.js';
import { digest } from '../json/identifiers.js';
import { tableOf, type CallerInvocation } from './runtime.js';

type RateLimit = NonNullable<Entry['rateLimit']>;

/** Whose calls count together. No count spans two tenants, or one could use up another's calls. */
function counterOf(caller: Caller, per: RateLimit['per']): string {
  const { issuer, clientId, tenant } = caller;
  if (per === 'tenant') return digest({ tenant });
  if (per === 'client' && clientId !== undefined) return digest({ issuer, clientId, tenant: tenant ?? null });
  return tenant === undefined ? personOf(caller) : digest({ person: personOf(caller), tenant });
}

/** Counts the call, or throws the problem. By default it counts by person, so that a new client gains nothing. */
export async function takeQuota(
  invocation: CallerInvocation,
  id: string,
  { calls, perSeconds, per }: RateLimit,
): Promise<void> {
  const table = await tableOf(invocation);
  const refusal = await table.take(
    { partition: `quota#${counterOf(invocation.caller, per)}`, sort: id },
    calls,
    perSeconds * 1000,
  );
  if (!refusal) return;
  const retryAfterSeconds = Math.max(1, Math.ceil((refusal.fullUntil - Date.now()) / 1000));
  const detail = `The limit is ${calls} calls in ${perSeconds} s. Try again in ${retryAfterSeconds} s.`;
  throw problems.rateLimited(detail, { retryAfterSeconds });
}
