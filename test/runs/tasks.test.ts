import { problems } from 'gatehouse-mcp';
import { until } from '../support/scratch.js';
import { accept } from '../support/questions.js';
import { appOf } from '../support/apps.js';
import { aws, createRig, skip, taskIdOf, untilHeld } from '../support/rig.js';
import { envelopeOf, eras } from '../support/mcp.js';

const ran: string[] = [];
let signal: AbortSignal | undefined;
const input = { type: 'object', properties: { text: { type: 'string' } }, additionalProperties: false };
const asks = { sure: { form: { type: 'object', properties: { sure: { type: 'boolean' } }, required: ['sure'] } } };
const task = { mode: 'required', retentionSeconds: 600, pollIntervalMs: 250 } as const;
const echo = (given: any, { step }: any) => step('echo', () => (ran.push('echo'), given));

const app = appOf(
  {
    echo: { task, input, run: echo },
    optional: { task: 'optional', input, run: echo },
    asking: { asks, run: (_input, context: any) => context.ask.form('sure', { message: '?' }) },
    once: { task, input, idempotent: true, run: echo },
    guarded: { task, access: { roles: ['admin'] }, run: (_input, { caller }) => [caller.subject, caller.roles] },
    refuse: { task, run: () => problems.conflict('As asked.') },
    crash: { task, run: () => Promise.reject(new Error('A private detail.')) },
    huge: { task, run: () => 'x'.repeat(7_000_000) },
    wait: {
      task,
      async run(_input, context) {
        context.progress(1, 4);
        await context.step(
          'wait',
          () => new Promise((end) => (signal = context.signal).addEventListener('abort', end)),
        );
        await context.step('after', () => ran.push('after'));
      },
    },
    inside: {
      task,
      asks,
      run: async (given, context: any) => [
        await echo(given, context),
        await context.ask.form('sure', { message: '?' }),
      ],
    },
    before: {
      task,
      asks,
      prepare: async (given, context: any) => (await echo(given, context), context.ask.form('sure', { message: '?' })),
      run: (_input, _context, prepared) => (ran.push('run'), prepared),
    },
  },
  { limits: { leaseSeconds: 3, pageSize: 2 } },
);

beforeEach(() => void ([ran.length, signal] = [0, undefined]));

describe.each(eras)('on %s', (era) => {
  const modern = era === '2026-07-28';
  const yes = accept({ sure: true });
  async function begin(claims?: object) {
    const rig = createRig(app);
    return { ...rig, client: await rig.connect(era, claims) };
  }

  test('a task is stored and queued when it is acknowledged, and runs only in the worker', async () => {
    const { client, drain } = await begin();
    const id = await client.start('echo', { text: 'hello' });
    const durations = modern ? { ttlMs: 600_000, pollIntervalMs: 250 } : { ttl: 600_000, pollInterval: 250 };
    expect(await client.get(id)).toMatchObject({ taskId: id, status: 'working', ...durations });
    expect([aws.queued.length, ran]).toEqual([1, []]);
    await drain();
    expect((await client.get(id)).status).toBe('completed');
    expect((await client.ending(id)).data).toEqual({ text: 'hello' });
  });

  test("a problem and an exception each show by the revision's rule", async () => {
    const { client, drain } = await begin();
    const [refused, crashed] = [await client.start('refuse'), await client.start('crash')];
    await drain();
    expect(await client.get(refused)).toMatchObject(
      modern ? { status: 'completed', result: { isError: true } } : { status: 'failed' },
    );
    expect((await client.ending(refused)).error.code).toBe('CONFLICT');
    const failure = await client.get(crashed);
    expect(failure).toMatchObject({ status: 'failed', ...(modern && { error: { code: -32603 } }) });
    expect(JSON.stringify(failure)).not.toContain('private');
  });

  /** A 2025 client that asked for a task can read only a task or an error. */
  const refusalCode = (reply: any) => (era === '2025-11-25' ? reply.error.data : envelopeOf(reply).error).code;

  test('invalid input and a denied caller are refused before any task exists', async () => {
    const { client } = await begin();
    expect(refusalCode(await client.call('echo', { other: [] }))).toBe('VALIDATION_FAILED');
    expect(refusalCode(await client.call('guarded'))).toBe('FORBIDDEN');
    expect([aws.table.requests, aws.queued]).toEqual([[], []]);
  });

  test('a task acts for its caller, and is hidden once they lose the role', async () => {
    const sub = `admin-${era}`;
    const { client, drain, connect } = await begin({ sub, roles: ['admin'] });
    const id = await client.start('guarded');
    await drain();
    expect((await client.ending(id)).data).toEqual([sub, ['admin']]);
    expect((await (await connect(era, { sub })).ask('get', id)).error.code).toBe(-32602);
  });

  test('neither the table, the queue nor the log gets the token', async () => {
    const claims = { iss: 'https://issuer.test', sub: `bearer-${era}`, exp: 4_000_000_000, scope: 'mcp:tools' };
    const parts = [{ alg: 'RS256' }, claims, 'a signature'].map((part) =>
      Buffer.from(JSON.stringify(part)).toString('base64url'),
    );
    const { client, drain, logs } = await begin(claims);
    const id = await client.start('echo', {}, {}, { authorization: `Bearer ${parts.join('.')}` });
    await drain();
    expect((await client.get(id)).status).toBe('completed');
    const written = JSON.stringify([aws.table.requests, aws.sqs.requests, logs]);
    for (const part of parts) expect(written).not.toContain(part);
  });

  test("another's task id, an unknown one and an expired one look alike", async () => {
    const sub = `owner-${era}`;
    const { client, connect, drain } = await begin({ sub });
    const id = await client.start('echo');
    const answers = (who: typeof client, taskId: string) =>
      Promise.all(
        ['get', 'cancel', modern ? 'update' : 'result'].map(async (one) => (await who.ask(one, taskId)).body),
      );
    const unknown = await answers(client, 'a'.repeat(44));
    expect(unknown.map((body) => JSON.parse(body).error.code)).toEqual([-32602, -32602, -32602]);
    expect(await answers(client, 'nonsense')).toEqual(unknown);
    for (const claims of [{}, { sub, client_id: 'b' }, { sub, iss: 'https://other.test' }])
      expect(await answers(await connect(era, claims), id)).toEqual(unknown);
    expect((await client.get(id)).status).toBe('working');
    skip(601);
    expect(await answers(client, id)).toEqual(unknown);
    expect([await drain(), ran]).toEqual([1, []]);
  });

  test('an input, a step and a result of several items arrive whole', async () => {
    const { client, drain } = await begin();
    const text = '"😀é\\'.repeat(100_000);
    const id = await client.start('echo', { text });
    await drain();
    expect((await client.ending(id)).data.text === text).toBe(true);
  });

  test('a result that no response can hold is that problem', async () => {
    const { client, drain } = await begin();
    const id = await client.start('huge');
    await drain();
    expect((await client.ending(id)).error.code).toBe('RESULT_TOO_LARGE');
  });

  test('progress shows, and cancelling aborts the signal and starts no further step', async () => {
    const { client, drain } = await begin();
    const id = await client.start('wait');
    const draining = drain();
    await until(async () => (await client.get(id)).statusMessage === '1 of 4');
    expect(signal!.aborted).toBe(false);
    await client.ask('cancel', id);
    await draining;
    expect([signal!.reason.slug, (await client.get(id)).status, ran]).toEqual(['cancelled', 'cancelled', []]);
  });

  test('a task that is cancelled in the queue never runs, and one that has ended stays as it is', async () => {
    const { client, drain } = await begin();
    const [early, late] = [await client.start('echo'), await client.start('echo')];
    await client.ask('cancel', early);
    await drain();
    const ended = await client.get(late);
    expect((await client.ask('cancel', late)).error?.code).toBe(modern ? undefined : -32602);
    expect([(await client.get(early)).status, await client.get(late), ran]).toEqual(['cancelled', ended, ['echo']]);
  });

  test('a repeat with the same idempotency key gets the same task', async () => {
    const { client, drain } = await begin();
    const send = (key: string, text = 'a') => client.call('once', { text }, {}, { 'idempotency-key': key });
    const id = taskIdOf(await send('k'));
    expect(taskIdOf(await send('k'))).toBe(id);
    await drain();
    expect(taskIdOf(await send('k'))).toBe(id);
    await drain();
    expect([id, ran]).toEqual([expect.any(String), ['echo']]);
    expect(refusalCode(await send('k', 'b'))).toBe('BUSINESS_RULE');
    expect(taskIdOf(await send('other'))).not.toBe(id);
  });

  test('a question inside a task frees the worker, and its answer brings one back', async () => {
    const { client, drain } = await begin();
    const id = await client.start('inside');
    await drain();
    const waiting = await client.get(id);
    expect(waiting.status).toBe('input_required');
    const stream = modern ? undefined : await client.ask('result', id);
    const question = stream ? stream.messages[0] : waiting.inputRequests.sure;
    expect(question).toMatchObject({ method: 'elicitation/create', params: { message: '?' } });
    if (stream) expect(question.params._meta).toEqual({ 'io.modelcontextprotocol/related-task': { taskId: id } });
    for (const answer of [yes, accept({ sure: false })])
      await (stream
        ? client.respond(question.id, { result: answer })
        : client.ask('update', id, { inputResponses: { sure: answer } }));
    expect((await client.get(id)).status).toBe('working');
    await drain();
    const { data } = stream ? envelopeOf(await client.poll(stream.eventId!)) : await client.ending(id);
    expect([data, ran]).toEqual([[{}, yes], ['echo']]);
  });

  test('prepare asks before the task exists, and the worker gets what it gave', async () => {
    const { client, drain } = await begin();
    const first = await client.call('before');
    expect([taskIdOf(first), aws.queued]).toEqual([undefined, []]);
    if (!modern) await client.respond(first.messages[0].id, { result: yes });
    const goOn = () =>
      modern
        ? client.start('before', {}, { requestState: first.result.requestState, inputResponses: { sure: yes } })
        : client.poll(first.eventId!).then(taskIdOf);
    const id = (await goOn())!;
    // As if the first reply, and its message, had been lost with their process.
    expect(aws.queued.splice(0)).toHaveLength(1);
    expect([await goOn(), ran]).toEqual([id, ['echo']]);
    await drain();
    expect([(await client.ending(id)).data, ran]).toEqual([yes, ['echo', 'run']]);
  });
});

test("tasks/list pages through the caller's own tasks, oldest first", async () => {
  const { connect } = createRig(app);
  const client = await connect('2025-11-25');
  await (await connect('2025-11-25')).start('echo');
  const ids = [];
  for (let count = 0; count < 3; count++, skip(1)) ids.push(await client.start('echo'));
  const first = (await client.send('tasks/list')).result;
  const second = (await client.send('tasks/list', { cursor: first.nextCursor })).result;
  expect([...first.tasks, ...second.tasks].map(({ taskId }) => taskId)).toEqual(ids);
  expect([first.tasks.length, second.nextCursor]).toEqual([2, undefined]);
  expect((await client.send('tasks/list', { cursor: 'nonsense' })).error.code).toBe(-32602);
});

test.each(['optional', 'asking'])('notifications/cancelled ends the run behind an ordinary %s call', async (key) => {
  const { connect, drain } = createRig(app);
  const sub = `canceller-${key}`;
  const [client, sameOwner] = [await connect('2025-11-25', { sub }), await connect('2025-11-25', { sub })];
  const cancel = async (who: typeof client, params?: unknown) =>
    expect((await who.respond(undefined, { method: 'notifications/cancelled', params })).status).toBe(202);
  const { eventId } = await client.call(key, {}, { task: undefined });
  const task = await sameOwner.start('wait');
  await cancel(sameOwner, { requestId: 1 });
  for (const params of [undefined, {}, { requestId: {} }, { requestId: '1' }, { requestId: 2 }])
    await cancel(client, params);
  aws.table.next({ status: 400, body: {} });
  await cancel(client, { requestId: 1 });
  expect([(await client.poll(eventId!)).result, (await client.get(task)).status]).toEqual([undefined, 'working']);
  await cancel(client, { requestId: 1 });
  await client.ask('cancel', task);
  await drain();
  expect([envelopeOf(await client.poll(eventId!)).error.code, ran]).toEqual(['CANCELLED', []]);
});

test.each([
  ['2026-07-28', 400, -32021],
  ['2025-06-18', 200, undefined],
] as const)(
  'a %s client without tasks gets the result of an optional one from the worker, and is refused a required one',
  async (era, status, code) => {
    const rig = createRig(app);
    const client = await rig.connect(era as never, {}, {});
    const calling = client.call('optional', { text: 'now' });
    await untilHeld();
    expect(ran).toEqual([]);
    await rig.drain();
    expect(envelopeOf(await calling).data).toEqual({ text: 'now' });
    const refusal = await client.call('echo');
    expect(refusal.status).toBe(status);
    if (code) expect(refusal.error.code).toBe(code);
    else expect(refusal.error?.message ?? envelopeOf(refusal).error.detail).toMatch(/task/);
    expect(ran).toEqual(['echo']);
  },
);
