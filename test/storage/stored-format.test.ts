import { createHash } from 'node:crypto';
import { createAwsClient } from '../../src/aws/client/client.js';
import { dynamoDb } from '../../src/aws/dynamodb.js';
import { startDynamoDb } from '../../src/dev/local/dynamodb.js';
import { app } from '../../src/service/app.js';
import { startHandler } from '../support/instances.js';

const digest = (json: string) => createHash('sha256').update(json).digest('hex').slice(0, 32);

test('keys, quotas and module values are stored as docs/contributing/stored-format.md says', async () => {
  const database = await startDynamoDb({ background: true });
  const caller = startHandler(app, database.environment).as({ sub: 'ada' });
  const client = await caller.call('clients.create', { displayName: 'Acme' }, { idempotencyKey: 'k' });
  await caller.call('clients.search', { prefix: 'a' });
  const call = createAwsClient(dynamoDb, database.environment, AbortSignal.timeout(60_000));
  const { Items } = (await call('Scan', { TableName: 'gatehouse' })) as { Items: any[] };
  await database.close();

  const owner = digest('["https://issuer.test","ada","test"]');
  const read = ({ pk, sk, format, data, taken, ttl }: any) => [
    `${pk.S} ${sk.S}`,
    { format: format.N, data: data && JSON.parse(data.S), taken: taken?.N, expires: ttl !== undefined },
  ];
  expect(Object.fromEntries(Items.map(read))).toEqual({
    [`module#clients#records ${client.id}`]: { format: '1', data: client, expires: false },
    'module#clients#names ACME': { format: '1', data: { id: client.id, name: 'Acme' }, expires: false },
    [`quota#${digest('["https://issuer.test","ada"]')} clients.search`]: { format: '1', taken: '1', expires: true },
    [`idempotency#${digest(`["${owner}","clients.create","k"]`)} key`]: {
      format: '1',
      data: {
        input: digest('{"displayName":"Acme"}'),
        sent: digest('{"displayName":"Acme"}'),
        claimsDigest: expect.stringMatching(/^[0-9a-f]{32}$/),
        heldUntil: expect.any(Number),
        outcome: { value: { data: client } },
      },
      expires: true,
    },
  });
});
