import { isProblem } from '../../../core/problem.js';
import { digest } from '../../../json/identifiers.js';
import type { Call } from '../../../pipeline/call.js';
import { performRound } from '../../../pipeline/pipeline.js';
import { audit } from '../../../pipeline/trail.js';
import { validInput } from '../../../pipeline/input/validate.js';
import { accessRun, type RunAccess } from '../../../runs/access.js';
import { lapseOf } from '../../../runs/interruption.js';
import { recordReplies } from '../../../runs/questions/answers.js';
import { resultOf, type CallWithRun } from '../../../runs/result.js';
import { awaitRun, playIfDue } from '../../../runs/rounds/in-request.js';
import { startRun, type Start } from '../../../runs/rounds/start.js';
import { chunkGroupOf, runsOf } from '../../../runs/run-store.js';
import { hasLapsed, hasWorked, type Run } from '../../../runs/run.js';
import type { HttpResponse } from '../../../wire/http.js';
import { invalidParams } from '../../../wire/rpc-error.js';
import { metadataOf } from '../call.js';
import { createNoticeBuffer } from '../notices.js';
import { waitsForLink } from '../questions.js';
import { send, sendOutcome } from '../reply.js';
import type { McpRequest } from '../request.js';
import { takesTasks } from './client-support.js';
import { ageOfHandle, followRun, inputRequired } from './follow.js';
import { inputResponsesOf, repliesOf, taskFields } from './tasks.js';

function badHandle(): Error {
  return invalidParams(
    'params.requestState is not valid for this call. It may have expired. To see how your calls stand, call await_call.',
  );
}

/** Whether a call repeats a run's input, as it was sent or as it was validated. */
async function hasInputOf(call: Call, { sentDigest, inputDigest }: Run): Promise<boolean> {
  if (digest(call.input) === (sentDigest ?? inputDigest)) return true;
  try {
    return digest(await validInput(call)) === inputDigest;
  } catch (error) {
    if (isProblem(error)) return false;
    throw error;
  }
}

/** The run behind a handle. The handle before the `current` one is accepted too, as a client may send a request twice. */
async function redeem(call: Call, handle: unknown): Promise<RunAccess & { current?: boolean }> {
  const [id = ''] = typeof handle === 'string' ? handle.split('.') : [];
  const matches = (run: Run): boolean =>
    run.entry === call.entry.id && ageOfHandle(run, handle) >= 0 && (!hasLapsed(run) || hasWorked(run));
  const { store, run, refusal } = await accessRun(call.invocation, id, { matches, evenLapsed: true });
  if (!run) return { refusal };
  if (!(await hasInputOf(call, run))) throw badHandle();
  // A worker can ask a further question while the client is still answering.
  return { store, run, current: ageOfHandle(run, handle) === 0 || run.stage === 'worker' };
}

async function carryOn(request: McpRequest, call: Call, handle: unknown): Promise<CallWithRun> {
  const { deadline } = call.invocation;
  const span = deadline - Date.now();
  const { store, run: found, refusal, current } = await redeem(call, handle);
  if (refusal) return { outcome: refusal, durationMs: 0 };
  if (!found) throw badHandle();
  if (hasLapsed(found)) return performRound(call, () => lapseOf(chunkGroupOf(store, found), found));
  const answered = await recordReplies(store, found, current ? repliesOf(request) : new Map());
  // Clients allow few rounds and retry at once, so a round that only waits takes most of the request's time.
  let run = answered && (await awaitRun(store, answered, deadline - Math.min(2000, span / 4)));
  // An invalid answer can end a run too, but only in a failure.
  const endedElsewhere = run?.end && (found.end !== undefined || !answered?.end || run.end.as === 'succeeded');
  // A client with the last round's handle has missed a reply. Another round would replace the only handle that it has.
  const isBehind = !current && run?.questions.some(({ opened }) => !opened);
  if (run && !isBehind && deadline - Date.now() >= span / 2) {
    const played = await playIfDue(call, store, run);
    if (played) return played;
    ({ run } = await accessRun(call.invocation, run.id));
  }
  if (!run) throw badHandle();
  const latest = run;
  if (!found.end) audit(call.invocation, { id: run.id });
  if (endedElsewhere) audit(call.invocation, { verdict: 'repeated' });
  return { ...(await performRound(call, () => resultOf(store, latest))), run };
}

/** Serves a call that may ask questions or become a task. */
export async function serveRun(request: McpRequest, bare: Call): Promise<HttpResponse> {
  const { notices, add } = createNoticeBuffer();
  const call = { ...bare, notify: add };
  const handle = request.params.requestState ?? undefined;
  const background = call.entry.task !== undefined;
  const listed = background && takesTasks(request);
  const start: Start = {
    abilities: request.abilities,
    links: request.method === 'tools/call' ? 'always' : undefined,
    background,
    listed,
    listener: background && !listed ? {} : undefined,
    volunteered: inputResponsesOf(request),
  };
  const { outcome, durationMs, run, joined } = await (handle === undefined
    ? startRun(call, start)
    : carryOn(request, call, handle));
  const answer = (result: object): Promise<HttpResponse> =>
    send(request, { result: { ...request.era.resultFields(request), ...result } }, notices);
  const becomesTask = listed && run?.stage === 'worker';
  if (!becomesTask && (outcome.kind === 'ok' || outcome.kind === 'failed') && !(run?.end && run.unheard))
    return sendOutcome(request, call.entry, outcome, metadataOf(call, durationMs), notices);
  if (!run) throw new Error('A call is waiting, but has no run.');
  const store = await runsOf(call.invocation);
  if (becomesTask) return answer({ resultType: 'task', ...taskFields(store, run) });
  const isFollowed = run.stage === 'worker' || run.end !== undefined || joined === true || waitsForLink(run);
  return isFollowed ? followRun(request, store, run, { joined }) : answer(await inputRequired(store, run));
}
