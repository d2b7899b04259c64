import { testClient } from 'gatehouse-mcp/testing';
import { app } from '../../docs/example/app.js';
import { until } from '../support/scratch.js';

const client = testClient(app);
const clerk = client.as({ sub: 'carl', roles: ['clerk', 'finance-lead'], tenant: 'acme' });
const lead = client.as({ sub: 'lena', roles: ['finance-lead'], tenant: 'acme' });
const confirmed = { answers: { confirm: { action: 'accept', content: { sure: true } } } } as const;

afterAll(() => client.close());

test('a refund above 500 EUR is paid once a lead, who is not its clerk, has approved it', async () => {
  await clerk.call('refunds.request', { order: 'A-1', cents: 50_001 }, confirmed);
  const paying = clerk.call('refunds.pay', { order: 'A-1' });
  const { id, message } = await lead.nextApproval();
  expect(message).toBe('Refund 500.01 EUR for order A-1?');
  await expect(clerk.decide(id, { action: 'approve' })).rejects.toMatchObject({ problem: { code: 'FORBIDDEN' } });
  await lead.decide(id, { action: 'approve' });
  expect(await paying).toMatchObject({ status: 'paid' });
  expect(await lead.listApprovals()).toEqual([]);
});

test('a refund that is rejected stays unpaid', async () => {
  await clerk.call('refunds.request', { order: 'A-2', cents: 90_000 }, confirmed);
  const paying = clerk.call('refunds.pay', { order: 'A-2' }).catch((error: unknown) => error);
  await lead.decide((await lead.nextApproval()).id, { action: 'reject', comment: 'No receipt.' });
  expect(await paying).toMatchObject({ problem: { detail: 'lena rejected the refund. No receipt.' } });
  expect((await clerk.call('refunds.list', { after: 'A-1' })).refunds).toMatchObject([{ status: 'requested' }]);
});

test('an order that is paid twice has one approval, which shows its reason, and a rejection is final', async () => {
  await clerk.call('refunds.request', { order: 'A-3', cents: 90_000, reason: 'It broke.' }, confirmed);
  const pay = (idempotencyKey: string, askAgain = false) =>
    clerk.call('refunds.pay', { order: 'A-3', askAgain }, { idempotencyKey }).catch((error: unknown) => error);
  const first = pay('first');
  const { id, message } = await lead.nextApproval();
  expect(message).toBe('Refund 900.00 EUR for order A-3?\nReason: It broke.');
  expect(await pay('second')).toMatchObject({ problem: { code: 'CONFLICT' } });
  expect(await lead.listApprovals()).toHaveLength(1);
  await lead.decide(id, { action: 'reject' });
  for (const result of [await first, await pay('third'), await pay('fourth', true)])
    expect(result).toMatchObject({ problem: { detail: 'lena rejected the refund.' } });
});

test('an approval that has been asked for again pays nothing, and the new one pays', async () => {
  await clerk.call('refunds.request', { order: 'A-4', cents: 90_000 }, confirmed);
  const first = clerk.call('refunds.pay', { order: 'A-4' }).catch((error: unknown) => error);
  const { id } = await lead.nextApproval();
  const second = clerk.call('refunds.pay', { order: 'A-4', askAgain: true });
  await until(async () => (await lead.listApprovals()).length === 2);
  await lead.decide(id, { action: 'approve' });
  expect(await first).toMatchObject({ problem: { code: 'CONFLICT' } });
  await lead.decide((await lead.nextApproval()).id, { action: 'approve' });
  expect(await second).toMatchObject({ status: 'paid' });
});
