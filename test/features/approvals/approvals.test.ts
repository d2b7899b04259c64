import { z } from 'zod';
import { manifestOf } from '../../../src/manifest.js';
import { defineApp, defineModule, definePrompt, type AuditRecord } from '../../../src/index.js';
import { until } from '../../support/scratch.js';
import { accept } from '../../support/questions.js';
import { operation } from '../../support/apps.js';
import { afterWaiting, aws, latch, skip } from '../../support/rig.js';
import { envelopeOf, eras, type Era } from '../../support/mcp.js';
import { createDesk, review } from './desk.js';

const onlyTasks = { extensions: { 'io.modelcontextprotocol/tasks': {} } };

/** Delivers the messages that are due, and leaves those that wait for a time. */
async function work({ deliver }: ReturnType<typeof createDesk>) {
  for (let at; (at = aws.queued.findIndex(({ visibleAt = 0 }) => visibleAt <= Date.now())) >= 0;)
    expect(await deliver(aws.queued.splice(at, 1))).toEqual([]);
}

/** A desk with one refund that waits for approval. */
async function waiting(desk = createDesk(), era?: Era, input: object = { cents: 120 }) {
  const [clerk, lead] = [await desk.clerk(era, onlyTasks), await desk.lead()];
  const task = await clerk.start('refund', input);
  await work(desk);
  const [pending] = await lead.list();
  return { desk, clerk, lead, task, pending, id: pending?.id as string };
}

test.each(eras)('on %s, a task waits with no worker, and runs once with the input that was approved', async (era) => {
  const { desk, clerk, lead, task, pending, id } = await waiting(createDesk(), era);
  expect(pending).toMatchObject({
    ...{ operation: 't.refund', question: 'review', message: 'Refund 120?', input: { cents: 120, currency: 'EUR' } },
    requestedBy: { subject: 'clerk', clientId: 'a' },
  });
  expect(desk.links).toEqual([pending.link]);
  const state = await clerk.get(task);
  expect(state).toMatchObject({ status: 'working', statusMessage: expect.stringContaining('approval') });
  expect(state.inputRequests).toBeUndefined();
  expect(desk.paid).toEqual([]);

  const decided = await lead.decide(id, { action: 'approve', comment: 'Fine.' });
  expect(decided).toMatchObject({ status: 200, json: { id, action: 'approve', by: 'lead' } });
  await desk.drain();
  expect((await clerk.ending(task)).data).toEqual({ action: 'approve', by: 'lead', name: 'lead', comment: 'Fine.' });
  expect(desk.paid).toEqual([pending.input]);
  expect(desk.links).toHaveLength(1);
  expect(await lead.list()).toEqual([]);
});

test('an input that its schema makes differently after the decision does not run', async () => {
  let rate = 1;
  const input = z.object({ cents: z.int().transform((cents) => BigInt(cents * rate)) });
  const { desk, clerk, lead, task, id } = await waiting(createDesk({ input }));
  rate = 1000;
  await lead.decide(id);
  await desk.drain();
  expect((await clerk.ending(task)).error).toMatchObject({
    detail: expect.stringContaining('another value of the input'),
  });
  expect(desk.paid).toEqual([]);
});

test('a task on REST, whose caller can take no question, is working until it is rejected', async () => {
  const desk = createDesk();
  const [clerk, lead] = [await desk.clerk(), await desk.lead()];
  const { headers } = await clerk.request({ method: 'POST', url: '/refunds', body: '{"cents":5}' });
  const read = async () => JSON.parse((await clerk.request({ method: 'GET', url: headers.location! })).body);
  await work(desk);
  expect((await read()).status).toBe('working');
  await lead.decide((await lead.list())[0].id, { action: 'reject' });
  await work(desk);
  expect((await read()).result).toEqual({ action: 'reject', by: 'lead', name: 'lead' });
  expect(desk.paid).toEqual([]);
});

test.each(['2026-07-28', '2025-06-18', '2025-03-26'])(
  'on %s without tasks, approved work is done with no client there',
  async (revision) => {
    const desk = createDesk();
    const [clerk, lead] = [await desk.clerk(revision as Era, {}), await desk.lead()];
    const calling = clerk.call('refund', { cents: 7 });
    await until(() => aws.queued.length > 0);
    await work(desk);
    const { pendingCall } = envelopeOf(await afterWaiting(calling)).data;
    expect(pendingCall).toMatchObject({
      status: 'waiting-for-approval',
      message: expect.stringContaining('Do not repeat'),
    });
    const [{ id, link }] = await lead.list();
    expect(desk.links).toEqual([link]);
    skip(3600);
    await lead.decide(id);
    await work(desk);
    expect(desk.paid).toHaveLength(1);
    const awaited = await clerk.send('tools/call', { name: 'await_call', arguments: { id: pendingCall.id } });
    expect(envelopeOf(awaited).data).toEqual({ action: 'approve', by: 'lead', name: 'lead' });
  },
);

test('an ordinary 2025 call that declares nothing follows the approval by polling', async () => {
  const desk = createDesk();
  const [clerk, lead] = [await desk.clerk('2025-11-25', {}), await desk.lead()];
  const calling = clerk.send('tools/call', { name: 't_refund', arguments: { cents: 7 } });
  await until(() => aws.queued.length > 0);
  await work(desk);
  const { eventId, messages } = await calling;
  expect(messages).toEqual([]);
  await lead.decide((await lead.list())[0].id);
  await work(desk);
  expect(desk.paid).toHaveLength(1);
  expect(envelopeOf(await clerk.poll(eventId!)).data).toEqual({ action: 'approve', by: 'lead', name: 'lead' });
});

test.each(eras)("on %s, the asker's client cannot answer in the approver's place", async (era) => {
  const { desk, clerk, lead, task } = await waiting(createDesk(), era);
  for (const result of [{ action: 'approve', by: 'lead' }, accept({}), { action: 'decline' }]) {
    if (era === '2025-11-25') await clerk.respond(`${task}:review`, { result });
    else await clerk.ask('update', task, { inputResponses: { review: result } });
  }
  await work(desk);
  expect((await clerk.get(task)).status).toBe('working');
  expect(await lead.list()).toHaveLength(1);
});

test.each<[string, object, number, RegExp]>([
  ['the asker, with another client', { sub: 'clerk' }, 403, /You asked for this/],
  ['a client with its own token', { sub: 'staff' }, 403, /machine client/],
  ["Keycloak's service account", { preferred_username: 'service-account-staff' }, 403, /machine client/],
  ["Entra ID's application", { idtyp: 'app' }, 403, /machine client/],
  ['a lead of another tenant', { org: 'another' }, 404, /no such approval/],
  ['someone without the role', { roles: ['clerk'] }, 403, /role lead/],
  ["a lead's agent, whose token lacks the scope", { scope: 'mcp:tools' }, 403, /approvals:decide/],
])('%s sees nothing and decides nothing', async (_who, claims, status, detail) => {
  const { desk, lead, id } = await waiting();
  const other = await desk.lead(claims);
  expect((await other.list()) ?? []).toEqual([]);
  const refused = await other.decide(id);
  expect(refused).toMatchObject({ status, json: { detail: expect.stringMatching(detail) } });
  expect(refused.headers['www-authenticate']).toBeUndefined();
  expect(await lead.list()).toHaveLength(1);
});

test('of approvers who race, one decides, and the others are told what was decided', async () => {
  const { desk, clerk, task, id } = await waiting();
  const tries = ['approve', 'reject', 'approve', 'reject'].map((action, index) => ({ action, by: `lead-${index}` }));
  const leads = await Promise.all(tries.map(({ by }) => desk.lead({ sub: by })));
  const replies = await Promise.all(leads.map((lead, index) => lead.decide(id, { action: tries[index]!.action })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
  const first = replies.findIndex(({ status }) => status === 200);
  expect(replies[(first + 1) % 4]!.json.detail).toContain(tries[first]!.by);
  await desk.drain();
  expect((await clerk.ending(task)).data).toEqual({ ...tries[first], name: tries[first]!.by });
  expect(desk.paid).toHaveLength(tries[first]!.action === 'approve' ? 1 : 0);
});

test('an approver can repeat their decision after the task has ended, but not change it', async () => {
  const { desk, lead, id } = await waiting();
  const first = await lead.decide(id);
  await desk.drain();
  expect((await lead.decide(id)).json).toEqual(first.json);
  expect((await lead.decide(id, { action: 'reject' })).status).toBe(409);
  expect(desk.paid).toHaveLength(1);
});

test.each([
  ['its seconds', { asks: { review: { approval: { roles: ['lead'], seconds: 2000 } } } }, 2000],
  ["nine tenths of its task's life", { task: { mode: 'optional', retentionSeconds: 10_000 } }, 9000],
])('an approval expires after %s, and the handler goes on', async (_when, refund, seconds) => {
  const { desk, clerk, lead, task, pending, id } = await waiting(createDesk(refund));
  const lifetime = (Date.parse(pending.expiresAt) - Date.parse(pending.requestedAt)) / 1000;
  expect(lifetime / seconds).toBeCloseTo(1, 1);
  await desk.drain();
  expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(pending.expiresAt));
  expect((await clerk.ending(task)).data).toEqual({ action: 'expire' });
  expect(await lead.decide(id)).toMatchObject({ status: 409, json: { detail: 'This approval has expired.' } });
});

test('a decision after the deadline is refused, though no worker has noticed it yet', async () => {
  const { lead, id } = await waiting(createDesk({ asks: { review: { approval: { roles: ['lead'], seconds: 600 } } } }));
  skip(600);
  expect((await lead.decide(id)).status).toBe(409);
});

test('a cancelled task leaves the inbox, and cannot be approved', async () => {
  const { desk, clerk, lead, task, id } = await waiting();
  await clerk.ask('cancel', task);
  expect(await lead.list()).toEqual([]);
  expect((await lead.decide(id)).json.detail).toMatch(/cancelled/);
  await desk.drain();
  expect(desk.paid).toEqual([]);
});

test('a handler that words its approval differently afterwards does not get the decision', async () => {
  let cents = 1;
  const run = (_input: unknown, { ask }: any) => ask.approval('review', { message: `Refund ${cents}?` });
  const { desk, clerk, lead, task, id } = await waiting(createDesk({ run }));
  await lead.decide(id);
  cents = 1000;
  await desk.drain();
  expect((await clerk.ending(task)).error.detail).toMatch(/worded the question "review" differently/);
});

test('the link works while notify is still at work, and a decision made then is not lost', async () => {
  const statuses: number[] = [];
  const notify = async (link: string) =>
    statuses.push((await (await desk.lead()).decide(link.split('/approvals.')[1]!)).status);
  const desk = createDesk({ run: (_: unknown, { ask }: any) => ask.approval('review', { message: 'Go?', notify }) });
  const { clerk, task } = await waiting(desk);
  expect(statuses).toEqual([200]);
  expect((await clerk.ending(task)).data.action).toBe('approve');
});

test('two approvals at once have their own roles, and each is announced once', async () => {
  const told: string[] = [];
  const asks = { ...review, legal: { approval: { roles: ['lawyer'] } } };
  const run = (_input: unknown, { ask }: any) =>
    Promise.all(Object.keys(asks).map((name) => ask.approval(name, { message: name, notify: () => told.push(name) })));
  const { desk, clerk, lead, task, id } = await waiting(createDesk({ asks, run }));
  const lawyer = await desk.lead({ sub: 'lawyer', roles: ['lawyer'] });
  expect((await lawyer.decide(id)).status).toBe(403);
  await lead.decide(id);
  await work(desk);
  const pending = await lawyer.list();
  expect(pending).toMatchObject([{ question: 'legal' }]);
  await lawyer.decide(pending[0].id);
  await work(desk);
  expect((await clerk.ending(task)).data).toMatchObject([{ by: 'lead' }, { by: 'lawyer' }]);
  expect(told.sort()).toEqual(['legal', 'review']);
});

test('an approval is open while a step beside it is at work', async () => {
  const [told, done] = [latch(), latch()];
  const run = (_input: unknown, { ask, step }: any) =>
    Promise.all([ask.approval('review', { message: 'Go?', notify: told.open }), step('slow', () => done)]);
  const desk = createDesk({ run });
  const [clerk, lead] = [await desk.clerk(), await desk.lead()];
  const task = await clerk.start('refund');
  const working = work(desk);
  await told;
  await lead.decide((await lead.list())[0].id);
  done.open();
  await working;
  expect((await clerk.ending(task)).data[0].action).toBe('approve');
});

test('an approval in prepare moves the task to the worker', async () => {
  const prepare = (_input: unknown, { ask }: any) => ask.approval('review', { message: 'Go?' });
  const run = (_input: unknown, _context: unknown, verdict: unknown) => verdict;
  const { desk, clerk, lead, task, id } = await waiting(createDesk({ prepare, run }));
  await lead.decide(id);
  await work(desk);
  expect((await clerk.ending(task)).data.action).toBe('approve');
});

test('a repeat under an idempotency key asks nobody again', async () => {
  const desk = createDesk({ idempotent: true });
  const clerk = await desk.clerk();
  const start = () => clerk.start('refund', { cents: 1 }, {}, { 'idempotency-key': 'one' }).finally(() => work(desk));
  expect(await start()).toBe(await start());
  expect([desk.links.length, (await (await desk.lead()).list()).length]).toEqual([1, 1]);
});

test('an input too large to show in full cannot be approved', async () => {
  const { desk, clerk, task, id } = await waiting(createDesk(), undefined, { note: 'x'.repeat(100_001) });
  expect((await clerk.ending(task)).error.detail).toMatch(/exceed 100000 bytes/);
  expect([id, desk.links]).toEqual([undefined, []]);
});

test('a long inbox comes in pages, oldest first', async () => {
  const desk = createDesk();
  const [clerk, lead] = [await desk.clerk(), await desk.lead()];
  for (let cents = 0; cents < 22; cents++) await clerk.start('refund', { cents }).then(() => skip(0.002));
  await work(desk);
  const first = (await lead.send('GET', '/_approvals')).json;
  const second = (await lead.send('GET', `/_approvals?after=${first.next}`)).json;
  expect([first.items.length, second.next]).toEqual([20, undefined]);
  expect([...first.items, ...second.items].map(({ input }) => input.cents)).toEqual([...Array(22).keys()]);
  expect((await lead.send('GET', '/_approvals?after=x')).json.detail).toMatch(/"after"/);
});

test('a bad decision names its fault, and changes nothing', async () => {
  const { lead, id } = await waiting();
  const bad: [unknown, RegExp][] = [
    ['{', /JSON/],
    [{ action: 'accept' }, /"approve" or "reject"/],
    [{ action: 'approve', input: { cents: 1 } }, /only members/],
    [{ action: 'approve', comment: 'x'.repeat(1001) }, /1000 characters/],
  ];
  for (const [body, detail] of bad) expect((await lead.decide(id, body)).json.detail).toMatch(detail);
  for (const unknown of ['x', `${id.slice(0, -32)}${'0'.repeat(32)}`])
    expect((await lead.decide(unknown)).status).toBe(404);
  expect(await lead.list()).toHaveLength(1);
});

test('a decision is in the audit trail, and none is made while the trail cannot be written', async () => {
  const records: AuditRecord[] = [];
  let isDown = false;
  const sink = async (added: readonly AuditRecord[]) => {
    if (isDown) throw new Error('Down.');
    records.push(...added);
  };
  const desk = createDesk({ audit: ['/cents'] }, { audit: { sink } });
  const { lead, task, id } = await waiting(desk, undefined, { cents: 120, note: 'a secret' });
  isDown = true;
  expect((await lead.decide(id)).json.type).toMatch(/audit-unavailable/);
  isDown = false;
  const asker = await desk.lead({ sub: 'clerk' });
  records.length = 0;
  await asker.decide(id);
  await lead.decide(id, { action: 'reject', comment: 'No.' });
  await lead.decide(id);
  expect(records.map(({ status_code }) => status_code)).toEqual(['denied', 'started', 'done', 'failed']);
  expect(records[2]).toMatchObject({
    api: { operation: 'approval.reject' },
    actor: { user: { uid: 'lead' } },
    metadata: { tenant_uid: desk.org },
    resources: [{ type: 'run', uid: task, name: 't.refund' }],
    unmapped: { question: 'review', requested_by: 'clerk', comment: 'No.', input: { '/cents': 120 } },
  });
  expect(JSON.stringify(records)).not.toContain('a secret');
});

describe('an app', () => {
  const appOf = (definition: object, module: object = {}) =>
    defineApp({
      ...{ name: 'test', version: '1' },
      modules: [defineModule({ name: 't', operations: { one: operation(definition) }, ...module })],
    });
  const task = 'optional';

  test('has the routes, the scope and the role only if it asks for approval, and never offers the scope to MCP', () => {
    const [withIt, without] = [manifestOf(appOf({ task, asks: review })), manifestOf(appOf({}))];
    expect(withIt).toMatchObject({ scopes: ['mcp:tools'], staffScopes: ['approvals:decide'], roles: ['lead'] });
    expect(withIt.routes).toContainEqual({ method: 'POST', path: '/_approvals/{id}', open: false });
    expect(without).toMatchObject({ staffScopes: [], needs: { page: false } });
  });

  test.each<[object, RegExp]>([
    [{ asks: review }, /only a task can wait/],
    [{ task, asks: { q: { approval: { roles: [] } } } }, /asks.q.approval.roles is \[\]/],
    [{ task, asks: { q: { approval: { role: 'lead' } } } }, /asks.q.approval has the unknown key "role"/],
    [{ task, asks: { q: { approval: { roles: ['lead'], seconds: 0 } } } }, /seconds is 0/],
    [{ task, asks: { q: { ...review.review, form: {} } } }, /asks.q has the unknown key "form"/],
    [{ task, asks: review, access: { scopes: ['approvals:decide'] } }, /only for \/_approvals/],
    [{ task, asks: review, rest: 'GET /_approvals' }, /serves all paths that start with \/_ itself/],
  ])('is refused with %j', (definition, message) => {
    expect(() => appOf(definition)).toThrow(message);
  });

  test('is refused with a prompt that asks for approval', () => {
    const prompt = definePrompt({ description: 'A test.', access: 'authenticated', asks: review, run: () => '' });
    expect(() => appOf({}, { prompts: { prompt } })).toThrow(/only a task can wait/);
  });
});
