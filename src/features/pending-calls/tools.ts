import { pendingCallTools } from '../../catalog/pending-calls.js';
import { ownTool } from '../../surfaces/mcp/methods/own-tool.js';

const id = { type: 'string', maxLength: 200, description: 'The id in the pendingCall notice.' } as const;

/** `await_call` as it is listed. */
export const awaitCallTool = ownTool(
  pendingCallTools.await,
  'Waits for a call that another tool answered with pendingCall, and gives its result, or pendingCall again. Use it in place of repeating that call, also after a timeout. Without an id, lists your calls that are open or whose result you have not had.',
  { title: 'Wait for a pending call' },
  {
    type: 'object',
    properties: { id, before: { ...id, description: 'To go on with a list, its next.' } },
    additionalProperties: false,
  },
);

/** `cancel_call` as it is listed. */
export const cancelCallTool = ownTool(
  pendingCallTools.cancel,
  'Stops a pending call, and says which of its steps were done. It undoes nothing. Use it only if the user no longer wants the work.',
  { title: 'Cancel a pending call', readOnlyHint: false, destructiveHint: true },
  { type: 'object', properties: { id }, required: ['id'], additionalProperties: false },
);
