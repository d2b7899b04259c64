import { pendingCallTools } from '../../catalog/pending-calls.js';
import { ownTool } from '../../surfaces/mcp/methods/own-tool.js';

const id = { type: 'string', maxLength: 200, description: 'The id in the pendingCall notice.' } as const;

const awaitCall = ownTool({
  name: pendingCallTools.await,
  description:
    'Waits for a call that another tool answered with pendingCall, and gives its result, or pendingCall again. Use it in place of repeating that call, also after a timeout. Without an id, lists your calls that are open or whose result you have not had.',
  annotations: { title: 'Wait for a pending call' },
  input: {
    type: 'object',
    properties: { id, before: { ...id, description: 'To go on with a list, its next.' } },
    additionalProperties: false,
  },
  serve: async (...call) => (await import('./calls.js')).servePendingCallTool(...call),
});

const cancelCall = ownTool({
  name: pendingCallTools.cancel,
  description:
    'Stops a pending call, and says which of its steps were done. It undoes nothing. Use it only if the user no longer wants the work.',
  annotations: { title: 'Cancel a pending call', readOnlyHint: false, destructiveHint: true },
  input: { type: 'object', properties: { id }, required: ['id'], additionalProperties: false },
  serve: awaitCall.serve,
});

/** `await_call` and `cancel_call`. */
export const tools = [awaitCall, cancelCall];
