import type { Ability } from '../../../core/definitions/asks.js';
import { objectOf } from '../../../json/values.js';
import type { Call } from '../../../pipeline/call.js';
import { awaitWorker } from '../../../runs/rounds/in-request.js';
import { startRun } from '../../../runs/rounds/start.js';
import { runsOf } from '../../../runs/run-store.js';
import type { HttpResponse } from '../../../wire/http.js';
import { metadataOf } from '../call.js';
import { createNoticeBuffer } from '../notices.js';
import { errorPayload, stepUpResponse } from '../refusal.js';
import { send, sendOutcome } from '../reply.js';
import { progressTokenOf, type McpRequest } from '../request.js';
import { rememberRequest } from './cancellation.js';
import { asksForTask, canPoll, latest } from './client-support.js';
import { followRun } from './follow.js';
import { streamOf, taskFields } from './stream.js';

/** How long an ordinary call's first answer waits for the worker. Some clients never poll, and would miss a quick result. */
const firstAnswerMs = 3000;

/** What this call can ask of its client. */
function abilitiesFor({ method, version, abilities }: McpRequest, { entry }: Call): readonly Ability[] {
  // Only a tool may ask questions in this era. A poll must rebuild the call from its run, which works only for tools.
  if (method !== 'tools/call') return [];
  const forms = Object.values(entry.asks ?? {}).flatMap((question) => ('form' in question ? [question.form] : []));
  const fields = forms.flatMap((form) => Object.values(objectOf(objectOf(form).properties)));
  // A form of 2025-06-18 has no multiple choice.
  return version < latest && fields.some((field) => objectOf(field).type === 'array') ? [] : abilities;
}

/** Serves a call that may ask questions or become a task. */
export async function serveRun(request: McpRequest, call: Call): Promise<HttpResponse> {
  const { invocation, id, method } = request;
  const { notices, add } = createNoticeBuffer();
  const background = call.entry.task !== undefined;
  const listed = background && asksForTask(request);
  const progressToken = progressTokenOf(request);
  const { outcome, durationMs, run, joined } = await startRun(
    { ...call, notify: add },
    {
      abilities: abilitiesFor(request, call),
      // A client that asked for a task cannot read a pending call in its place.
      links: method !== 'tools/call' ? undefined : listed ? 'worker' : 'always',
      background,
      listed,
      listener: { progressToken },
    },
  );
  const isSettled = outcome.kind === 'ok' || outcome.kind === 'failed';
  // A client that asked for a task cannot read a tool's result in its place.
  if (listed && run?.stage !== 'worker' && outcome.kind === 'failed')
    return stepUpResponse(invocation, id, outcome) ?? send(request, errorPayload(invocation, id, outcome), notices);
  if (isSettled && !run?.unheard && !(listed && run?.stage === 'worker'))
    return sendOutcome(request, call.entry, outcome, metadataOf(call, durationMs), notices);
  if (!run) throw new Error('A call is waiting, but has no run.');
  const store = await runsOf(invocation);
  if (listed && run.stage === 'worker') return send(request, { result: { task: taskFields(store, run) } }, notices);
  if (isSettled || joined || !(listed || canPoll(request))) return followRun(request, store, run, { joined });
  // Only `tasks/cancel` cancels what a client has asked for as a task.
  if (!listed && !run.listed) await rememberRequest(request, store, run);
  const wait = Math.min(firstAnswerMs, (invocation.deadline - Date.now()) / 2);
  return streamOf(request, store, await awaitWorker(store, run, Date.now() + wait), {
    awaits: listed ? 'task' : 'call',
    requestId: id,
    progressToken,
    sequence: 0,
  });
}
