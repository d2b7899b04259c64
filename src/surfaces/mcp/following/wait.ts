import type { Failed } from '../../../core/outcome.js';
import { describeError } from '../../../pipeline/observe.js';
import { accessRun } from '../../../runs/access.js';
import { rescueIfStalled } from '../../../runs/queue.js';
import { playIfDue, waitWhile } from '../../../runs/rounds/in-request.js';
import type { RunStore } from '../../../runs/run-store.js';
import { hasLapsed, isDue, logFieldsOf, type Run } from '../../../runs/run.js';
import { callFor } from '../call.js';
import { canBeAsked } from '../questions.js';
import type { Following, McpRequest } from '../request.js';

/** Where a run stands after a wait. `failure` is one that the run does not hold, such as a refusal of its round. */
export interface Waited {
  readonly run: Run;
  readonly failure?: Failed;
}

/** The messages of a batch share one request's time, so each waits only briefly. */
const inBatchMs = 1000;

/** When a request stops waiting for its run: 3 s before its deadline, which by default is after 25 s. */
export function endOfWait({ invocation: { deadline }, position }: McpRequest): number {
  const now = Date.now();
  return Math.min(deadline - Math.min(3000, (deadline - now) / 4), position === undefined ? Infinity : now + inBatchMs);
}

/** Gives a test of whether a run has something to tell this request: its end, a question, or a link that is new. */
export function newsFor(request: McpRequest, first: Run, { hasLinks }: Following): (run: Run) => boolean {
  const known = new Set(hasLinks ? first.questions.map(({ key }) => key) : []);
  return (run) =>
    run.end !== undefined ||
    hasLapsed(run) ||
    canBeAsked(request, run) ||
    (!isDue(run) && run.questions.some(({ key, linked, opened }) => (linked ?? !opened) && !known.has(key)));
}

/** Waits, until the time given, for a run's news. Meanwhile it plays the rounds of a call that is not with the worker. */
export async function awaitNews(
  request: McpRequest,
  store: RunStore,
  first: Run,
  following: Following,
  until: number,
): Promise<Waited> {
  const { invocation } = request;
  const hasNews = newsFor(request, first, following);
  const isOurTurn = (run: Run): boolean => run.stage === 'request' && isDue(run) && !hasLapsed(run);
  // A round needs at least half of a request's time. Otherwise it is left to the next request.
  const playsUntil = invocation.deadline - (store.limits.requestSeconds * 1000) / 2;
  let run = first;
  try {
    for (run = await rescueIfStalled(store, run); ;) {
      run = (await waitWhile(store, run, until, (one) => !hasNews(one) && !isOurTurn(one))) ?? run;
      const entry = store.runtime.catalog.entries.get(run.entry);
      if (!entry || !isOurTurn(run) || Date.now() > playsUntil) return { run };
      const played = await playIfDue(callFor(request, entry, { input: undefined }), store, run);
      if (played?.outcome.kind === 'failed' && !played.run?.end) return { run, failure: played.outcome };
      const latest = played?.run ?? (await accessRun(invocation, run.id)).run;
      if (!latest) return { run };
      run = latest;
    }
  } catch (error) {
    // The work is under way whatever happens here, and a failure would tell the model that it is not.
    store.runtime.telemetry.log('warn', 'task not read', { ...logFieldsOf(run), error: describeError(error) });
    return { run };
  }
}
