import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { startService } from '../support/service.js';
import { long, patience } from './effort.js';
import { bundleOf, startInstance } from './instance.js';
import { auditOf, callers, claimsOf, expectAnswer, inParallel, mixedCalls } from './mixed-calls.js';

/** Stands in for the X-Ray daemon. It keeps only what should not have been sent. */
async function startDaemon() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  const heard = { segments: 0, mixed: [] as string[] };
  socket.on('message', (message) => {
    const text = message.toString();
    heard.segments++;
    if (new Set(text.match(/call-\d+/g)).size !== 1 || /person-|argument/.test(text)) heard.mixed.push(text);
  });
  const environment = {
    AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
    LAMBDA_TASK_ROOT: '/var/task',
    AWS_XRAY_DAEMON_ADDRESS: `127.0.0.1:${socket.address().port}`,
  };
  return { heard, environment, close: () => socket.close() };
}

it(
  'keeps 50 callers apart in one warm, traced handler, on a flat heap',
  async () => {
    const calls = mixedCalls(long ? 100_000 : 6000, 100);
    const audit = auditOf(calls);
    const [bundle, daemon] = await Promise.all([bundleOf(), startDaemon()]);
    const instance = await startInstance(bundle.file, daemon.environment, audit.hear);
    const heaps: number[] = [];
    try {
      for (let part = 0; part < 4; part++) {
        await inParallel(
          calls.slice((calls.length * part) / 4, (calls.length * (part + 1)) / 4),
          callers,
          async (call) =>
            expectAnswer(call, await instance.send(call.sent, call.code === 'DEADLINE_EXCEEDED' ? 550 : undefined)),
        );
        heaps.push((await instance.usage()).heapUsed);
      }
    } finally {
      await instance.stop();
      daemon.close();
      await bundle.remove();
    }
    audit.expectSound();
    expect(daemon.heard.mixed.slice(0, 3)).toEqual([]);
    expect(daemon.heard.segments).toBeGreaterThan(0);
    if (long)
      console.info(`Heap after each quarter, in MB: ${heaps.map((bytes) => (bytes / 1e6).toFixed(1)).join(', ')}`);
    // In the first half the heap still grows, by the code that V8 optimises.
    expect(heaps[3]! - heaps[1]!).toBeLessThan(1_000_000);
  },
  patience,
);

it(
  'keeps them apart through the local gateway, with signed tokens and several instances',
  async () => {
    const calls = mixedCalls(long ? 10_000 : 300, 500);
    const audit = auditOf(calls);
    const service = await startService({
      entry: 'test/stress/stress-service.ts',
      environment: { REQUEST_SECONDS: '6' },
      // The schema is meant to be awkward, and the build says so.
      onOutput: (line) => line.startsWith('Warning: ') || audit.hear(line),
    });
    try {
      const tokens = await Promise.all(
        Array.from({ length: callers }, (_, caller) => service.token({ claims: claimsOf(caller) })),
      );
      await inParallel(calls, long ? 25 : 6, async (call) => {
        const { route = 'POST /mcp', headers, body } = call.sent;
        const response = await fetch(service.origin + route.slice('POST '.length), {
          method: 'POST',
          headers: { ...headers, 'content-type': 'application/json', authorization: `Bearer ${tokens[call.caller]}` },
          body,
        });
        expectAnswer(call, {
          status: response.status,
          headers: Object.fromEntries(response.headers),
          body: await response.text(),
        });
      });
    } finally {
      await service.close();
    }
    audit.expectSound();
  },
  patience,
);
