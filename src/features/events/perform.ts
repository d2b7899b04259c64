import type { Settled } from '../../core/outcome.js';
import type { Call, TimedResult } from '../../pipeline/call.js';
import { throughMiddleware } from '../../pipeline/middleware.js';
import { performFirstRound } from '../../pipeline/pipeline.js';
import { runHandler } from '../../pipeline/run.js';

/** Takes a poll or a subscription through the pipeline. Its handler is Gatehouse's, so middleware can only refuse it. */
export function performListening(call: Call): Promise<TimedResult<Settled>> {
  return performFirstRound(call, (execution, { input }) =>
    throughMiddleware(execution, input, () => runHandler(execution, input), 'event'),
  ) as Promise<TimedResult<Settled>>;
}
