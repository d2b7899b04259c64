import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Aws } from 'aws-cdk-lib/core';
import { McpService } from 'gatehouse-mcp/cdk';
import { manifestOf } from '../../src/manifest.js';
import { appWith, eventsApp, fullApp, plainApp } from './apps.js';
import { certificateArn, outside, read, serviceOf, synth, type Settings } from './template.js';

describe('an app that stores nothing', () => {
  const template = synth();

  test('has one traced function on Node 24 and arm64, which ends before the gateway gives up', () => {
    expect(template.one('Lambda::Function')).toMatchObject({
      Runtime: 'nodejs24.x',
      Architectures: ['arm64'],
      Handler: 'index.handler',
      TracingConfig: { Mode: 'Active' },
      LoggingConfig: { LogGroup: '<McpLogs>' },
      Timeout: 29,
    });
    expect(template.one('Lambda::Function')).not.toHaveProperty('ReservedConcurrentExecutions');
  });

  test.each(['DynamoDB::Table', 'SQS::Queue', 'SecretsManager::Secret'])('has no %s', (type) => {
    expect(template.all(type)).toEqual([]);
  });

  test('may only write its own logs and traces', () => {
    expect(template.one('IAM::Role')).not.toHaveProperty('ManagedPolicyArns');
    expect(template.statements()).toEqual([
      { Effect: 'Allow', Action: ['logs:CreateLogStream', 'logs:PutLogEvents'], Resource: '<McpLogs.Arn>' },
      { Effect: 'Allow', Action: ['xray:PutTelemetryRecords', 'xray:PutTraceSegments'], Resource: '*' },
    ]);
    expect(template.one('Lambda::Permission').SourceArn).toMatch(/:execute-api:.*:<McpApi>\/\*\/\*$/);
  });

  test('has a throttled $default stage that logs why a token was refused, and no path', () => {
    const stage = template.one('ApiGatewayV2::Stage');
    expect(stage).toMatchObject({
      StageName: '$default',
      AutoDeploy: true,
      DefaultRouteSettings: { ThrottlingRateLimit: 100, ThrottlingBurstLimit: 200 },
    });
    expect(JSON.parse(stage.AccessLogSettings.Format).authorizerError).toBe('$context.authorizer.error');
    expect(stage.AccessLogSettings.Format).not.toContain('$context.path');
    expect(template.all('Logs::LogGroup').map((group) => group.RetentionInDays)).toEqual([30, 30]);
  });

  test('has no CORS until an origin is allowed', () => {
    expect(template.one('ApiGatewayV2::Api')).not.toHaveProperty('CorsConfiguration');
  });

  test('gives the URL and the dashboard under names that do not change', () => {
    expect(template.output('McpHomePage')).toBe('<McpApi.ApiEndpoint>/');
    expect(template.output('McpUrl')).toBe('<McpApi.ApiEndpoint>/mcp');
    expect(template.output('McpDashboardUrl')).toMatch(/^https:.*#dashboards\/dashboard\/<McpDashboard>$/);
  });
});

describe('an app with tasks and a hosted page', () => {
  const template = synth({ app: fullApp, workerConcurrency: 7 });
  const [handler, worker] = template.all('Lambda::Function');

  test("has the route table's routes, with the authorizer on all but the public ones", () => {
    const routes = template.routes();
    const manifest = manifestOf(fullApp, { issuerMetadata: {} });
    expect(Object.keys(routes)).toEqual(manifest.routes.map(({ method, path }) => `${method} ${path}`));
    expect(Object.keys(routes).filter((key) => routes[key].AuthorizationType !== 'JWT')).toEqual([
      'GET /',
      'GET /health',
      'GET /.well-known/oauth-protected-resource',
      'GET /.well-known/oauth-protected-resource/mcp',
      'GET /.well-known/oauth-authorization-server',
      'GET /_ask/callback',
      'GET /_ask/{ticket}',
      'POST /_ask/{ticket}',
      'GET /_ask/{ticket}/{proxy+}',
    ]);
    for (const key of ['POST /mcp', 'POST /rpc', 'GET /bills/{id}', 'DELETE /_tasks/{id}'])
      expect(routes[key].AuthorizerId).toBe('<McpRoutesAuthorizer>');
  });

  test('keeps its table, with TTL and point-in-time recovery', () => {
    expect(template.resources('DynamoDB::Table')).toMatchObject([
      {
        DeletionPolicy: 'RetainExceptOnCreate',
        Properties: {
          KeySchema: [{ AttributeName: 'pk' }, { AttributeName: 'sk' }],
          BillingMode: 'PAY_PER_REQUEST',
          TimeToLiveSpecification: { AttributeName: 'ttl', Enabled: true },
          PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
        },
      },
    ]);
  });

  test('deploys the same code, role and variables as a worker that may hand a task on', () => {
    const { Code, Role, Environment, TracingConfig } = handler;
    expect(worker).toMatchObject({ Code, Role, Environment, TracingConfig, Timeout: 900, RecursiveLoop: 'Allow' });
    expect(Environment.Variables).toMatchObject({
      GATEHOUSE_TABLE: '<McpTable>',
      GATEHOUSE_QUEUE_URL: '<McpTasks>',
      GATEHOUSE_SECRET_KEY_ID: '<McpSecretKey>',
    });
  });

  test('feeds the worker one message at a time, from a queue with dead letters', () => {
    expect(template.one('Lambda::EventSourceMapping')).toEqual({
      FunctionName: '<McpWorker>',
      EventSourceArn: '<McpTasks.Arn>',
      BatchSize: 1,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: 7 },
    });
    const [deadLetters, tasks] = template.all('SQS::Queue');
    expect(tasks.RedrivePolicy).toEqual({ deadLetterTargetArn: '<McpDeadLetters.Arn>', maxReceiveCount: 20 });
    expect(tasks.VisibilityTimeout).toBeGreaterThan(worker.Timeout);
    expect(deadLetters.MessageRetentionPeriod).toBeGreaterThan(tasks.MessageRetentionPeriod);
  });

  test('generates the secret key, so that it is in no template', () => {
    expect(template.one('SecretsManager::Secret').GenerateSecretString.PasswordLength).toBe(64);
  });

  test('is granted only the actions that it uses', () => {
    const on = (resource: string) =>
      template.statements().flatMap(({ Resource, Action }) => (Resource === resource ? Action : []));
    expect(on('<McpTable.Arn>').join(' ')).toBe(
      'dynamodb:DeleteItem dynamodb:GetItem dynamodb:PutItem dynamodb:Query dynamodb:UpdateItem',
    );
    expect(on('<McpSecretKey>')).toEqual(['secretsmanager:GetSecretValue']);
    expect(on('<McpTasks.Arn>')).toEqual(expect.arrayContaining(['sqs:SendMessage', 'sqs:ChangeMessageVisibility']));
    expect(on('<McpDeadLetters.Arn>')).toEqual([]);
  });
});

test('an idempotent operation gets a table, and no queue or worker', () => {
  const template = synth({ app: appWith({ pay: { idempotent: true } }) });
  const types = ['DynamoDB::Table', 'SQS::Queue', 'Lambda::Function'];
  expect(types.map((type) => template.all(type).length)).toEqual([1, 0, 1]);
});

test.each([{ modules: { Bills: false } }, { environment: { Modules__BILLS__Enabled: 'false' } }])(
  'a module switched off by %j loses its routes, and keeps its table, scopes and groups',
  (setting) => {
    const template = synth({ app: fullApp, ...setting });
    expect(template.routes()).not.toHaveProperty(['GET /bills/{id}']);
    expect({ modules: template.deployment().modules, environment: template.variables() }).toMatchObject(setting);
    expect(template.all('DynamoDB::Table')).toHaveLength(1);
    expect(template.one('Cognito::UserPoolGroup').GroupName).toBe('clerk');
    expect(template.one('Cognito::UserPoolResourceServer').Scopes).toHaveLength(2);
  },
);

test("renaming a path parameter updates its route, and paths that differ only in punctuation don't clash", () => {
  const input = { type: 'object', properties: { id: { type: 'string' }, key: { type: 'string' } } };
  const ids = (...routes: string[]) => {
    const app = appWith(Object.fromEntries(routes.map((rest, index) => [`op${index}`, { input, rest }])));
    return Object.keys(synth({ app }).json.Resources);
  };
  expect(ids('GET /a/{id}', 'GET /a/b', 'GET /a--b', 'GET /ab')).toEqual(
    ids('GET /a/{key}', 'GET /a/b', 'GET /a--b', 'GET /ab'),
  );
});

test("CORS covers the app's origins and the deployment's", () => {
  const app = appWith({ ping: {} }, { allowedOrigins: ['https://a.example'] });
  const template = synth({ app, allowedOrigins: ['https://b.example'] });
  expect(template.one('ApiGatewayV2::Api').CorsConfiguration).toMatchObject({
    AllowOrigins: ['https://a.example', 'https://b.example'],
    AllowMethods: ['POST', 'GET', 'DELETE', 'HEAD'],
    AllowHeaders: expect.arrayContaining(['authorization', 'mcp-protocol-version', 'mcp-method']),
    ExposeHeaders: expect.arrayContaining(['www-authenticate']),
  });
  expect(template.deployment().allowedOrigins).toEqual(['https://b.example']);
});

test("a team's grants, variables and settings reach both functions", () => {
  const { stack, service } = serviceOf({
    app: fullApp,
    environment: { STAGE: 'live' },
    functionSettings: { memorySize: 2048 },
    logRetention: RetentionDays.ONE_WEEK,
    throttle: { rateLimit: 5 },
  });
  const bucket = new Bucket(stack, 'Files');
  bucket.grantRead(service);
  service.addEnvironment('BUCKET', bucket.bucketName);
  const template = read(stack);
  const configured = {
    Role: '<McpRole.Arn>',
    MemorySize: 2048,
    Environment: { Variables: { STAGE: 'live', BUCKET: '<Files>' } },
  };
  expect(template.all('Lambda::Function')).toMatchObject([configured, configured]);
  expect(template.statements().map(({ Resource }) => Resource)).toContainEqual(['<Files.Arn>', '<Files.Arn>/*']);
  expect(template.all('Logs::LogGroup').map((group) => group.RetentionInDays)).toEqual([7, 365, 7]);
  expect(template.one('ApiGatewayV2::Stage').DefaultRouteSettings).toEqual({
    ThrottlingRateLimit: 5,
    ThrottlingBurstLimit: 200,
  });
});

test('two services share a stack without sharing a name', () => {
  const { stack } = serviceOf();
  new McpService(stack, 'Other', { app: plainApp, entry: 'src/handler.ts' });
  const template = read(stack);
  expect(template.output('OtherUrl')).toBe('<OtherApi.ApiEndpoint>/mcp');
  expect(new Set(template.all('Cognito::UserPoolDomain').map(({ Domain }) => Domain)).size).toBe(2);
});

test('variables that may pass 4 KB once their values are known get a warning', () => {
  const warned = (count: number) => {
    const environment = Object.fromEntries(Array.from({ length: count }, (_, index) => [`V${index}`, Aws.ACCOUNT_ID]));
    const { stack } = serviceOf({ environment });
    return Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('4096 bytes')).length;
  };
  expect([warned(3), warned(60)]).toEqual([0, 1]);
});

const named =
  (name: string, more = {}): Settings =>
  (stack) => ({
    domain: { name, certificate: Certificate.fromCertificateArn(stack, 'Certificate', certificateArn) },
    ...more,
  });

test.each<[Settings, RegExp]>([
  [{ entry: 'src/missing.ts' }, /entry "src\/missing.ts" is not a file/],
  [{ entry: 'src' }, /entry "src" is not a file/],
  [{ modules: { bils: false } }, /"bils".* has only bills/],
  [{ environment: { Modules__Bils__Enabled: 'false' } }, /"Bils".* has only bills/],
  [{ environment: { Modules__Bills__Enabled: 'no' } }, /Set it to true or false/],
  [{ environment: { GATEHOUSE_TABLE: 'mine' } }, /sets GATEHOUSE_TABLE itself/],
  [{ environment: { POWERTOOLS_METRICS_NAMESPACE: 'Mine' } }, /Set metricNamespace instead/],
  [{ ...outside, environment: { LARGE: 'é'.repeat(2048) } }, /Lambda allows 4096/],
  [{ allowedOrigins: ['*'] }, /"\*" is not an origin/],
  [{ origin: 'https://api.example.com/' }, /is not an origin/],
  [{ origin: 'http://api.example.com' }, /Start it with https/],
  [{ workerConcurrency: 1 }, /from 2 to 1000/],
  [{ metricNamespace: "Bob's" }, /metricNamespace .* cannot name CloudWatch metrics/],
  [named('https://mcp.example.com'), /is not a host name/],
  [named('mcp.example.com', { origin: 'https://mcp.example.com' }), /Leave origin out/],
])('refuses %j', (settings, message) => {
  expect(() => serviceOf(settings)).toThrow(message);
});

test.each([
  [false, /^<McpWorker>$/],
  [true, /live$/],
])("webhooks have their own queue and workers, and the tasks' queue stays (canary: %s)", (canary, invoked) => {
  const template = synth({ app: eventsApp, canary, workerConcurrency: 7 });
  const fed = { FunctionName: expect.stringMatching(invoked), BatchSize: 1, ScalingConfig: { MaximumConcurrency: 7 } };
  expect(template.all('Lambda::EventSourceMapping')).toMatchObject([
    { ...fed, EventSourceArn: '<McpTasks.Arn>' },
    { ...fed, EventSourceArn: '<McpWebhooks.Arn>' },
  ]);
  const [, tasks, webhooks] = template.all('SQS::Queue');
  expect(webhooks).toEqual(tasks);
  expect(template.variables().GATEHOUSE_WEBHOOK_QUEUE_URL).toBe('<McpWebhooks>');
});

test("an origin that the gateway's CORS would refuse is left to the function alone", () => {
  const allowedOrigins = ['https://a.example', 'chrome-extension://abc'];
  const template = synth({ allowedOrigins });
  expect(template.one('ApiGatewayV2::Api').CorsConfiguration.AllowOrigins).toEqual(['https://a.example']);
  expect(template.deployment().allowedOrigins).toEqual(allowedOrigins);
});
