import type { AnyEntry } from '../../catalog/entry.js';
import { asksUser, pendingCallTools } from '../../catalog/pending-calls.js';
import type { Feature } from '../../feature.js';

const outlivesRequest = (entry: AnyEntry): boolean =>
  entry.kind === 'operation' && entry.surfaces.includes('mcp') && (entry.task ?? entry.asks) !== undefined;

const owner = 'Gatehouse, in an app with tasks or questions,';

/** `await_call` and `cancel_call`, by which a client without tasks follows a call that has outlived its request. */
export const pendingCalls: Feature = (_app, entries) => {
  if (!entries.some(outlivesRequest)) return undefined;
  return {
    needs: ['pendingCalls'],
    toolNames: { [pendingCallTools.await]: owner, [pendingCallTools.cancel]: owner },
    tools: async ({ operations }) => (operations.some(outlivesRequest) ? (await import('./tools.js')).tools : []),
    notices: ({ task, asks }) => (task?.mode === 'optional' || asksUser(asks) ? ['pendingCall'] : []),
  };
};
