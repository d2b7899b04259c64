import { createHandler } from '../../src/aws/handler.js';
import { appOf } from '../support/apps.js';
import { silent } from '../support/telemetry.js';

const handler = createHandler(appOf({ job: { task: 'optional' } }), {
  environment: {},
  telemetry: silent,
});

test.each([
  ['EventBridge', { version: '0', source: 'aws.events', 'detail-type': 'Scheduled Event', detail: {} }],
  ['a REST API', { httpMethod: 'POST', path: '/mcp', requestContext: { httpMethod: 'POST' }, body: '{}' }],
  ['a load balancer', { httpMethod: 'GET', path: '/health', requestContext: { elb: {} } }],
  ['S3', { Records: [{ eventSource: 'aws:s3', s3: { object: { key: 'a' } } }] }],
  ['SNS', { Records: [{ EventSource: 'aws:sns', Sns: { Message: 'a' } }] }],
  ['a stream', { Records: [{ eventSource: 'aws:dynamodb', dynamodb: {} }] }],
  ['nothing', null],
])('an event from %s fails its invocation, so that its sender knows', async (_sender, event) => {
  await expect(handler(event as never)).rejects.toThrow(
    /neither a request of an HTTP API.* nor a batch of SQS messages/,
  );
});
