import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createHandler } from '../../src/aws/handler.js';
import { manifestOf } from '../../src/manifest.js';
import { dummyCredentials } from '../../src/dev/local/lambda/environment.js';
import { createResources } from '../../src/dev/local/resources/resources.js';
import { mcpEvent } from '../bench/events.js';
import { appOf } from '../support/apps.js';
import { startFaultProxy, type FaultProxy } from '../support/fault-proxy.js';
import { briefly, expectOcsf } from './trail.js';
import { silent } from '../support/telemetry.js';

const names = Array.from({ length: 20 }, (_, index) => `p${index}`);
const input = { type: 'object', properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])) };
const read = { input, audit: names.map((name) => `/${name}` as const), annotations: { readOnlyHint: true } };
const app = appOf(
  { write: { run: () => ({}) }, read: { ...read, run: () => ({}) } },
  { audit: true, limits: { requestBytes: 4e6 } },
);

const handlerWith = (variables: Record<string, string>) =>
  createHandler(app, { environment: { ...dummyCredentials, ...variables }, telemetry: silent });
const write = async (handler: ReturnType<typeof handlerWith>) =>
  (await handler(mcpEvent('tools/call', { name: 't_write' }) as any)).body;

describe('on CloudWatch Logs', () => {
  let logs: FaultProxy;
  let handler: ReturnType<typeof handlerWith>;
  beforeEach(async () => {
    logs = await startFaultProxy();
    handler = handlerWith({ GATEHOUSE_AUDIT_LOG_GROUP: 'trail', AWS_ENDPOINT_URL_CLOUDWATCH_LOGS: logs.url });
  });
  afterEach(() => logs.close());
  const refusal = (__type: string) => ({ status: 400, body: { __type } });

  test("the day's stream is created when it is missing, even if another instance is first", async () => {
    logs.next(refusal('ResourceNotFoundException'), refusal('ResourceAlreadyExistsException'));
    expect(await write(handler)).not.toContain('isError":true');
    const actions = logs.requests.map(({ action }) => action);
    expect(actions).toEqual(['PutLogEvents', 'CreateLogStream', 'PutLogEvents', 'PutLogEvents']);
    expect(logs.requests[1]!.input).toEqual({
      logGroupName: 'trail',
      logStreamName: expect.stringMatching(/^[\d-]{10}$/),
    });
  });

  test.each([
    refusal('AccessDeniedException'),
    { status: 200, body: { rejectedLogEventsInfo: { tooNewLogEventStartIndex: 0 } } },
  ])('the reply %j stops a write', async (reply) => {
    logs.next(reply);
    expect(await write(handler)).toContain('AUDIT_UNAVAILABLE');
  });

  test('the records of a large batch are split within the size of one request', async () => {
    const params = { name: 't_read', arguments: Object.fromEntries(names.map((name) => [name, '€'.repeat(1024)])) };
    const batch = Array.from({ length: 20 }, (_, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params }));
    const event = mcpEvent('tools/call');
    await handler({
      ...event,
      headers: { authorization: event.headers.authorization },
      body: JSON.stringify(batch),
    } as any);
    const batches: any[][] = logs.requests.map(({ input }) => input.logEvents);
    expect(batches.flat()).toHaveLength(20);
    expect(batches).toHaveLength(2);
    for (const events of batches)
      expect(events.reduce((sum, { message }) => sum + Buffer.byteLength(message) + 26, 0)).toBeLessThanOrEqual(
        2 ** 20,
      );
  });
});

test('locally each record is a line of audit.jsonl, which a restart adds to', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'gatehouse-audit-'));
  for (let start = 0; start < 2; start++) {
    const resources = createResources({ directory, invoke: () => Promise.resolve(''), onFailure: () => undefined });
    await write(handlerWith(await resources.provide(manifestOf(app))));
    await resources.close();
  }
  const records = readFileSync(join(directory, 'audit.jsonl'), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  rmSync(directory, { recursive: true });
  records.forEach(expectOcsf);
  expect(briefly(records)).toEqual(['t.write started', 't.write done', 't.write started', 't.write done']);
  expect(records[0].src_endpoint).toEqual({ ip: '192.0.2.1' });
});
