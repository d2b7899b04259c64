import { failed, type Failed } from '../../core/outcome.js';
import { isProblem } from '../../core/problem.js';
import type { Call } from '../../pipeline/call.js';
import { hasLibrary } from '../../schema/origins.js';
import { readKept } from '../../storage/chunks.js';
import type { LeasedRun } from '../lease.js';
import { chunkGroupOf } from '../run-store.js';
import { schemaDigestOf } from './source.js';

/**
 * The input for a run's next round, or the `replay-mismatch` that must end the run. It is validated again if its schema
 * has changed. A library's transforms do not show in its JSON Schema, so there a new version of the app counts too.
 */
export async function currentInput(call: Call, leased: LeasedRun): Promise<{ readonly input: unknown } | Failed> {
  const run = leased.run();
  const { inputSource: source } = run;
  const schema = call.entry.input;
  const input = await readKept(chunkGroupOf(leased.store, run), run.input);
  const isSameVersion = source?.version === call.invocation.runtime.catalog.app.version;
  if (source?.schema === schemaDigestOf(schema) && (isSameVersion || !hasLibrary(schema))) return { input };
  try {
    return { input: await (await import('./validate-again.js')).validateAgain(call, leased, input) };
  } catch (error) {
    if (isProblem(error) && error.slug === 'replay-mismatch') return failed(error);
    throw error;
  }
}
