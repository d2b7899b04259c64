import { createServer, request, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { jest } from '@jest/globals';
import { createUserAgent, csrfIn } from '../auth/user-agent.js';
import { startPageService, type PageService } from './page-client.js';

const viewer = '198.51.100.7';
const direct = globalThis.fetch;
let service: PageService;
let edge: Server;

// The proxy does what the template asks of CloudFront: it adds the secret and the viewer's address, and replaces Host.
beforeAll(async () => {
  service = await startPageService({ environment: { GATEHOUSE_FIREWALL_SECRETS: 'current,next' } });
  edge = createServer((incoming, outgoing) => {
    const headers = {
      ...incoming.headers,
      host: 'abc123.execute-api.us-east-1.amazonaws.com',
      'x-gatehouse-firewall': 'current',
      'cloudfront-viewer-address': `${viewer}:46532`,
    };
    const onward = request(`${service.origin}${incoming.url}`, { method: incoming.method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(onward);
  });
  await new Promise<void>((listening) => edge.listen(0, '127.0.0.1', listening));
  // As DNS would, this leads the service's name to the proxy.
  const address = `http://127.0.0.1:${(edge.address() as AddressInfo).port}`;
  jest
    .spyOn(globalThis, 'fetch')
    .mockImplementation((url, init) => direct((url as string).replace(service.origin, address), init));
});
afterAll(async () => {
  edge.closeAllConnections();
  edge.close();
  await service.close();
});

test('a person signs in and answers a hosted page through the firewall, and not around it', async () => {
  const { link, finish } = await service.ask('ada', 'x'.repeat(9000));
  expect((await direct(link, { redirect: 'manual' })).status).toBe(403);

  const agent = createUserAgent(service.origin);
  const page = await agent.logIn(link, 'ada');
  const csrf = csrfIn(page.text);
  const sent = await agent.open(link, new URLSearchParams({ csrf, 'field-0': 'k'.repeat(20), 'field-2': '1' }));
  expect(sent.text).toContain('<h1>Sent</h1>');
  expect(await finish()).toMatchObject({ action: 'accept', region: 'Americas' });
  // AWS's core rules block a longer path.
  expect(new URL(link).pathname.length).toBeLessThanOrEqual(1024);
  expect(service.output.join('\n')).toContain(`"source_ip":"${viewer}"`);
});
