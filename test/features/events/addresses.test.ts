// The rig's network is the test's own: it resolves every host to what the test says, and makes no connection.
import { eventsApp } from './app.js';
import { eventsRig } from './rig.js';

const unreachable = { code: -32027, data: { reason: 'connection_refused' } };

test.each(
  `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.7.7 172.16.0.1 172.31.255.255 192.0.0.8 192.168.1.1 198.18.0.1
  203.0.113.9 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.1.2.3 ::ffff:a9fe:707 64:ff9b::a01:203 2001::1 2001:db8::1
  2002:a01:203::1 fc00::1 fd12::1 fe80::1 ff02::1`.split(/\s+/),
)('a callback at %s is refused, by name or by number, alone or beside a public address', async (address) => {
  const rig = eventsRig();
  const client = await rig.join();
  const literal = `https://${address.includes(':') ? `[${address}]` : address}/a`;
  expect((await client.subscribe({ url: literal })).error).toMatchObject(unreachable);
  for (const addresses of [[address], ['93.184.215.14', address]]) {
    rig.net.addresses = addresses;
    expect((await client.subscribe()).error).toMatchObject(unreachable);
  }
  expect(rig.net.posts).toEqual([]);
});

test.each(['https://167838211/', 'https://0xa.1.2.3/', 'https://localhost/'])('%s is refused too', async (url) => {
  const rig = eventsRig();
  if (url.includes('localhost')) rig.net.addresses = ['127.0.0.1'];
  expect((await (await rig.join()).subscribe({ url })).error).toMatchObject(unreachable);
  expect(rig.net.posts).toEqual([]);
});

test('each delivery resolves the host again, and goes only to what was checked', async () => {
  const rig = eventsRig();
  const client = await rig.join();
  const addresses = (rig.net.addresses = ['172.32.0.1', '2606:2800:21f::1']);
  await client.subscribe();
  expect(rig.net.posts).toMatchObject([{ addresses }]);
  rig.net.addresses = ['10.1.2.3'];
  await client.tick(1);
  await rig.drain();
  expect(rig.net.posts).toHaveLength(1);
  expect((await client.subscribe()).result.deliveryStatus.lastError).toBe('connection_refused');
});

test('webhookHosts narrows the hosts, for subscriptions that exist too', async () => {
  const rig = eventsRig(eventsApp({ tenant: 'org', webhookHosts: ['hooks.test', '*.partner.test'] }));
  const client = await rig.join();
  const codes = [];
  for (const host of ['hooks.test', 'a.partner.test', 'a.hooks.test', 'partner.test', 'otherpartner.test'])
    codes.push((await client.subscribe({ url: `https://${host}/` })).error?.code);
  expect(codes).toEqual([undefined, undefined, -32602, -32602, -32602]);
  await client.tick(1);
  await rig.serve(eventsApp({ tenant: 'org', webhookHosts: ['hooks.test'] })).drain();
  expect(rig.net.posts.slice(2).map(({ url }) => url.host)).toEqual(['hooks.test']);
});

test('an empty webhookHosts leaves only polling', async () => {
  const client = await eventsRig(eventsApp({ tenant: 'org', webhookHosts: [] })).join();
  expect((await client.send('events/list')).result.events[0].delivery).toEqual(['poll']);
  expect((await client.subscribe()).error.code).toBe(-32026);
});
