import type { AuditRecord } from '../core/audit.js';
import { cleanupGraceMs } from '../pipeline/context/on-finish.js';
import { count, describeError } from '../pipeline/observe.js';
import { withTimeLimit } from '../time/time-limit.js';
import type { Origin } from './record.js';

/** The longest that a caller is kept waiting for one write. */
const longestWaitMs = 3000;

/** A call that used all its time still gets its record, in the time that the host keeps back after the deadline. */
const shortestWaitMs = cleanupGraceMs / 2;

async function send({ runtime, deadline }: Origin, records: readonly AuditRecord[]): Promise<void> {
  const { audit } = runtime.catalog.app;
  const waitMs = Math.max(shortestWaitMs, Math.min(longestWaitMs, deadline + cleanupGraceMs - Date.now()));
  const endsAt = Date.now() + waitMs;
  const giveUp = new AbortController();
  const writing = typeof audit === 'object' ? audit.sink(records) : runtime.auditLog(records, giveUp.signal);
  await withTimeLimit(endsAt, writing, () => {
    const error = new Error(`The audit sink did not answer in ${Math.round(waitMs)} ms.`);
    giveUp.abort(error);
    return Promise.reject(error);
  });
}

/** Gives records to the app's sink, and says whether it took them. If not, they go to the function's log instead. */
export async function write(origin: Origin, records: readonly AuditRecord[]): Promise<boolean> {
  try {
    await send(origin, records);
    return true;
  } catch (error) {
    for (const record of records) {
      const { correlation_uid: correlation_id, tenant_uid: tenant } = record.metadata;
      const fields = { correlation_id, tenant, record, error: describeError(error) };
      origin.runtime.telemetry.log('error', 'audit record not written', fields);
    }
    count(origin, 'mcp.audit.failures.count');
    return false;
  }
}
