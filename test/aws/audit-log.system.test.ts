import { createAwsClient } from '../../src/aws/client/client.js';
import { createHandler } from '../../src/aws/handler.js';
import { randomId } from '../../src/json/identifiers.js';
import { dummyCredentials } from '../../src/dev/local/lambda/environment.js';
import { briefly } from '../audit/trail.js';
import { mcpEvent } from '../bench/events.js';
import { appOf } from '../support/apps.js';
import { silent } from '../support/telemetry.js';

const url = process.env.GATEHOUSE_MOTO_URL ?? '';
if (!/^http:\/\/(127\.0\.0\.1|localhost):\d+\/?$/.test(url)) {
  throw new Error('Start moto_server on loopback, and set GATEHOUSE_MOTO_URL to its address, as .ci/run does.');
}

const moto = { ...dummyCredentials, AWS_ENDPOINT_URL: url };
const service = { name: 'CloudWatch Logs', id: 'logs', target: 'Logs_20140328', jsonVersion: '1.1' } as const;
const logs = createAwsClient(service, moto, new AbortController().signal);

test('a write is refused while its log group is missing, and is recorded there once it exists', async () => {
  const logGroupName = randomId();
  const environment = { ...moto, GATEHOUSE_AUDIT_LOG_GROUP: logGroupName };
  const handler = createHandler(appOf({ write: {} }, { audit: true }), { environment, telemetry: silent });
  const write = async () => (await handler(mcpEvent('tools/call', { name: 't_write' }) as any)).body;
  expect(await write()).toContain('AUDIT_UNAVAILABLE');
  await logs('CreateLogGroup', { logGroupName });
  await write();
  const { events } = await logs('FilterLogEvents', { logGroupName });
  expect(briefly((events as any[]).map(({ message }) => JSON.parse(message)))).toEqual([
    't.write started',
    't.write done',
  ]);
});
