import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpIamAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { UserPool } from 'aws-cdk-lib/aws-cognito';
import { Port, SecurityGroup, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Stack } from 'aws-cdk-lib/core';
import { McpService } from 'gatehouse-mcp/cdk';
import { fullApp } from './apps.js';
import { read, serviceOf, synth, unbundled, type Settings } from './template.js';

const importedApi = (stack: Stack) => HttpApi.fromHttpApiAttributes(stack, 'Api', { httpApiId: 'abc123' });
const importedPool = (stack: Stack) => UserPool.fromUserPoolId(stack, 'Pool', 'eu-west-1_abc');

test("a team's API, pool and VPC in another stack are used and not changed", () => {
  const app = unbundled();
  const shared = new Stack(app, 'Shared');
  const httpApi = new HttpApi(shared, 'Api', {
    defaultAuthorizer: new HttpIamAuthorizer(),
    defaultAuthorizationScopes: ['theirs'],
  });
  const cognito = { userPool: new UserPool(shared, 'Pool') };
  const functionSettings = { vpc: new Vpc(shared, 'Vpc') };
  const before = shared.node.findAll().length;
  const stack = new Stack(app, 'Test');
  new McpService(stack, 'Mcp', { app: fullApp, entry: 'src/handler.ts', httpApi, cognito, functionSettings });
  expect(shared.node.findAll()).toHaveLength(before);

  const template = read(stack);
  const theirs = ['ApiGatewayV2::Api', 'ApiGatewayV2::Stage', 'Cognito::UserPool', 'Cognito::UserPoolDomain'];
  expect([...theirs, 'Cognito::UserPoolGroup'].flatMap(template.all)).toEqual([]);
  const routes = template.routes();
  expect(routes['POST /mcp']).toMatchObject({
    AuthorizationType: 'JWT',
    AuthorizationScopes: ['<import>/mcp/mcp:tools'],
  });
  expect(routes['GET /.well-known/oauth-protected-resource'].AuthorizationType).toBe('NONE');
  expect(routes).not.toHaveProperty(['GET /health']);
  expect(routes).not.toHaveProperty(['GET /']);
});

test('homePage: false leaves the root alone', () => {
  expect(synth({ homePage: false }).routes()).not.toHaveProperty(['GET /']);
});

test('an imported API and pool take their addresses from settings', () => {
  const { stack } = serviceOf((stack) => ({
    httpApi: importedApi(stack),
    origin: 'https://api.example.com',
    allowedOrigins: ['https://app.example.com'],
    cognito: { userPool: importedPool(stack), loginUrl: 'https://auth.example.com', serveIssuerMetadata: true },
  }));
  const template = read(stack);
  expect(template.output('McpUrl')).toBe('https://api.example.com/mcp');
  expect(template.deployment()).toMatchObject({
    issuer: 'https://cognito-idp.<AWS::Region>.<AWS::URLSuffix>/eu-west-1_abc',
    issuerMetadata: { token_endpoint: 'https://auth.example.com/oauth2/token' },
  });
  Annotations.fromStack(stack).hasWarning('*', Match.stringLikeRegexp('CORS on your own httpApi.*mcp-protocol'));
});

test('a pool with the updated issuer is trusted under that name', () => {
  const issuer = 'https://issuer-cognito-idp.eu-west-1.amazonaws.com/eu-west-1_abc';
  const template = synth((stack) => ({ cognito: { userPool: importedPool(stack), issuer } }));
  expect(template.deployment().issuer).toBe(issuer);
  expect(template.one('ApiGatewayV2::Authorizer').JwtConfiguration.Issuer).toBe(issuer);
});

test('in a VPC, one rule lets both functions reach a database', () => {
  let vpc!: Vpc;
  const { stack, service } = serviceOf((stack) => ({
    app: fullApp,
    functionSettings: { vpc: (vpc = new Vpc(stack, 'Vpc')) },
  }));
  new SecurityGroup(stack, 'Database', { vpc }).connections.allowFrom(service, Port.POSTGRES);
  const template = read(stack);
  const group = template.one('EC2::SecurityGroupIngress').SourceSecurityGroupId;
  const functions = template.resources('Lambda::Function');
  expect(functions.map(({ Properties }) => Properties.VpcConfig.SecurityGroupIds)).toEqual([[group], [group]]);
  expect(template.statements().flatMap(({ Action }) => Action)).toContain('ec2:CreateNetworkInterface');
  for (const { DependsOn } of functions) expect(DependsOn).toContainEqual(expect.stringMatching(/^McpPlatformPolicy/));
});

test.each<[Settings, RegExp]>([
  [(stack) => ({ httpApi: importedApi(stack) }), /Set origin to where clients reach it/],
  [(stack) => ({ httpApi: importedApi(stack), throttle: {} }), /Set it on the stage/],
  [
    (stack) => ({ httpApi: importedApi(stack), domain: { name: 'mcp.example.com', certificate: {} as any } }),
    /Map the name yourself/,
  ],
  [(stack) => ({ cognito: { userPool: importedPool(stack), serveIssuerMetadata: true } }), /Set cognito.loginUrl/],
  [(stack) => ({ cognito: { userPool: importedPool(stack), mfa: 'required' } }), /where the pool is made/],
  [(stack) => ({ cognito: { userPool: importedPool(stack), loginUrl: 'auth.example' } }), /not an HTTPS origin/],
  [(stack) => ({ cognito: { userPool: importedPool(stack), issuer: 'cognito' } }), /not an HTTPS URL/],
  [{ cognito: { issuer: 'https://a.example/pool' } }, /Leave it out for a new pool/],
])("refuses setting %#, which it cannot honour on a team's own resources", (settings, message) => {
  expect(() => synth(settings)).toThrow(message);
});
