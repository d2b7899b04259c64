import { manifestOf } from '../../../src/manifest.js';
import { defineApp, defineResource, problems, type Middleware, type Outcome } from '../../../src/index.js';
import { connect, mcpClient } from '../../support/mcp.js';
import { appOf } from '../../support/apps.js';
import { aws, skip } from '../../support/rig.js';
import { eventsApp } from './app.js';
import { eventsRig } from './rig.js';

async function session(rig = eventsRig(), claims = {}) {
  const client = await rig.join(claims, '2025-11-25');
  let lastId = `updates.${Date.now()}..`;
  return {
    ...client,
    watch: (uri: string) => client.send('resources/subscribe', { uri }),
    change: (uri: string) => client.call('change', { uri }, { task: undefined }),
    async updates() {
      const { messages, eventId, body } = await client.poll(lastId);
      expect(eventId).not.toBe(lastId);
      lastId = eventId!;
      return { uris: messages.map(({ params }) => params.uri), retry: Number(/^retry: (\d+)/m.exec(body)![1]) };
    },
  };
}

test('a session hears once of the changes to its own URIs, from subscribing until unsubscribing', async () => {
  const rig = eventsRig();
  const [client, bystander, outsider] = [await session(rig), await session(rig), await session(rig, { org: 'other' })];
  await client.change('test://notes/1');
  for (const uri of ['test://notes/1', 'test://notes/%32?b=1&a=2'])
    expect((await client.watch(uri)).result).toEqual({});
  await outsider.change('test://notes/1');
  expect(await client.updates()).toEqual({ uris: [], retry: 5000 });
  for (const uri of ['test://notes/1', 'test://notes/1', 'test://notes/2?a=2&b=1', 'test://notes/3'])
    await bystander.change(uri);
  expect((await client.updates()).uris).toEqual(['test://notes/1', 'test://notes/%32?b=1&a=2']);
  expect([(await client.updates()).uris, (await bystander.updates()).uris]).toEqual([[], []]);
  await client.send('resources/unsubscribe', { uri: 'test://notes/1' });
  await client.change('test://notes/1');
  expect((await client.updates()).uris).toEqual([]);
  expect(aws.queued).toEqual([]);
});

test('a session without a subscription slows to one poll a minute, of one read', async () => {
  const client = await session();
  skip(600);
  aws.table.requests.length = 0;
  expect(await client.updates()).toEqual({ uris: [], retry: 60_000 });
  expect(aws.table.requests.map(({ action }) => action)).toEqual(['GetItem']);
});

test('after a gap every subscribed URI is named, and polling keeps a subscription alive', async () => {
  const client = await session(eventsRig(eventsApp({ tenant: 'org', limits: { eventSeconds: 60 } })));
  await client.watch('test://notes/1');
  for (let day = 0; day < 3; day++) {
    await client.change('test://notes/9');
    skip(86_500);
    expect((await client.updates()).uris).toEqual(['test://notes/1']);
  }
});

test('a subscription is refused with its cause', async () => {
  const rig = eventsRig(eventsApp({ tenant: 'org', limits: { subscriptions: 1 } }));
  const client = await session(rig);
  for (const uri of ['test://still', 'test://none']) expect((await client.watch(uri)).error.code).toBe(-32002);
  await client.watch('test://notes/1');
  expect((await client.watch('test://notes/1')).result).toEqual({});
  expect((await client.watch('test://notes/2')).error.message).toContain('limits.subscriptions');
  const stranger = mcpClient(client, '2025-11-25');
  expect((await stranger.send('resources/subscribe', { uri: 'test://notes/1' })).error.message).toContain(
    'Mcp-Session-Id',
  );
  expect((await client.change('test://still')).result.isError).toBe(true);
  expect(JSON.stringify(rig.logs)).toContain('subscribe: true');
});

test('only 2025-11-25 is offered subscriptions, and only by an app that has such a resource', async () => {
  const client = await session();
  const offered = async (revision: '2025-06-18' | '2025-11-25' | '2026-07-28') => {
    const { result, headers } = await mcpClient(client, revision).open();
    const stream = await client.request({ method: 'GET', url: '/mcp', headers });
    return [result.capabilities.resources, stream.status];
  };
  expect(await offered('2025-11-25')).toEqual([{ subscribe: true }, 200]);
  expect(await offered('2025-06-18')).toEqual([{}, 405]);
  expect(await offered('2026-07-28')).toEqual([{}, 405]);
  const plain = connect(appOf({ echo: {} }), '2025-11-25');
  expect((await plain.send('resources/subscribe', { uri: 'test://a' })).error.code).toBe(-32601);
});

test('resource subscriptions need a table and no queue', () => {
  const one = defineResource({
    description: 'D.',
    access: 'authenticated',
    uri: 'a://b',
    subscribe: true,
    run: () => '',
  });
  const { needs } = manifestOf(defineApp({ name: 'a', version: '1', modules: [{ name: 't', resources: { one } }] }));
  expect(needs).toMatchObject({ table: true, queue: false, secretKey: false });
});

describe('middleware that is written for reads', () => {
  const cached = (): Middleware => {
    const cache = new Map<string, Outcome>();
    return async ({ name, input }, next) => {
      const key = JSON.stringify([name, input]);
      const outcome = cache.get(key) ?? (await next());
      if (outcome.kind === 'ok' && name.startsWith('resource:')) cache.set(key, outcome);
      return outcome;
    };
  };
  const reworded = (): Middleware => async (call, next) => {
    const outcome = await next();
    if (outcome.kind !== 'ok' || !call.name.startsWith('resource:')) return outcome;
    return { ...outcome, data: (outcome.data as object[]).map((one) => ({ ...one, mimeType: 'text/plain' })) };
  };

  test.each([cached, reworded])('neither loses a subscription nor takes one for a read: %p', async (middleware) => {
    const client = await session(eventsRig(eventsApp({ tenant: 'org', middleware: [middleware()] })));
    const read = async (uri: string) => (await client.send('resources/read', { uri })).result?.contents[0].text;
    const uris = ['test://notes/1', 'test://notes/2'];
    expect(await read(uris[0]!)).toBe('text');
    for (const uri of uris) expect((await client.watch(uri)).result).toEqual({});
    expect(await read(uris[1]!)).toBe('text');
    for (const uri of uris) await client.change(uri);
    expect((await client.updates()).uris).toEqual(uris);
  });

  test('can refuse a subscription, even after next(), and none is then made', async () => {
    const refusing: Middleware = async ({ name }, next) => {
      const outcome = await next();
      return name.startsWith('resource:') ? problems.forbidden('Not this one.') : outcome;
    };
    const client = await session(eventsRig(eventsApp({ tenant: 'org', middleware: [refusing] })));
    expect((await client.watch('test://notes/1')).error.data).toMatchObject({ code: 'FORBIDDEN' });
    await client.change('test://notes/1');
    expect((await client.updates()).uris).toEqual([]);
  });
});
