import { setTimeout as sleep } from 'node:timers/promises';
import { approvalsApi } from '../../features/approvals/feature.js';
import { bodyOf } from '../client/mcp.js';
import type { Decision, PendingApproval } from '../../core/definitions/approval.js';
import type { HttpRequest } from '../../wire/http.js';
import { errorFor } from './call-error.js';
import { pollMs } from './call-options.js';
import type { Connection } from './surfaces.js';

/** A caller as an approver, through `/_approvals`. A refusal rejects with a `CallError`. */
export interface TestApprover {
  /** Every approval that this caller may decide now. */
  listApprovals(): Promise<PendingApproval[]>;
  /** Waits until this caller has something to decide, and gives the oldest. */
  nextApproval(): Promise<PendingApproval>;
  decide(id: string, decision: Decision): Promise<void>;
}

/** Binds an approver's methods to a function that sends requests with their token. */
export function createTestApprover(send: Connection['send']): TestApprover {
  async function request(given: HttpRequest): Promise<unknown> {
    const response = await send(given);
    if (response.status >= 300) throw errorFor(bodyOf(response));
    return bodyOf(response);
  }

  async function list(query = ''): Promise<PendingApproval[]> {
    const page = await request({ method: 'GET', url: approvalsApi.path + query });
    const { items, next } = page as { items: PendingApproval[]; next?: string };
    return next === undefined ? items : [...items, ...(await list(`?after=${next}`))];
  }

  return {
    listApprovals: () => list(),
    async nextApproval() {
      for (;;) {
        const [oldest] = await list();
        if (oldest) return oldest;
        await sleep(pollMs, undefined, { ref: false });
      }
    },
    async decide(id, decision) {
      const url = `${approvalsApi.path}/${encodeURIComponent(id)}`;
      const headers = { 'content-type': 'application/json' };
      await request({ method: 'POST', url, headers, body: JSON.stringify(decision) });
    },
  };
}
