import { createAwsClient } from '../../src/aws/client/client.js';
import { dynamoDb } from '../../src/aws/dynamodb.js';
import { storageServices } from '../../src/aws/services.js';
import { randomId } from '../../src/json/identifiers.js';

const url = process.env.GATEHOUSE_MOTO_URL ?? '';
if (!/^http:\/\/(127\.0\.0\.1|localhost):\d+\/?$/.test(url)) {
  throw new Error('Start moto_server on loopback, and set GATEHOUSE_MOTO_URL to its address, as .ci/run does.');
}

const { signal } = new AbortController();
const place = { group: 'acme' };
const moto = {
  AWS_ENDPOINT_URL: url,
  AWS_REGION: 'eu-west-1',
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
};
const sqs = createAwsClient({ name: 'SQS', id: 'sqs', target: 'AmazonSQS', jsonVersion: '1.0' }, moto, signal);
const secrets = createAwsClient(
  { name: 'Secrets Manager', id: 'secretsmanager', target: 'secretsmanager', jsonVersion: '1.1' },
  moto,
  signal,
);

test('a message arrives with its trace, stays hidden while it is held, and comes again when let go', async () => {
  const { QueueUrl } = await sqs('CreateQueue', { QueueName: randomId(), Attributes: { VisibilityTimeout: '600' } });
  const receive = async (WaitTimeSeconds: number) =>
    ((await sqs('ReceiveMessage', { QueueUrl, WaitTimeSeconds, AttributeNames: ['All'] })).Messages ?? []) as any[];
  const trace = 'Root=1-5759e988-bd862e3fe1be46a994272793;Sampled=1';
  const environment = {
    ...moto,
    GATEHOUSE_QUEUE_URL: String(QueueUrl),
    _X_AMZN_TRACE_ID: `${trace};Lineage=1:a87bd80c:0`,
  };
  const queue = await storageServices(environment).queue!(signal);

  await queue.send('{"run":"é"}', 0, place);
  const [message] = await receive(1);
  expect(message).toMatchObject({ Body: '{"run":"é"}', Attributes: { AWSTraceHeader: trace } });
  const delivery = { messageId: message.MessageId, receipt: message.ReceiptHandle, body: message.Body };
  await queue.hold(delivery, 300);
  expect(await receive(0)).toEqual([]);
  await queue.hold(delivery, 0);
  expect(await receive(1)).toMatchObject([{ MessageId: message.MessageId }]);
});

test('a queue that does not exist is named as the cause', async () => {
  const queue = await storageServices({ ...moto, GATEHOUSE_QUEUE_URL: `${url}/123456789012/none` }).queue!(signal);
  await expect(queue.send('x', 0, place)).rejects.toThrow(
    /^SQS SendMessage failed: \S*(QueueDoesNotExist|NonExistentQueue)/,
  );
});

test('the secret is read by its ARN, and a missing one is named as the cause', async () => {
  const { ARN } = await secrets('CreateSecret', {
    Name: randomId(),
    SecretString: 's3cret',
    ClientRequestToken: randomId(),
  });
  const read = (id: unknown) => storageServices({ ...moto, GATEHOUSE_SECRET_KEY_ID: String(id) }).secretKey!(signal);
  expect(await read(ARN)).toBe('s3cret');
  await expect(read('none')).rejects.toThrow('Secrets Manager GetSecretValue failed: ResourceNotFoundException');
});

test("the table adapter's expressions hold on a second implementation of DynamoDB", async () => {
  const TableName = randomId();
  await createAwsClient(
    dynamoDb,
    moto,
    signal,
  )('CreateTable', {
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: ['pk', 'sk'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    KeySchema: [
      { AttributeName: 'pk', KeyType: 'HASH' },
      { AttributeName: 'sk', KeyType: 'RANGE' },
    ],
  });
  const table = await storageServices({ ...moto, GATEHOUSE_TABLE: TableName }).table!(signal);
  const key = { partition: 'p', sort: 'item' };
  const put = (revision: string, expected?: string | null) => table.put({ ...key, data: [1], revision }, expected);
  expect([
    await put('a', null),
    await put('b', null),
    await put('b', 'x'),
    await put('b', 'a'),
    await put('c'),
  ]).toEqual([true, false, false, true, true]);
  const flagged = await table.flag(key);
  expect(await table.query('p', { prefix: 'it', after: 'it' })).toEqual([{ ...flagged, data: [1], flagged: true }]);
  expect([await table.delete(key, 'c'), await table.delete(key, flagged!.revision), await table.delete(key)]).toEqual([
    false,
    true,
    true,
  ]);
  const take = (windowMs: number) => table.take(key, 2, windowMs);
  expect([await take(-1), await take(600_000), await take(600_000), await take(600_000)].map(Boolean)).toEqual([
    false,
    false,
    false,
    true,
  ]);
});
