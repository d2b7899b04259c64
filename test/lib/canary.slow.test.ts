import { jest } from '@jest/globals';
import { defineConnection } from 'gatehouse-mcp';
import { lambdaHandler } from 'gatehouse-mcp/lambda';
import { dummyCredentials } from '../../src/dev/local/lambda/environment.js';
import { mcpEvent } from '../bench/events.js';
import { cut, startMock, status, type Reply } from '../features/connections/mock.js';
import { appWith, fullApp } from './apps.js';
import { read, serviceOf, synth } from './template.js';

const other = await startMock();
afterAll(() => other.close());

const template = synth({ app: fullApp, canary: true, stage: 'prod' });
const idsOf = (type: string, { json } = template) =>
  Object.keys(json.Resources).filter((id) => json.Resources[id].Type === `AWS::${type}`);
const versionAlarms = template.all('CloudWatch::Alarm').filter(({ AlarmName }) => /-v</.test(AlarmName));
const dimensionsOf = ({ Dimensions }: any) =>
  Object.fromEntries(Dimensions.map(({ Name, Value }: any) => [Name, Value]));

test('the gateway, its permission and the queue all name an alias', () => {
  expect(template.one('ApiGatewayV2::Integration').IntegrationUri).toBe('<McpFunctionLive>');
  expect(template.one('Lambda::Permission').FunctionName).toBe('<McpFunctionLive>');
  expect(JSON.stringify(template.one('Lambda::EventSourceMapping').FunctionName)).toMatch(/McpWorkerLive.*:live/);
  expect(template.resources('ApiGatewayV2::Integration')[0].DependsOn).toEqual(idsOf('Lambda::Permission'));
});

test('requests shift through CodeDeploy, after the worker has moved all at once', () => {
  const [requests, worker] = ['McpFunctionLive', 'McpWorkerLive'].map((name) =>
    idsOf('Lambda::Alias').find((id) => id.startsWith(name))!,
  );
  const { Resources } = template.json;
  expect(Resources[requests!].UpdatePolicy.CodeDeployLambdaAliasUpdate.DeploymentGroupName).toEqual({
    Ref: idsOf('CodeDeploy::DeploymentGroup')[0],
  });
  expect(Resources[requests!].DependsOn).toContain(worker);
  expect(Resources[worker!].UpdatePolicy).toBeUndefined();
});

test.each([
  [true, 10, 5, 1],
  [{ percent: 25, minutes: 15, errors: 3 }, 25, 15, 3],
])('canary %j shifts %i%% for %i minutes, and stops at %i errors', (canary, percent, minutes, errors) => {
  const { one, all } = synth({ canary });
  expect(one('CodeDeploy::DeploymentConfig').TrafficRoutingConfig.TimeBasedCanary).toEqual({
    CanaryPercentage: percent,
    CanaryInterval: minutes,
  });
  const alarms = all('CloudWatch::Alarm').filter(({ AlarmName }) => /-v</.test(AlarmName));
  expect(alarms.map(({ Threshold }) => Threshold)).toEqual([errors, errors]);
});

test("it rolls back on one bad minute of either function's new version, and on no other alarm", () => {
  const { AlarmConfiguration, AutoRollbackConfiguration } = template.one('CodeDeploy::DeploymentGroup');
  expect(AutoRollbackConfiguration.Events).toContain('DEPLOYMENT_STOP_ON_ALARM');
  expect(AlarmConfiguration.Alarms.map(({ Name }: any) => Name)).toEqual(
    ['FunctionInternalErrors', 'FunctionCrashes', 'WorkerInternalErrors', 'WorkerCrashes'].map(
      (id) => `<McpCanary${id}>`,
    ),
  );
  expect(versionAlarms).toHaveLength(4);
  for (const alarm of versionAlarms) {
    expect(alarm).toMatchObject({ Period: 60, EvaluationPeriods: 1, TreatMissingData: 'notBreaching' });
    const { function_version: own, ExecutedVersion: executed } = dimensionsOf(alarm);
    expect(own ?? executed).toContain(/-v(<.*?>)/.exec(alarm.AlarmName)![1]);
  }
});

test('a variable that is added later makes a new version of both functions', () => {
  const versionsWith = (value: string) => {
    const { stack, service } = serviceOf({ app: fullApp, canary: true });
    service.addEnvironment('MODE', value);
    return idsOf('Lambda::Version', read(stack));
  };
  expect(versionsWith('a')).toEqual(versionsWith('a'));
  expect(new Set([...versionsWith('a'), ...versionsWith('b')]).size).toBe(4);
});

test('without it there is no version, alias or deployment group', () => {
  const types = Object.values<any>(synth({ app: fullApp, canary: false }).json.Resources).map(({ Type }) => Type);
  expect(types.filter((type) => /CodeDeploy|Lambda::(Alias|Version)/.test(type))).toEqual([]);
});

test.each([
  [{ percent: 100 }, 'canary.percent is 100. Give a whole number from 1 to 99.'],
  [{ percent: 0.1 }, 'canary.percent is 0.1'],
  [{ minutes: 0 }, 'canary.minutes is 0'],
  [{ errors: '2' }, 'canary.errors is "2"'],
  ['false', 'canary is "false"'],
])('canary %j is refused', (canary: any, message) => {
  expect(() => serviceOf({ canary })).toThrow(message);
});

describe('the function', () => {
  const crm = defineConnection({
    name: 'crm',
    baseUrl: other.url,
    attempts: 1,
    auth: { kind: 'secret', header: 'x-key' },
  });
  const app = appWith({
    ping: {},
    crash: { run: () => Promise.reject(new Error('Broken.')) },
    counted: { rateLimit: { calls: 1, perSeconds: 60 } },
    sync: {
      connections: { crm },
      async run(_input: unknown, { connections }: any) {
        const response = await connections.crm.fetch('/contacts');
        if (!response.ok) throw new Error(`The CRM answered ${response.status}.`);
        return response.json();
      },
    },
  });
  const secret = { GATEHOUSE_CONNECTION_CRM_SECRET: 'a key' };
  const table = { ...dummyCredentials, AWS_ENDPOINT_URL: other.url, GATEHOUSE_TABLE: 'table' };
  let internalErrors: number;

  /** The status of a call to this version, and the series of its version metric, as CloudWatch would extract them. */
  async function call(version: string, names: string | string[], settings = {}, remainingMs = 29_000) {
    const lines: any[] = [];
    const { POWERTOOLS_METRICS_NAMESPACE } = template.variables();
    const variables = { AWS_LAMBDA_FUNCTION_NAME: 'requests', AWS_LAMBDA_FUNCTION_VERSION: version };
    jest.replaceProperty(process, 'env', {
      POWERTOOLS_METRICS_NAMESPACE,
      POWERTOOLS_LOG_LEVEL: 'SILENT',
      ...variables,
      ...settings,
    });
    jest.spyOn(process.stdout, 'write').mockImplementation((text) => lines.push(JSON.parse(String(text))) > 0);
    try {
      const [handler, context] = [lambdaHandler(app), { getRemainingTimeInMillis: () => remainingMs }];
      let statusCode;
      for (const name of [names].flat())
        ({ statusCode } = await handler(mcpEvent('tools/call', { name }) as never, context));
      internalErrors = lines.filter((line) => line['mcp.internal.errors.count']).length;
      const series = lines
        .filter((line) => line['mcp.version.errors.count'] === 1)
        .map((line) => {
          const [{ Namespace, Dimensions, Metrics }] = line._aws.CloudWatchMetrics;
          return [Namespace, Metrics[0].Name, Object.fromEntries(Dimensions[0].map((key: string) => [key, line[key]]))];
        });
      return [statusCode, series];
    } finally {
      jest.restoreAllMocks();
    }
  }

  test('counts a call that throws, though it is an HTTP 200, in the series that the alarm reads', async () => {
    const [alarm] = versionAlarms;
    const dimensions = dimensionsOf(alarm);
    expect(dimensions.function_version).toMatch(/^<McpFunction>:<McpFunctionCurrentVersion\w+\.Version>$/);
    const series = [alarm.Namespace, alarm.MetricName, { ...dimensions, function_version: 'requests:7' }];
    expect(await call('7', 'bills_crash')).toEqual([200, [series]]);
  });

  const awsError =
    (__type: string, code: number): Reply =>
    () =>
      Response.json({ __type }, { status: code });

  test.each<[string, Reply, string, object, number?]>([
    ["a new connection's secret is empty", status(200), 'bills_sync', {}],
    ['another system hangs up', cut, 'bills_sync', secret],
    ['another system answers 503, and the handler throws', status(503), 'bills_sync', secret],
    ['another system holds the call past its deadline', () => undefined, 'bills_sync', secret, 900],
    ['DynamoDB is down', awsError('InternalServerError', 500), 'bills_counted', table],
  ])('counts nothing against the version if %s', async (_case, reply, ...made) => {
    other.answer(reply);
    expect(await call('7', ...made)).toEqual([200, []]);
    expect(internalErrors).toBe(1);
  });

  test.each<[string, Reply, string | string[], object]>([
    ['sends another system a request that it refuses', status(400), 'bills_sync', secret],
    ['lacks a permission', awsError('AccessDeniedException', 400), 'bills_counted', table],
    ['throws in the call after an outage', status(503), ['bills_sync', 'bills_crash'], secret],
  ])('counts a version that %s', async (_case, reply, ...made) => {
    other.answer(reply);
    expect((await call('7', ...made))[1]).toHaveLength(1);
  });

  test('counts nothing there for a call that succeeds, or without a canary', async () => {
    expect(await call('7', 'bills_ping')).toEqual([200, []]);
    expect(await call('$LATEST', 'bills_crash')).toEqual([200, []]);
  });
});
