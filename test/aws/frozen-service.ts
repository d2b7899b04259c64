import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { lambdaHandler } from 'gatehouse-mcp/lambda';

const open = { description: 'For a test.', access: 'authenticated' } as const;

const greet = defineOperation({ ...open, run: (_input, { caller }) => ({ greeted: caller.subject }) });

const job = defineOperation({
  ...open,
  task: 'required',
  rest: 'POST /job',
  async run(_input, { step, sleep }) {
    const first = await step('first', () => process.pid);
    await sleep(1);
    return { workers: [first, await step('second', () => process.pid)] };
  },
});

const count = defineOperation({
  ...open,
  rest: 'POST /count',
  async run(_input, { storage }) {
    const counts = storage.collection<number>('counts');
    const stored = await counts.get('calls');
    const calls = (stored?.value ?? 0) + 1;
    await counts.put('calls', calls, { revision: stored?.revision });
    // This leaves the instance with more open connections than a request has attempts.
    await Promise.all(Array.from({ length: 10 }, () => counts.get('calls')));
    return { calls };
  },
});

export const app = defineApp({
  name: 'frozen',
  version: '1.0.0',
  modules: [defineModule({ name: 'frozen', storage: true, operations: { greet, job, count } })],
});

export const handler = lambdaHandler(app);
