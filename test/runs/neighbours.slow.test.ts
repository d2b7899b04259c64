// The local queues under `testClient`. They stand in for SQS's fair queues, which no test here can reach.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { testClient, type TestIdentity } from 'gatehouse-mcp/testing';
import { eventsApp, secretOf } from '../features/events/app.js';
import { until } from '../support/scratch.js';
import { mcpClient } from '../support/mcp.js';
import { operation } from '../support/apps.js';

const workers = 4;

test.each<[string, object, (n: number) => TestIdentity, TestIdentity]>([
  ["a tenant's", { tenant: 'org' }, (n) => ({ tenant: 'busy', sub: `person-${n}` }), { tenant: 'quiet', sub: 'quiet' }],
  ["an owner's", {}, () => ({ sub: 'busy' }), { sub: 'quiet' }],
])("behind %s 200 tasks, another's is the next to get a worker", async (_whose, settings, busy, quiet) => {
  const begun: string[] = [];
  const finishes: (() => void)[] = [];
  const job = operation({
    task: 'required',
    rest: 'POST /job',
    run(_input, { caller }) {
      begun.push(caller.subject);
      return new Promise<void>((finish) => finishes.push(finish));
    },
  });
  const client = testClient(eventsApp(settings, { job }));
  const start = async (who: TestIdentity) =>
    expect((await client.as(who).request({ method: 'POST', url: '/job' })).status).toBe(202);
  for (let n = 0; n < 200; n++) await start(busy(n));
  await start(quiet);
  await until(() => begun.length === workers);
  // The local queue shows a message on a timer.
  await new Promise((resolve) => setTimeout(resolve));
  finishes[0]!();
  await until(() => begun.length > workers);
  const closed = client.close();
  for (const finish of finishes) finish();
  await closed;
  expect(begun.indexOf('quiet')).toBe(workers);
});

test("twelve webhooks that hang keep no worker from another tenant's task", async () => {
  const hanging: ServerResponse[] = [];
  let isAnswering = false;
  const receiver = createServer(async (request, response) => {
    const { type, challenge } = (await json(request)) as any;
    if (type === 'verification' || isAnswering) response.end(JSON.stringify({ challenge }));
    else hanging.push(response);
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const job = operation({ task: 'required', rest: 'POST /job', run: () => void (timedOutFirst ??= timedOut()) });
  const timedOut = () => hanging.filter(({ destroyed }) => destroyed).length;
  let timedOutFirst: number | undefined;
  const client = testClient(eventsApp({ tenant: 'org' }, { job }));
  const busy = client.as({ tenant: 'busy', roles: ['listener'] });
  const mcp = mcpClient(busy, '2026-07-28');
  await mcp.open();
  for (let n = 0; n < 12; n++) {
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/${n}`;
    const delivery = { mode: 'webhook', url, secret: secretOf('a') };
    expect((await mcp.send('events/subscribe', { name: 't.ticked', delivery })).error).toBeUndefined();
  }
  await busy.call('t.tick', { n: 1 });
  await until(() => hanging.length >= workers);
  await client.as({ tenant: 'quiet' }).request({ method: 'POST', url: '/job' });
  await until(() => timedOutFirst !== undefined);
  isAnswering = true;
  for (const response of hanging) response.end();
  await client.close();
  receiver.close().closeAllConnections();
  expect(timedOutFirst).toBe(0);
});
