import { pendingCallTools } from '../../catalog/pending-calls.js';
import { createMcpClient, type ExchangeOptions, type Post } from '../client/mcp.js';
import { objectOf, type JsonObject } from '../../json/values.js';

/** Two SIGINTs within this time count as one Ctrl-C. Under npm each arrives twice: from the terminal, and from npm. */
const echoMs = 1000;

/** The exit code of a command that Ctrl-C ended. */
export const interruptedCode = 130;

/** Carries a tool call through. On Ctrl-C it cancels the call's task, its pending call or its open questions, and waits for the end. */
export async function callUntilInterrupted(
  post: Post,
  params: JsonObject,
  options: ExchangeOptions,
): Promise<{ readonly result: JsonObject | undefined; readonly interrupted: boolean }> {
  const seen = {
    interruptedAt: 0,
    task: {} as JsonObject,
    round: {} as JsonObject,
    pending: {} as JsonObject,
    keys: new Set<string>(),
  };
  const client = createMcpClient(post);
  const cancel = { action: 'cancel' };
  const cancelling = { ...options, answer: () => cancel };

  // Cancels in a separate request, as the one in progress may wait half a minute for a page's answer.
  function sendCancellation(): void {
    const { taskId } = seen.task;
    const { requestState } = seen.round;
    const inputResponses = Object.fromEntries([...seen.keys].map((key) => [key, cancel]));
    const failed = (error: unknown): void => console.error(`The call was not cancelled: ${(error as Error).message}`);
    const { id } = seen.pending;
    if (id !== undefined)
      client.request('tools/call', { name: pendingCallTools.cancel, arguments: { id } }).catch(failed);
    else if (taskId !== undefined) client.request('tasks/cancel', { taskId }).catch(failed);
    else if (requestState !== undefined)
      client.request('tools/call', { ...params, requestState, inputResponses }, cancelling).catch(failed);
  }

  function interrupt(): void {
    if (seen.interruptedAt) {
      if (Date.now() - seen.interruptedAt > echoMs) process.exit(interruptedCode);
      return;
    }
    seen.interruptedAt = Date.now();
    console.error('Cancelling. Press Ctrl-C again to leave without waiting.');
    sendCancellation();
  }

  process.on('SIGINT', interrupt);
  try {
    const result = await client.request('tools/call', params, {
      ...options,
      answer: (key, request) => (seen.interruptedAt ? cancel : options.answer?.(key, request)),
      onQuestions(asking) {
        if (asking.resultType === 'input_required') seen.round = asking;
        for (const key of Object.keys(objectOf(asking.inputRequests))) seen.keys.add(key);
      },
      onPending(pending) {
        seen.pending = pending;
        if (seen.interruptedAt) sendCancellation();
        options.onPending?.(pending);
      },
      onTask(task) {
        const isNew = seen.task.taskId === undefined;
        seen.task = task;
        if (isNew && seen.interruptedAt) sendCancellation();
        options.onTask?.(task);
      },
    });
    return { result, interrupted: seen.interruptedAt > 0 };
  } catch (error) {
    if (seen.interruptedAt && seen.task.status === 'cancelled') return { result: undefined, interrupted: true };
    throw error;
  } finally {
    process.off('SIGINT', interrupt);
  }
}
