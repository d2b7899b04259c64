import { testClient } from 'gatehouse-mcp/testing';
import { z } from 'zod';
import { callApi, defineConnection, type Connection } from '../../../src/index.js';
import { eventsApp, ticked } from '../../features/events/app.js';
import { operation } from '../../support/apps.js';
import { startMock } from '../../features/connections/mock.js';
import { aws, latch } from '../../support/rig.js';
import { play, thenAsk } from './play.js';

const everything = () => ({
  cents: 1000n,
  blocked: new Set(['ann', 'bob']),
  byDay: new Map<unknown, unknown>([
    [new Date(5), { totals: new Set([1n]) }],
    ['none', undefined],
  ]),
  pdf: Buffer.from('%PDF\u00ff', 'latin1'),
  part: new Uint8Array([0, 1, 2, 3]).subarray(1, 3),
  scores: new Float32Array([0.5]),
  raw: new Uint8Array([7]).buffer,
  odd: [NaN, -Infinity, undefined, null, '5'],
  ...JSON.parse('{"__proto__":{"a":1},"constructor":"x","~types":[1]}'),
});

class Invoice {
  id = 7;
  link = new URL('https://example.com/7');
  get total() {
    return 5;
  }
  pay() {}
}

/** What `read` gave in each round. */
async function seenIn(kind: Parameters<typeof play>[0], read: (context: any) => unknown, options?: object) {
  const seen: any[] = [];
  const { error, ...rest } = await play(
    kind,
    thenAsk(async (context) => void seen.push(await read(context))),
    options,
  );
  expect([error, seen.length]).toEqual([null, kind === 'plain call' ? 1 : 2]);
  return Object.assign(seen, rest);
}

describe.each(['plain call', 'call', 'task'] as const)('in each round of a %s', (kind) => {
  test('a step gives bigints, maps, sets and bytes as they were', async () => {
    for (const value of await seenIn(kind, ({ step }) => step('load', everything))) {
      expect(value).toEqual(everything());
      expect([value.cents + 5n, Buffer.isBuffer(value.pdf), Object.keys(value)]).toEqual([
        1005n,
        true,
        Object.keys(everything()),
      ]);
    }
  });

  test('a step gives an instance of a class as plain data, whose getters throw', async () => {
    for (const value of await seenIn(kind, ({ step }) => step('load', () => new Invoice()))) {
      expect(value).toStrictEqual({ id: 7, link: 'https://example.com/7' });
      expect(() => value.total).toThrow('"total" is a getter');
    }
  });

  test('an error has its plain members and its cause, and none of what it only points to', async () => {
    const response: any = { status: 404, at: new Date(5), socket: new Invoice() };
    response.self = response;
    const cause = Object.assign(new Error('Reset.'), { code: 'ECONNRESET' });
    const thrown = Object.assign(new TypeError('No.', { cause }), { status: 404, response, page: 'x'.repeat(9000) });
    const read = ({ step }: any) => step('call', () => Promise.reject(thrown)).catch((error: unknown) => error);
    for (const error of await seenIn(kind, read)) {
      expect({ ...error }).toStrictEqual({ status: 404, response: { status: 404, at: new Date(5) } });
      expect([error instanceof TypeError, error.message, error.cause.message, error.cause.code]).toEqual([
        true,
        'No.',
        'Reset.',
        'ECONNRESET',
      ]);
    }
  });

  test("an HTTP client's error keeps its status beside a large body, and none of the request's credentials", async () => {
    const config = {
      method: 'post',
      url: '/pay?key=hidden',
      headers: { Authorization: 'Bearer hidden' },
      auth: { password: 'hidden' },
      data: 'card=hidden',
    };
    const headers = { 'retry-after': '5', 'set-cookie': ['id=hidden'], 'X-Amz-Security-Token': 'hidden' };
    const response = { status: 502, headers, config, data: '<html>'.repeat(2000) };
    const thrown = Object.assign(new Error('Down.', { cause: { page: response.data } }), { config, response });
    const read = ({ step }: any) => step('call', () => Promise.reject(thrown)).catch((error: unknown) => error);
    for (const error of await seenIn(kind, read)) {
      expect({ ...error, cause: error.cause }).toStrictEqual({
        config: { method: 'post' },
        response: { status: 502, headers: { 'retry-after': '5' }, config: { method: 'post' } },
        cause: {},
      });
    }
    expect(aws.table.requests.filter(({ body }) => body.includes('hidden'))).toEqual([]);
  });

  test('the key of an operation that is not idempotent, and runId, are the same', async () => {
    const headers = { 'idempotency-key': 'order-7' };
    const seen = await seenIn(kind, ({ idempotencyKey, runId }) => ({ idempotencyKey, runId }), { headers });
    const runId = seen.taskId ?? seen[0].runId;
    expect(runId).toMatch(/^[0-9a-f]{32,}$/);
    for (const one of seen) expect(one).toEqual({ idempotencyKey: 'order-7', runId });
  });
});

test('storage gives back what it was given, as that was when it was called', async () => {
  const seen: unknown[] = [];
  async function run({ storage }: any) {
    const things = storage.collection('things');
    const value = everything();
    const putting = things.put('all', value);
    value.blocked.clear();
    await things.put('lookalike', { '~types': [[[], 'bigint']], value: '1' });
    seen.push(
      (await putting).value,
      (await things.get('all')).value,
      ...(await things.list()).map((one: any) => one.value),
    );
  }
  await play('plain call', run, { module: { storage: true } });
  expect(seen).toEqual([everything(), everything(), everything(), { '~types': [[[], 'bigint']], value: '1' }]);
});

test.each([undefined, 'required'] as const)('emit reads its payload when it is called (task: %s)', async (task) => {
  function run(_input: unknown, { emit }: any) {
    const [payload, emitted] = [{ n: 1 }, [] as unknown[]];
    for (; payload.n < 4; payload.n++) emitted.push(emit(ticked, payload));
    return Promise.all(emitted);
  }
  const client: any = testClient(eventsApp({}, { count: operation({ task, run }) }));
  await client.as({}).call('t.count', {});
  expect(client.events.map(({ payload }: any) => payload.n)).toEqual([1, 2, 3]);
  await client.close();
});

test('a zod output judges a date by its JSON', async () => {
  const definition = { output: z.object({ at: z.iso.datetime() }) };
  const { data } = await play('plain call', () => ({ at: new Date(0), secret: 1 }), { definition });
  expect(data).toEqual({ at: '1970-01-01T00:00:00.000Z' });
});

describe('a request through a connection, before two sleeps,', () => {
  async function sent(send: (api: any, context: any) => Promise<unknown>) {
    const server = await startMock((): Response => Response.json({ id: server.seen.length }, { status: 201 }));
    const api: Connection = defineConnection({ name: 'pay', baseUrl: server.url, auth: { kind: 'none' } });
    async function run(context: any) {
      const answer = await send(context.connections.api, context);
      await context.sleep(60);
      await context.sleep(60);
      return answer;
    }
    const { data } = await play('task', run, { definition: { connections: { api } } }).finally(() => server.close());
    return [data, server.seen.length];
  }
  const read = async (response: Response) => [response.status, await response.json()];

  test.each(['POST', 'put', 'PATCH', 'DELETE'])('is sent once as %s, and gives its first answer', async (method) => {
    expect(await sent((api) => api.fetch('/charges', { method, body: '{}' }).then(read))).toEqual([
      [201, { id: 1 }],
      1,
    ]);
  });

  test('is sent once from inside a step', async () => {
    const send = (api: any, { step }: any) =>
      step('pay', () => api.fetch('/a', { method: 'POST', body: '{}' }).then(read));
    expect(await sent(send)).toEqual([[201, { id: 1 }], 1]);
  });

  test('is sent once by callApi, even to read', async () => {
    const send = (api: any) => callApi(api, {}, { method: 'GET', path: '/charges' } as any);
    expect(await sent(send)).toEqual([{ status: 201, body: { id: 1 } }, 1]);
  });

  test('is sent in each round by a GET, which is no step', async () => {
    expect(await sent((api) => api.fetch('/charges').then(read))).toEqual([[201, { id: 3 }], 3]);
  });
});

test("a call's end stops a step that it left retrying, so that a repeat under its key charges once", async () => {
  let [tries, signal] = [0, new AbortController().signal];
  let charging!: Promise<unknown>;
  function run(context: any) {
    ({ signal } = context);
    charging = context.step('charge', () => (++tries === 1 ? Promise.reject(new Error('Down.')) : 'paid'), {
      attempts: 3,
    });
    return Promise.all([charging, context.step('reserve', () => Promise.reject(new Error('No.')))]);
  }
  const { error } = await play('plain call', run, {
    definition: { idempotent: true },
    headers: { 'idempotency-key': 'k' },
  });
  await expect(charging).rejects.toThrow('Down.');
  expect([error.code, signal.aborted, tries]).toEqual(['INTERNAL_ERROR', true, 1]);
});

test.each(['plain call', 'call'] as const)('the deadline of a %s names the steps that were done', async (kind) => {
  const run = ({ step }: any) => step('debit', () => 1).then(() => step('credit', latch));
  const { error } = await play(kind, run, { app: { limits: { requestSeconds: 0.5 } } });
  expect(error.detail).toContain('Steps done: "debit". A step that was under way may have taken effect.');
});
