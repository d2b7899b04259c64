// The real bundle under aws-lambda-ric, with the local table and queue.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { dirname } from 'node:path';
import { usualRetries } from '../../src/aws/client/client.js';
import { variables } from '../../src/aws/environment.js';
import { build } from '../../src/dev/bundle/build.js';
import { manifestOf } from '../../src/manifest.js';
import { functionEnvironment } from '../../src/dev/local/lambda/environment.js';
import { createResources } from '../../src/dev/local/resources/resources.js';
import { mcpEvent } from '../bench/events.js';
import { removeScratch, scratch, until } from '../support/scratch.js';
import { eventFor } from '../stress/events.js';
import { startInstance, traceId } from './runtime-api.js';

type Instance = Awaited<ReturnType<typeof startInstance>>;

let handler: Instance;
let worker: Instance;
let tableUrl: string;
const failures: unknown[] = [];
const resources = createResources({
  invoke: (event) => worker.invoke(event),
  onFailure: (error) => failures.push(error),
});

const segments: string[] = [];
const daemon = createSocket('udp4', (datagram) => segments.push(datagram.toString()));

const connections = { open: new Set<Socket>(), forgotten: new Set<Socket>(), resets: 0 };
/** Stands before the table as a NAT gateway does, which resets a connection that it has forgotten when that is next used. */
const network = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const { socket, headers } = request;
  if (connections.forgotten.has(socket)) return void (connections.resets++, socket.resetAndDestroy());
  request.pipe(
    forward(tableUrl, { method: 'POST', headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode!, { 'content-type': reply.headers['content-type'] }));
    }),
  );
}).on('connection', (socket) => connections.open.add(socket.on('close', () => connections.open.delete(socket))));

beforeAll(async () => {
  const { app, file } = await build({ entry: 'test/aws/frozen-service.ts', outdir: scratch() });
  await once(network.listen(0, '127.0.0.1'), 'listening');
  await once(daemon.bind(0, '127.0.0.1'), 'listening');
  const standIns = await resources.provide(manifestOf(app));
  tableUrl = standIns.AWS_ENDPOINT_URL_DYNAMODB!;
  const fallbackEndpoint = `http://127.0.0.1:${(network.address() as AddressInfo).port}`;
  const environmentWith = (table: string) =>
    functionEnvironment(
      {},
      {
        name: 'frozen',
        folder: dirname(file),
        fallbackEndpoint,
        standIns: { ...standIns, AWS_ENDPOINT_URL_DYNAMODB: table },
      },
      {
        [variables.deployment]: JSON.stringify({ origin: 'https://mcp.example.com' }),
        AWS_XRAY_DAEMON_ADDRESS: `127.0.0.1:${daemon.address().port}`,
      },
    );
  handler = await startInstance(environmentWith(fallbackEndpoint), 29_000);
  worker = await startInstance(environmentWith(tableUrl), 900_000);
  resources.deliver();
});

afterAll(async () => {
  resources.pause();
  await Promise.all([handler?.stop(), worker?.stop()]);
  network.close().closeAllConnections();
  daemon.close();
  await resources.close();
  removeScratch();
});

const bodyOf = async (event: object) => JSON.parse(JSON.parse(await handler.invoke(JSON.stringify(event))).body);
const rest = (route: string) => bodyOf(eventFor({ route }));
const isFrozen = ({ pid }: Instance) => /^State:\s+T/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));

test('a plain call is answered, and its log line, metrics and trace have left before the freeze', async () => {
  const { result } = await bodyOf(mcpEvent('tools/call', { name: 'frozen_greet' }));
  expect(JSON.parse(result.content[0].text).data).toEqual({ greeted: 'user-1' });
  await until(() => isFrozen(handler));
  await until(() => segments.some((segment) => segment.includes(traceId) && segment.includes('greet')));
  const lines = await until(() => {
    const written = handler.output().split('\n');
    return written.some((line) => line.includes('"message":"call"')) &&
      written.some((line) => /_aws.*frozen_greet/.test(line))
      ? written
      : undefined;
  });
  // The client puts a prefix before what `console` writes, and CloudWatch would take no metric from such a line.
  for (const line of lines.filter(Boolean)) expect(line).toMatch(/^\{.*\}$/);
});

test('a task goes through the queue to a worker, which is frozen while it sleeps', async () => {
  const { taskId } = await rest('POST /job');
  const task = await until(async () => {
    const read = await rest(`GET /_tasks/${taskId}`);
    return read.status !== 'working' && read;
  });
  expect(task).toMatchObject({ status: 'completed', result: { workers: [worker.pid, worker.pid] } });
  await until(() => isFrozen(worker));
  expect(failures).toEqual([]);
});

test.each([
  ['closed', (socket: Socket) => socket.destroy()],
  ['forgotten', (socket: Socket) => connections.forgotten.add(socket)],
])('a call does its work once, though its connections were %s while it was frozen', async (how, spoil) => {
  const { calls } = await rest('POST /count');
  await until(() => isFrozen(handler));
  const stale = connections.open.size;
  expect(stale).toBeGreaterThan(usualRetries.attempts);
  connections.open.forEach(spoil);
  expect(await rest('POST /count')).toEqual({ calls: calls + 1 });
  expect(connections.resets).toBe(how === 'closed' ? 0 : stale);
});

test('an event from an unknown sender is reported to Lambda as an error, and the instance goes on', async () => {
  await expect(handler.invoke('{"source":"aws.events"}')).rejects.toThrow('neither a request of an HTTP API');
  expect((await rest('GET /health')).status).toBe('ok');
});
