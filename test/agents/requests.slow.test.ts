// What `npm run test:agents` shows with the products themselves, kept with only their requests.
import { defineApp } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { app as example } from '../../docs/example/app.js';
import { app as fixture, failure, rows, toolCount } from './fixture/app.js';
import { connectAs } from './recorded-client.js';

const paid: string[] = [];
async function payments(request: Request) {
  paid.push(((await request.json()) as any).order);
  return Response.json({ receipt: 'receipt-1' });
}

const warehouse = testClient(fixture);
// A call becomes pending at the end of a request's time.
const hasty = defineApp({ ...example, limits: { ...example.limits, requestSeconds: 2 } });
const desk = testClient(hasty, { connections: { payments }, deployment: { pageClientId: 'page' } });
afterAll(() => Promise.all([warehouse.close(), desk.close()]));

describe.each([
  ['claude', 'A-1', 'its own form', 'pending call'],
  ['claude-terminal', 'A-2', 'its own form', 'task'],
  ['codex', 'A-3', 'its own form', 'pending call'],
  ['gemini', 'A-4', 'a link', 'poll'],
  ['opencode', 'A-5', 'a link', 'poll'],
  ['copilot', 'A-6', 'its own form', 'pending call'],
  ['copilot-experimental', 'A-7', 'its own form', 'pending call'],
])('%s', (name, order, asking, waiting) => {
  const clerk = desk.as({ sub: 'carl', roles: ['clerk'], tenant: name });
  const lead = desk.as({ sub: 'lena', roles: ['finance-lead'], tenant: name });

  test(`finds the last of ${toolCount} tools on the first page, and can call it`, async () => {
    const { list, call } = await connectAs(name, warehouse.as({ roles: ['collector'] }));
    expect(list.tools.map((tool: any) => tool.name)).toContain(`many_tool${toolCount}`);
    expect((await call(`many_tool${toolCount}`)).content[0].text).toContain(`This is tool ${toolCount}.`);
  });

  test("gets a failing tool's message, and a result just under the budget whole", async () => {
    const { list, call } = await connectAs(name, warehouse.as({ roles: ['clerk'] }));
    // Gemini CLI checks an error's text against the output schema, and shows its model only that this failed.
    expect('outputSchema' in list.tools.find((tool: any) => tool.name === 'orders_fail')).toBe(name !== 'gemini');
    expect(await call('orders_fail')).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(failure) }],
    });
    expect((await call('orders_report')).content).toEqual([{ type: 'text', text: JSON.stringify({ rows }) }]);
  });

  test(`asks its user to confirm with ${asking}`, async () => {
    const { used, call } = await connectAs(name, clerk);
    const { structuredContent } = await call('refunds_request', { order: 'A-100', cents: 500 });
    const linked = { pendingCall: { status: 'waiting-for-user', link: expect.stringContaining('/_ask/') } };
    expect(structuredContent).toMatchObject(asking === 'a link' ? linked : { status: 'requested' });
    expect(used.has('form')).toBe(asking !== 'a link');
  });

  test(`waits for an approval with a ${waiting}, and is shown the receipt of one payment`, async () => {
    const answers = { confirm: { action: 'accept', content: { sure: true } } } as const;
    await clerk.call('refunds.request', { order, cents: 120_000 }, { answers });
    const { used, call } = await connectAs(name, clerk);
    let paying = call('refunds_pay', { order });
    const approval = await lead.nextApproval();
    if (waiting === 'pending call') {
      const { pendingCall } = (await paying).structuredContent;
      expect(pendingCall.status).toBe('waiting-for-approval');
      // A model may repeat the call, although it is told not to.
      paying = call('refunds_pay', { order });
      expect((await paying).structuredContent.pendingCall.id).toBe(pendingCall.id);
    } else while (!used.has(waiting as 'task' | 'poll')) await new Promise((resolve) => setTimeout(resolve, 50));
    await lead.decide(approval.id, { action: 'approve' });
    let result = await paying;
    while (result.structuredContent.pendingCall)
      result = await call('await_call', { id: result.structuredContent.pendingCall.id });
    expect(result.content[0].text).toContain('receipt-1');
    expect(paid.filter((one) => one === order)).toHaveLength(1);
  });
});
