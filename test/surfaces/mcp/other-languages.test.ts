import { problems } from '../../../src/index.js';
import { testClient } from '../../../src/dev/testing/index.js';
import { createRig, skip } from '../../support/rig.js';
import { connect, envelopeOf, eras, modernMeta } from '../../support/mcp.js';
import { accept } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';

const [old] = eras;
const asks = { q: { form: { type: 'object', properties: { word: { type: 'string' } } } } };
const askForm = (_input: unknown, { ask }: any) => ask.form('q', { message: 'Which word?' });
const app = appOf({
  ask: { asks, run: askForm },
  askingJob: { asks, task: 'optional', run: askForm },
  prepared: {
    asks,
    task: 'optional',
    prepare: (...given: [any, any]) => askForm(...given).then(() => problems.conflict('No.')),
  },
  job: {
    task: 'optional',
    input: { type: 'object', properties: { size: { type: 'integer' } } },
    run: (_input, { progress }) => (progress(1, 2), { done: true }),
  },
  noDetail: { task: 'optional', run: () => (problems.notFound as any)() },
});

const ordinary = (name: string) => ['tools/call', { name: `t_${name}` }] as const;
const sent = ({ messages }: { messages: any[] }, method: string) =>
  messages.filter((message) => message.method === method);
const withdrawn = (reply: any) => sent(reply, 'notifications/cancelled').map(({ params }) => params.requestId);

async function openForm() {
  const client = await createRig(app).connect(old);
  const asked = await client.send(...ordinary('ask'));
  return { client, asked, question: sent(asked, 'elicitation/create')[0].id };
}

test('no event id is sent twice, in polls with no news or at the ends of streams', async () => {
  const { client, asked, question } = await openForm();
  const replies = [asked, await client.poll(asked.eventId!), await client.poll(asked.eventId!)];
  await client.respond(question, { result: accept({}) });
  replies.push(await client.poll(replies[2]!.eventId!), await client.poll(replies[1]!.eventId!));
  const ids = replies.flatMap(({ body }) => body.match(/^id: .+/gm)!);
  expect(new Set(ids).size).toBe(8);
  expect(ids).toHaveLength(8);
  expect(withdrawn(replies[3])).toEqual([]);
  expect((await client.poll(replies[3]!.eventId!)).status).toBe(405);
});

test('a form left open past runSeconds is withdrawn, its call ends, and a late answer gets 202', async () => {
  const { client, asked, question } = await openForm();
  skip(3601);
  expect((await client.respond(question, { result: accept({}) })).status).toBe(202);
  const ending = await client.poll(asked.eventId!);
  expect(withdrawn(ending)).toEqual([question]);
  expect(envelopeOf(ending).error.code).toBe('RUN_LIMIT_EXCEEDED');
});

test('a call ends even if its client polls only after the run has left the table', async () => {
  const { client, asked, question } = await openForm();
  skip(86_400);
  expect((await client.respond(question, { result: accept({}) })).status).toBe(202);
  expect(envelopeOf(await client.poll(asked.eventId!)).error.code).toBe('RUN_LIMIT_EXCEEDED');
});

test('tasks/cancel withdraws the question on the stream that asked it', async () => {
  const rig = createRig(app);
  const client = await rig.connect(old);
  const id = await client.start('askingJob');
  await rig.drain();
  const asked = await client.ask('result', id);
  await client.ask('cancel', id);
  const ending = await client.poll(asked.eventId!);
  expect(withdrawn(ending)).toEqual([sent(asked, 'elicitation/create')[0].id]);
  expect(envelopeOf(ending).error.code).toBe('CANCELLED');
});

test('a request for a task that fails before there is one gets -32602 with the problem', async () => {
  const client = await createRig(app).connect(old);
  expect((await client.call('job', { size: 'large' })).error).toMatchObject({
    code: -32602,
    data: { errors: [{ pointer: '/size' }] },
  });
  const asked = await client.call('prepared');
  await client.respond(sent(asked, 'elicitation/create')[0].id, { result: accept({}) });
  expect((await client.poll(asked.eventId!)).error).toMatchObject({ code: -32602, data: { code: 'CONFLICT' } });
});

test('the test client reads the problem in a 403', async () => {
  const call = testClient(appOf({ scoped: { access: { scopes: ['more'] } } }))
    .as({ scopes: [] })
    .call('t.scoped', {});
  await expect(call).rejects.toMatchObject({
    problem: { code: 'FORBIDDEN', detail: 'The token lacks the scope more.' },
  });
});

test.each([
  ['a person', 'ada', {}, true],
  ['a machine client that is not listed', 'nightly', {}, false],
  ['a machine client that is listed without the scope', 'nightly', { nightly: {} }, false],
  ['a machine client that is listed with the scope', 'nightly', { nightly: { scopes: ['more'] } }, true],
])('%s is shown a tool only if it could get its scope', async (_who, sub, machineClients, shown) => {
  const client = testClient(appOf({ scoped: { access: { scopes: ['more'] } } }), { deployment: { machineClients } });
  expect(await client.as({ sub, clientId: 'nightly', scopes: [] }).listTools()).toHaveLength(Number(shown));
});

test.each(['a form', 'a task'])('polls for %s slow down with age, to 30 s', async (what) => {
  const client = await createRig(app).connect(old);
  const first = await (what === 'a form'
    ? client.send(...ordinary('ask'))
    : client.ask('result', await client.start('job')));
  const retryOf = ({ body }: { body: string }) => Number(/^retry: (\d+)/m.exec(body)![1]);
  skip(100);
  const middle = retryOf(await client.poll(first.eventId!));
  expect(middle).toBeGreaterThan(retryOf(first));
  expect(middle).toBeLessThan(30_000);
  skip(900);
  expect(retryOf(await client.poll(first.eventId!))).toBe(30_000);
});

test('the first answer to an ordinary call holds the result of a quick task', async () => {
  // The worker is done by the time its message is acknowledged, so this does not depend on the machine's speed.
  const send = async (body: string) => void (await rig.deliver([{ messageId: 'only', body }]));
  const rig = createRig(app, { queue: async () => ({ send, hold: async () => undefined }) as any });
  const client = await rig.connect(old);
  expect(envelopeOf(await client.send(...ordinary('job'))).data).toEqual({ done: true });
});

test('no progress is sent once a task has ended', async () => {
  const rig = createRig(app);
  const client = await rig.connect(old);
  const { eventId } = await client.ask('result', await client.start('job', {}, { _meta: { progressToken: 'p' } }));
  await rig.drain();
  const ending = await client.poll(eventId!);
  expect(envelopeOf(ending).data).toEqual({ done: true });
  expect(sent(ending, 'notifications/progress')).toEqual([]);
});

test('a task whose problem has no detail is listed as failed', async () => {
  const rig = createRig(app);
  const client = await rig.connect(old);
  await client.start('noDetail');
  await rig.drain();
  expect((await client.send('tasks/list')).result.tasks).toMatchObject([
    { status: 'failed', statusMessage: expect.any(String) },
  ]);
});

test.each(eras)('on %s, a client that accepts only an event stream gets one', async (era) => {
  const { headers, body } = await connect(appOf({ echo: {} }), era).call('t_echo', {}, { accept: 'text/event-stream' });
  expect(headers['content-type']).toBe('text/event-stream');
  expect(JSON.parse(/^event: message\ndata: (.+)\n\n$/.exec(body)![1]!).result.isError).toBe(false);
});

test('a 2026 request that names 2025-11-25 is told to start with initialize', async () => {
  const _meta = { ...modernMeta, 'io.modelcontextprotocol/protocolVersion': old };
  const { status, error } = await connect(appOf({ echo: {} }), old).send('tools/list', { _meta });
  expect([status, error.code]).toEqual([400, -32022]);
  expect(error.message).toContain('2025-11-25 starts with initialize');
});
