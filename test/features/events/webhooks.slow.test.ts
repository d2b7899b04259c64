import { Webhook } from 'standardwebhooks';
import type { AuditRecord } from '../../../src/index.js';
import { aws, latch, skip } from '../../support/rig.js';
import { appOf } from '../../support/apps.js';
import { eventsApp, secretOf } from './app.js';
import { eventsRig, numbersIn } from './rig.js';

async function subscribed(rig = eventsRig(), params = {}) {
  const client = await rig.join({ sub: `subscriber-${rig.org}` });
  const { result } = await client.subscribe(params);
  return { rig, client, result };
}

const isSignedBy = (letter: string, { body, headers }: { body: string; headers: any }) => {
  try {
    return Boolean(new Webhook(secretOf(letter)).verify(body, headers));
  } catch {
    return false;
  }
};

test('a callback is verified once, then gets matching events in order, signed as Standard Webhooks', async () => {
  const { rig, client, result } = await subscribed(eventsRig(), { arguments: { every: 2 } });
  await client.tick(1, 2, 3, 4);
  await rig.drain();
  expect((await client.subscribe({ arguments: { every: 2 } })).result.id).toBe(result.id);
  expect((await client.subscribe({ arguments: { every: 9 } })).result.id).not.toBe(result.id);
  expect(rig.net.posts.map(({ json }) => json.type ?? json.data.n)).toEqual(['verification', 2, 4]);
  for (const post of rig.net.posts) {
    expect([isSignedBy('a', post), isSignedBy('b', post)]).toEqual([true, false]);
    expect(post.headers).toMatchObject({ 'x-mcp-subscription-id': result.id, 'content-type': 'application/json' });
  }
  expect(numbersIn(await client.events({ cursor: rig.net.posts[1]!.json.cursor }))).toEqual([3, 4]);
  const written = JSON.stringify([aws.table.requests, aws.sqs.requests, rig.logs]);
  expect(written).not.toContain(secretOf('a').slice(6, 40));
  expect(rig.metrics.filter((one) => 'mcp.events.deliveries.count' in one)).toHaveLength(2);
});

test('a secret that is replaced signs too, for a quarter of an hour', async () => {
  const { rig, client } = await subscribed();
  await client.subscribe({ secret: secretOf('b') });
  const signers = async (n: number) => {
    await client.tick(n);
    await rig.drain();
    return ['a', 'b'].filter((letter) => isSignedBy(letter, rig.net.posts.at(-1)!));
  };
  expect(await signers(1)).toEqual(['a', 'b']);
  skip(901);
  expect(await signers(2)).toEqual(['b']);
});

test('a failed event is tried five times with growing pauses and one id, then reported as a gap', async () => {
  const { rig, client } = await subscribed();
  const times: number[] = [];
  rig.net.status = ({ data }) => (data?.n === 1 ? (times.push(Date.now()), 500) : 200);
  await client.tick(1, 2);
  await rig.drain();
  expect(rig.sent()).toEqual([1, 1, 1, 1, 1, 'gap', 2]);
  [5, 20, 80, 320].forEach((pause, i) => expect(times[i + 1]! - times[i]!).toBeGreaterThanOrEqual(pause * 1000));
  const ids = rig.net.posts.slice(1).map(({ headers }) => headers['webhook-id']);
  expect(new Set(ids).size).toBe(3);
  expect(rig.metrics.filter((one) => 'mcp.events.gaps.count' in one)).toHaveLength(1);
  expect((await client.subscribe()).result).toMatchObject({ truncated: false, deliveryStatus: { lastError: null } });
});

test('a receiver that is down is suspended, and its refresh hears of the gap and gets what waited', async () => {
  const { rig, client } = await subscribed();
  rig.net.status = () => 503;
  await client.tick(1, 2);
  await rig.drain();
  await client.tick(3);
  await rig.drain();
  expect(rig.sent()).toEqual([...Array(5).fill(1), ...Array(5).fill('gap')]);
  rig.net.status = () => 200;
  const refreshed = await client.subscribe();
  expect(refreshed.result).toMatchObject({ truncated: true, deliveryStatus: { active: false, lastError: 'http_5xx' } });
  expect(refreshed.body).not.toContain('what the receiver said');
  await rig.drain();
  expect(rig.sent().slice(10)).toEqual(['gap', 2, 3]);
});

test('410 and 413 end one delivery only, and a receiver that refuses gaps is told by its refreshes until it knows', async () => {
  const { rig, client } = await subscribed();
  rig.net.status = ({ type, data }) => (type ? 400 : ({ 1: 410, 2: 413 }[data.n as number] ?? 200));
  await client.tick(1, 2, 3);
  await rig.drain();
  expect(rig.sent()).toEqual([1, 2, 'gap', 3]);
  const { cursor } = rig.net.posts.at(-1)!.json;
  expect((await client.events({ cursor })).result.truncated).toBe(true);
  // The first answer may have been lost.
  await client.subscribe({ cursor });
  const { result } = await client.subscribe({ cursor });
  expect(result.truncated).toBe(true);
  expect((await client.subscribe({ cursor: result.cursor })).result.truncated).toBe(false);
});

test.each<[number, unknown[]]>([
  [400, [1, 'gap', 2]],
  [422, [1, 'gap', 2]],
  ...[401, 403, 404, 408, 429].map((status): [number, unknown[]] => [status, [1, 1, 2]]),
])('after one answer of %d, the receiver has been sent %j', async (status, sent) => {
  const { rig, client } = await subscribed();
  await rig.drain();
  const statuses = [status];
  rig.net.status = () => statuses.shift() ?? 200;
  await client.tick(1, 2);
  await rig.drain();
  expect(rig.sent()).toEqual(sent);
  const pauses = aws.sqs.requests.flatMap(({ input }) => input.DelaySeconds ?? []).slice(1);
  expect(pauses.length > 0).toBe(!sent.includes('gap'));
});

test.each([401, 403, 404])(
  'a receiver that answers everything with %d loses one event, and not each',
  async (status) => {
    const { rig, client } = await subscribed();
    rig.net.status = () => status;
    await client.tick(1, 2, 3);
    await rig.drain();
    rig.net.status = () => 200;
    await client.subscribe();
    await rig.drain();
    expect(rig.sent().slice(10)).toEqual(['gap', 2, 3]);
  },
);

describe('a refresh that comes while a worker', () => {
  /** A subscription with an event waiting, whose stored claims the policy has begun to refuse. */
  async function refused() {
    let allowed = 'old';
    const policy = (caller: any) => () => caller.claims.team === allowed;
    const rig = eventsRig(eventsApp({ tenant: 'org', limits: { subscriptions: 1 }, policy }));
    const joinAs = (team: string) => rig.join({ sub: `subscriber-${rig.org}`, team });
    const before = await joinAs('old');
    await before.subscribe();
    await before.tick(1);
    allowed = 'new';
    return { rig, client: await joinAs('new') };
  }

  /** Refreshes just before the table sees the worker's nth request of this kind. */
  function refreshBefore(client: { subscribe(): Promise<unknown> }, pattern: RegExp, nth = 1) {
    aws.table.fault = async ({ action, body }) => {
      if (pattern.test(`${action} ${body}`) && --nth === 0) await client.subscribe();
      return undefined;
    };
  }

  test.each([
    ['asks the gate', /^GetItem .*webhooks#/, 2],
    ['deletes the subscription', /^DeleteItem/, 1],
  ])('%s with the old claims is kept', async (_doing, pattern, nth) => {
    const { rig, client } = await refused();
    refreshBefore(client, pattern, nth);
    await rig.drain();
    expect(rig.sent()).toEqual([1]);
  });

  test('takes an ended subscription off the list still counts towards the limit', async () => {
    const { rig, client } = await refused();
    refreshBefore(client, /^GetItem .*subscriber#/);
    await rig.drain();
    expect((await client.subscribe({ arguments: { every: 2 } })).error.code).toBe(-32025);
  });

  test('makes its last attempt at a receiver that was down resumes delivery', async () => {
    const { rig, client } = await subscribed();
    rig.net.status = async () => {
      if (rig.sent().length === 10) await client.subscribe();
      return rig.sent().length > 10 ? 200 : 503;
    };
    await client.tick(1, 2);
    await rig.drain();
    expect(rig.sent().slice(10)).toEqual(['gap', 2]);
  });
});

test("an hour's outage of the table makes no dead letter of a webhook", async () => {
  const { rig, client } = await subscribed(eventsRig(), { ttlMs: 86_400_000 });
  await rig.drain();
  await client.tick(1);
  const [message] = aws.queued.splice(0);
  aws.table.fault = () => ({ status: 400, body: { __type: 'AccessDeniedException' } });
  let receives = 0;
  const deliver = () => rig.deliver([{ ...message!, attributes: { ApproximateReceiveCount: `${++receives}` } } as any]);
  for (const end = Date.now() + 3_600_000; Date.now() < end; skip(aws.sqs.requests.at(-1)!.input.VisibilityTimeout))
    expect(await deliver()).toHaveLength(1);
  aws.table.next();
  await deliver();
  await rig.drain();
  expect(rig.sent()).toEqual([1]);
  expect(receives).toBeLessThanOrEqual(20);
});

test('a receiver that hangs holds up no other', async () => {
  const { rig, client } = await subscribed();
  await client.subscribe({ url: 'https://hooks.test/slow' });
  await rig.drain();
  const [reached, release, other] = [latch(), latch(), latch()];
  rig.net.status = async (_json, url) => {
    if (url.pathname !== '/slow') other.open();
    else await (reached.open(), release);
    return 200;
  };
  await client.tick(1);
  await rig.deliver(aws.queued.splice(0));
  const workers = aws.queued.splice(0).map((message) => rig.deliver([message]));
  await Promise.all([reached, other, Promise.race(workers)]);
  release.open();
  expect(await Promise.all(workers)).toEqual([[], []]);
});

test.each([
  [undefined, 3600],
  [1, 60],
  [600_000, 600],
  [1e12, 86_400],
  [null, 86_400],
])(
  'ttlMs %j is granted %d seconds, after which nothing is sent until the cursor replays it',
  async (ttlMs, seconds) => {
    const before = Date.now();
    const { rig, client, result } = await subscribed(eventsRig(), { ttlMs });
    const granted = Date.parse(result.refreshBefore) - seconds * 1000;
    expect([granted >= before, granted <= Date.now()]).toEqual([true, true]);
    skip(seconds + 1);
    await client.tick(1);
    await rig.drain();
    expect(rig.sent()).toEqual([]);
    expect((await client.subscribe({ cursor: result.cursor })).result.truncated).toBe(false);
    await rig.drain();
    expect(rig.sent()).toEqual([1]);
  },
);

test('a replay skips what is older than maxAgeMs, and says so', async () => {
  const rig = eventsRig();
  const client = await rig.join();
  const { cursor } = (await client.events()).result;
  await client.tick(1);
  skip(7200);
  await client.tick(2);
  expect((await client.subscribe({ cursor, maxAgeMs: 3_600_000 })).result.truncated).toBe(true);
  await rig.drain();
  expect(rig.sent()).toEqual(['gap', 2]);
});

test('an unsubscribe that failed halfway frees its place when it is sent again', async () => {
  const { client } = await subscribed(eventsRig(eventsApp({ tenant: 'org', limits: { subscriptions: 1 } })));
  aws.table.fault = ({ action }) => (action === 'PutItem' ? { status: 400, body: {} } : undefined);
  expect((await client.unsubscribe()).error.code).toBe(-32603);
  aws.table.next();
  expect((await client.unsubscribe()).error).toBeUndefined();
  expect((await client.subscribe({ arguments: { every: 2 } })).error).toBeUndefined();
});

test('only its owner ends a subscription, and each has a limited number', async () => {
  const { rig, client } = await subscribed(eventsRig(eventsApp({ tenant: 'org', limits: { subscriptions: 3 } })));
  const raced = await Promise.all([2, 3, 4, 5].map((every) => client.subscribe({ arguments: { every } })));
  const refusal = { code: -32025, data: { limit: 'subscriptions', max: 3 } };
  expect(raced.flatMap(({ error }) => error ?? [])).toMatchObject([refusal, refusal]);
  expect((await (await rig.join()).unsubscribe()).error).toMatchObject({
    code: -32023,
    data: { kind: 'subscription' },
  });
  expect((await client.unsubscribe()).result.resultType).toBe('complete');
  expect((await client.subscribe({ arguments: { every: 6 } })).error).toBeUndefined();
  await client.tick(1);
  await rig.drain();
  expect(rig.sent()).toEqual([]);
});

test('a switch makes deliveries wait, a policy ends the subscription, and the trail records each', async () => {
  const trail: AuditRecord[] = [];
  let allows = true;
  const app = eventsApp({
    tenant: 'org',
    operators: { roles: ['operator'] },
    policy: () => (target) => allows || target.name !== 'event:t.ticked',
    audit: { sink: async (records) => void trail.push(...records) },
  });
  const { rig, client } = await subscribed(eventsRig(app));
  const operator = await rig.join({ roles: ['operator'], scope: 'mcp:tools switches:manage' });
  const flip = (method: string) => operator.request({ method, url: '/_switches/operation/event:t.ticked' });
  expect((await flip('PUT')).status).toBe(200);
  await client.tick(1);
  await expect(rig.drain(900, 6)).rejects.toThrow('never empties');
  expect([rig.sent(), (await client.events()).error.code]).toEqual([[], -32603]);
  await flip('DELETE');
  await rig.drain();
  allows = false;
  await client.tick(2);
  await rig.drain();
  expect(rig.sent()).toEqual([1, 'terminated']);
  expect(rig.net.posts.at(-1)!.json.error.code).toBe(-32024);
  const about = trail.filter(({ resources }) => resources?.[0]?.type === 'subscription');
  expect(
    about.map(({ unmapped, status_code, metadata }) => [unmapped.method, status_code, metadata.tenant_uid]),
  ).toEqual([
    ['events/subscribe', 'started', rig.org],
    ['events/subscribe', 'done', rig.org],
    ['webhook', 'done', rig.org],
    ['webhook', 'denied', rig.org],
  ]);
});

test('a deploy that removes the event ends its subscriptions', async () => {
  const { rig, client } = await subscribed();
  await client.tick(1);
  await rig.serve(appOf({ job: { task: 'optional' } })).drain();
  expect(rig.net.posts.at(-1)!.json).toMatchObject({ type: 'terminated', error: { code: -32023 } });
});

test.each([
  [{ secret: 'whsec_c2hvcnQ=' }, -32602, 'delivery.secret'],
  [{ secret: secretOf('a').slice(6) }, -32602, 'delivery.secret'],
  [{ secret: `${secretOf('a')}!` }, -32602, 'delivery.secret'],
  [{ url: 'http://hooks.test/a' }, -32602, 'https://'],
  [{ url: 'https://me:pw@hooks.test/a' }, -32602, 'password'],
  [{ url: 'hooks' }, -32602, 'must be a URL'],
  [{ url: 5 }, -32602, 'delivery.url'],
  [{ ttlMs: -1 }, -32602, 'ttlMs'],
  [{ arguments: { pad: 'x'.repeat(5000) } }, -32602, '4096 bytes'],
  [{ delivery: undefined }, -32602, 'params.delivery'],
  [{ delivery: { mode: 'push' } }, -32026, 'only by webhook and poll'],
])('a bad subscription is refused with its cause, and nothing is sent (%#)', async (params, code, cause) => {
  const rig = eventsRig();
  const { error } = await (await rig.join()).subscribe(params);
  expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
  expect(rig.net.posts).toEqual([]);
});

test.each([
  [200, 'challenge_failed'],
  [302, 'http_4xx'],
  [404, 'http_4xx'],
  [500, 'http_5xx'],
])('a callback that answers its challenge with a bare %d gets no events', async (status, reason) => {
  const rig = eventsRig();
  rig.net.challenge = () => ({ status, body: 'what the receiver said' });
  const client = await rig.join();
  const reply = await client.subscribe();
  expect(reply.error).toMatchObject({ code: -32027, data: { reason } });
  expect(reply.body).not.toContain('what the receiver said');
  await client.tick(1);
  await rig.drain();
  expect(rig.sent()).toEqual([]);
});

test('a caller cannot flood a host with challenges', async () => {
  const rig = eventsRig();
  rig.net.challenge = () => ({ status: 404, body: '' });
  const client = await rig.join();
  const errors = await Promise.all(
    Array.from({ length: 21 }, async (_none, i) => (await client.subscribe({ url: `https://hooks.test/${i}` })).error),
  );
  expect(errors.filter(({ code }) => code !== -32027)).toMatchObject([
    { code: -32025, data: { limit: 'verification' } },
  ]);
  expect(rig.net.posts).toHaveLength(20);
});
