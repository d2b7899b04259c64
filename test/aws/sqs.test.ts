import { storageServices } from '../../src/aws/services.js';
import { startFaultProxy, type FaultProxy } from '../support/fault-proxy.js';

const { signal } = new AbortController();
const place = { group: 'acme' };
let proxy: FaultProxy;
let environment: Record<string, string>;

beforeEach(async () => {
  proxy = await startFaultProxy();
  environment = {
    AWS_REGION: 'eu-west-1',
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_ENDPOINT_URL_SQS: proxy.url,
    AWS_ENDPOINT_URL_SECRETS_MANAGER: proxy.url,
    GATEHOUSE_QUEUE_URL: `${proxy.url}/1/tasks`,
    GATEHOUSE_SECRET_KEY_ID: 'key',
  };
});
afterEach(() => proxy.close());

test("a message carries its invocation's trace, without the lineage that would cut a long chain", async () => {
  const queue = await storageServices(environment).queue!(signal);
  await queue.send('first', 0, place);
  environment._X_AMZN_TRACE_ID = 'Root=1-5759e988-bd862e3fe1be46a994272793;Lineage=15:a87bd80c:1;Sampled=1';
  await queue.send('second', 0, place);
  const QueueUrl = environment.GATEHOUSE_QUEUE_URL;
  const MessageGroupId = expect.any(String);
  const AWSTraceHeader = { DataType: 'String', StringValue: 'Root=1-5759e988-bd862e3fe1be46a994272793;Sampled=1' };
  expect(proxy.requests.map(({ input }) => input)).toEqual([
    { QueueUrl, MessageBody: 'first', MessageGroupId },
    { QueueUrl, MessageBody: 'second', MessageGroupId, MessageSystemAttributes: { AWSTraceHeader } },
  ]);
  expect(proxy.requests[1]!.headers['x-amzn-trace-id']).toBeUndefined();
});

test('a delay is in whole seconds, from none to the 900 that SQS allows', async () => {
  const queue = await storageServices(environment).queue!(signal);
  for (const seconds of [-1, 0, 0.2, 60, 86_400]) await queue.send('body', seconds, place);
  expect(proxy.requests.map(({ input }) => input.DelaySeconds)).toEqual([undefined, undefined, 1, 60, 900]);
});

test("a group's id is one that SQS takes, whatever its tenant is called", async () => {
  const queue = await storageServices(environment).queue!(signal);
  for (const group of ['Zürich & Söhne', 'x'.repeat(256), 'Zürich & Söhne']) await queue.send('body', 0, { group });
  const ids = proxy.requests.map(({ input }) => input.MessageGroupId);
  expect(ids).toEqual([ids[2], expect.stringMatching(/^[!-~]{1,128}$/), expect.stringMatching(/^[!-~]{1,128}$/)]);
  expect(ids[1]).not.toBe(ids[0]);
});

test('webhooks go to their own queue if there is one, and a message is held in the queue that it came from', async () => {
  const webhook = { ...place, isWebhook: true };
  await (await storageServices(environment).queue!(signal)).send('body', 0, webhook);
  const both = { ...environment, GATEHOUSE_WEBHOOK_QUEUE_URL: `${proxy.url}/1/webhooks` };
  const queue = await storageServices(both).queue!(signal);
  await queue.send('body', 0, webhook);
  await queue.send('body', 0, place);
  for (const source of ['webhooks', 'tasks']) await queue.hold({ messageId: 'm', receipt: 'r', body: '', source }, 1);
  const queues = proxy.requests.map(({ input }) => input.QueueUrl.split('/').at(-1));
  expect(queues).toEqual(['tasks', 'webhooks', 'tasks', 'webhooks', 'tasks']);
});

test('a hold is in whole seconds, and never shorter than asked', async () => {
  await (await storageServices(environment).queue!(signal)).hold({ messageId: 'm', receipt: 'r', body: '' }, 0.2);
  expect(proxy.requests).toMatchObject([
    { action: 'ChangeMessageVisibility', input: { ReceiptHandle: 'r', VisibilityTimeout: 1 } },
  ]);
});

test('the secret is read once, and a failure to read it is not kept', async () => {
  const { secretKey } = storageServices(environment);
  proxy.next({ status: 200, body: { SecretBinary: 'AA==' } }, { status: 200, body: { SecretString: 'text' } });
  await expect(secretKey!(signal)).rejects.toThrow('holds no text');
  expect([await secretKey!(signal), await secretKey!(signal)]).toEqual(['text', 'text']);
  expect(proxy.requests).toHaveLength(2);
});
