import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { UserPool } from 'aws-cdk-lib/aws-cognito';
import { McpService } from 'gatehouse-mcp/cdk';
import { appWith, fullApp, plainApp } from './apps.js';
import { outside, read, reference, serviceOf, synth, type Settings } from './template.js';

const ownPool: Settings = (stack) => ({
  cognito: { userPool: UserPool.fromUserPoolId(stack, 'Pool', 'eu-west-1_abc') },
});

test.each<[string, boolean, Settings]>([
  ['a new pool', true, {}],
  ['a new pool that opts out', false, { cognito: { serveIssuerMetadata: false } }],
  ["a team's own pool", false, ownPool],
  ['an outside issuer', false, outside],
])('with %s, that the service serves an issuer document with S256 is %s', (_name, served, settings) => {
  const template = synth(settings);
  expect('GET /.well-known/oauth-authorization-server' in template.routes()).toBe(served);
  expect(template.deployment().issuerMetadata?.code_challenge_methods_supported).toEqual(served ? ['S256'] : undefined);
});

test('the construct asks for every scope at sign-in, unless told not to', () => {
  expect(read(reference()).deployment().allScopesAtSignIn).toBe(true);
  expect(read(reference({ allScopesAtSignIn: 'false' })).deployment().allScopesAtSignIn).toBe(false);
  expect(synth().deployment().allScopesAtSignIn).toBe(true);
});

describe.each([{}, { canary: true, firewall: {} }])('an app with tasks, a hosted page and %j', (settings) => {
  const template = synth({ app: fullApp, ...settings });

  test('leaves nothing behind when its first deployment rolls back, and keeps its data when it is destroyed', () => {
    const kept = Object.values<any>(template.json.Resources)
      .filter(({ DeletionPolicy = 'Delete' }) => DeletionPolicy !== 'Delete')
      .map(({ Type, DeletionPolicy, UpdateReplacePolicy }) => `${Type} ${DeletionPolicy} ${UpdateReplacePolicy}`);
    const types = ['Cognito::UserPool', 'DynamoDB::Table', 'Logs::LogGroup'];
    expect(kept.sort()).toEqual(
      types.flatMap((type) => template.all(type).map(() => `AWS::${type} RetainExceptOnCreate Retain`)),
    );
  });

  test('updates the worker before the function that queues its tasks', () => {
    const [handler, worker] = template.resources('Lambda::Function');
    expect(handler.DependsOn).toContainEqual(expect.stringMatching(/^McpWorker[0-9A-F]{8}$/));
    expect(worker.DependsOn).not.toContainEqual(expect.stringMatching(/^McpFunction/));
  });
});

test("access logs go under /aws/vendedlogs/, to a group that is no other service's or earlier stack's", () => {
  const { stack } = serviceOf();
  new McpService(stack, 'Other', { app: plainApp, entry: 'src/handler.ts' });
  const names = read(stack)
    .all('Logs::LogGroup')
    .flatMap(({ LogGroupName }) => LogGroupName ?? []);
  expect(names).toEqual(
    ['Mcp', 'Other'].map((id) =>
      expect.stringMatching(`^/aws/vendedlogs/Test${id}\\w{8}-AccessLogs-<part of <AWS::StackId>>$`),
    ),
  );
});

describe("API Gateway's limits", () => {
  test.each([
    ['GET /ping', appWith({ get: { rest: 'GET /ping' } })],
    ['POST /sping', appWith({ get: { rest: 'POST /sping' } })],
    ['POST /ping', appWith({ get: {} }, { path: '/ping' })],
    ['POST /sping', appWith({ get: {} }, { rpc: '/sping' })],
  ])('%s is refused, as the gateway answers that path itself', (route, app) => {
    expect(() => serviceOf({ app })).toThrow(`${route} would never reach the app`);
  });

  test('a path that only holds the word is not', () => {
    const app = appWith({ a: { rest: 'GET /system/ping' }, b: { rest: 'GET /pings' } });
    expect(Object.keys(synth({ app }).routes())).toEqual(expect.arrayContaining(['GET /system/ping', 'GET /pings']));
  });

  const names = (count: number) => Array.from({ length: count }, (_, index) => `a${index}`);

  test('an authorizer takes 50 audiences, and a function any number', () => {
    const { JwtConfiguration } = synth({ ...outside, audience: names(50) }).one('ApiGatewayV2::Authorizer');
    expect(JwtConfiguration.Audience).toHaveLength(50);
    expect(() => serviceOf({ ...outside, audience: names(51) })).toThrow(/51 audiences.* allows 50/);
    const machineClients = Object.fromEntries(names(50).map((name) => [name, {}]));
    expect(() => serviceOf({ machineClients })).toThrow(/51 audiences.*fewer machineClients/);
    const { verify } = synth({ ...outside, audience: names(51), verifyInFunction: true }).deployment();
    expect(verify.audiences).toHaveLength(51);
  });

  test('the 301st route gets a warning that names the quota', () => {
    const own = Object.keys(synth({ app: appWith({ get: {} }) }).routes()).length;
    const warnings = (routes: number) => {
      const app = appWith(Object.fromEntries(names(routes - own).map((name) => [name, { rest: `GET /${name}` }])));
      const quota = Match.stringLikeRegexp(`${routes} routes.*Service Quotas`);
      return Annotations.fromStack(serviceOf({ app }).stack).findWarning('*', quota).length;
    };
    expect([warnings(300), warnings(301)]).toEqual([0, 1]);
  });

  test('routes whose parameters differ only in name get one name', () => {
    const input = { type: 'object', properties: { id: { type: 'string' }, key: { type: 'string' } } };
    const app = appWith({ a: { input, rest: 'GET /a/{id}' }, b: { input, rest: 'GET /a/{key}/b' } });
    expect(Object.keys(synth({ app }).routes())).toEqual(expect.arrayContaining(['GET /a/{id}', 'GET /a/{id}/b']));
  });
});
