import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { jest } from '@jest/globals';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createServer, type Telemetry } from 'gatehouse-mcp';
import { appOf } from './support/apps.js';
import { modern, read, toolCall } from './support/mcp.js';
import { skipToNextTimer, stopClock } from './support/clock.js';

const app = appOf({
  whoami: { run: (_input, { caller: { subject, roles } }) => ({ subject, roles }) },
  hang: { run: () => new Promise(skipToNextTimer) },
  stored: { rateLimit: { calls: 1, perSeconds: 1 } },
});
const logs: Record<string, any>[] = [];
const telemetry: Telemetry = {
  log: (_level, message, fields) => logs.push({ message, ...fields }),
  measure: () => undefined,
  span: (_name, work) => work(() => undefined),
};
const server = createServer(app, { origin: 'https://host.test' }, { telemetry });
const claims = { sub: 'ada', scope: 'mcp:tools', groups: ['not operator'] };
const callOf = (name: string) => ({
  method: 'POST',
  url: '/mcp',
  body: JSON.stringify(toolCall(name)),
});

afterEach(() => jest.useRealTimers());

test("handle takes a plain request and verified claims, and logs the host's request id", async () => {
  const request = { ...callOf('t_whoami'), headers: { 'X-Correlation-Id': ['c1'], absent: undefined } };
  const { envelope, headers } = read(await server.handle(request, claims, { requestId: 'r1' }));
  expect(envelope.data).toEqual({ subject: 'ada', roles: ['not operator'] });
  expect(headers).toMatchObject({ 'x-correlation-id': 'c1', 'cache-control': 'no-store' });
  expect(logs.at(-1)).toMatchObject({ message: 'call', correlation_id: 'c1', aws_request_id: 'r1' });
});

test('each request without a correlation id gets a UUID of its own', async () => {
  const responses = await Promise.all(
    Array.from({ length: 500 }, () => server.handle({ method: 'GET', url: '/health' })),
  );
  const ids = new Set(responses.map(({ headers }) => headers['x-correlation-id']));
  expect(ids.size).toBe(500);
  for (const id of ids) expect(id).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
});

test.each([
  ['POST', '/mcp', 401],
  ['POST', '/mcp/', 401],
  ['GET', '/mcp', 401],
  ['HEAD', '/mcp', 401],
  ['GET', '/health', 200],
  ['GET', '/.well-known/oauth-protected-resource/mcp', 200],
  ['GET', '/elsewhere', 404],
  ['GET', '/%', 404],
])('without claims, %s %s gets %d', async (method, url, status) => {
  expect((await server.handle({ method, url, headers: { authorization: 'Bearer unverified' } })).status).toBe(status);
});

test("the host's deadline ends a call", async () => {
  stopClock();
  const start = Date.now();
  const response = await server.handle(callOf('t_hang'), claims, { deadline: start + 50 });
  expect(read(response).envelope.error.code).toBe('DEADLINE_EXCEEDED');
  expect(Date.now() - start).toBeCloseTo(50, -1);
});

test('a call that needs a table, on a server without one, logs what to do', async () => {
  expect(read(await server.handle(callOf('t_stored'), claims)).envelope.error.code).toBe('INTERNAL_ERROR');
  expect(logs.at(-1)?.error.message).toContain('awsServices');
});

test('handle answers even if telemetry throws', async () => {
  const printed = jest.spyOn(console, 'error').mockImplementation(() => undefined);
  const broken = () => {
    throw new Error('The collector is down.');
  };
  const services = { telemetry: { ...telemetry, log: broken, measure: broken } };
  const response = await createServer(app, { origin: 'https://host.test' }, services).handle(
    callOf('t_whoami'),
    claims,
  );
  expect(read(response).envelope.data).toMatchObject({ subject: 'ada' });
  expect(printed).toHaveBeenCalledWith(expect.stringContaining('The collector is down.'));
  printed.mockRestore();
});

test('an origin with a path is refused at once', () => {
  expect(() => createServer(app, { origin: 'https://host.test/mcp' })).toThrow('is not an origin');
});

test('behind node:http, it serves the official client', async () => {
  const host = createHttpServer(async (request, response) => {
    const { method = '', url = '', headers } = request;
    const answer = await server.handle({ method, url, headers, body: await buffer(request) }, claims);
    response.writeHead(answer.status, answer.headers).end(answer.body);
  });
  await once(host.listen(0, '127.0.0.1'), 'listening');
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: { pin: modern } } });
  try {
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${(host.address() as AddressInfo).port}/mcp`)),
    );
    expect((await client.callTool({ name: 't_whoami' })).structuredContent).toMatchObject({ subject: 'ada' });
  } finally {
    await client.close();
    host.close().closeAllConnections();
  }
});
