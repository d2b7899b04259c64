import { join } from 'node:path';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { LambdaVersion, UserPoolOperation, type UserPool } from 'aws-cdk-lib/aws-cognito';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { App, Stack } from 'aws-cdk-lib/core';
import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { McpService } from 'gatehouse-mcp/cdk';
import { entrySource, project } from '../dev/bundle/project.js';
import { appWith as billingApp } from './apps.js';
import { outside, serviceOf } from './template.js';

const warningsOf = (stack: Stack, id: string) =>
  Annotations.fromStack(stack)
    .findWarning('*', Match.stringLikeRegexp(`gatehouse:${id}`))
    .map(({ id: path, entry }) => `${path} ${entry.data}`);

test.each<[object, RegExp]>([
  [{ verifyInFuncton: true }, /McpService: .*"verifyInFuncton". Did you mean "verifyInFunction"/],
  [{ cognito: { redirectUrls: [] } }, /cognito .*"redirectUrls".*mean "redirectUris"/],
  [{ domain: { zone: 'example.com' } }, /domain .*"zone".*mean "hostedZone"/],
  [{ throttle: { burst: 5 } }, /throttle .*"burst".*mean "burstLimit"/],
  [{ functionSettings: { memory: 512 } }, /functionSettings .*"memory".*mean "memorySize"/],
  [{ routeScopes: 'false' }, /routeScopes is "false". Write true or false/],
])('synth refuses the props %j', (props, message) => {
  expect(() => serviceOf(props)).toThrow(message);
});

test('synth is quiet about the props that it knows', () => {
  const { stack } = serviceOf({
    cognito: { redirectUris: [] },
    throttle: { burstLimit: 5 },
    functionSettings: { memorySize: 512 },
  });
  expect(warningsOf(stack, '')).toEqual([]);
});

test("synth warns of a tenant's claim that a new pool's tokens lack", () => {
  const withTenant = (tenant: unknown, props = {}) => serviceOf({ app: billingApp({}, { tenant }), ...props });
  expect(warningsOf(withTenant('org_id').stack, 'tenant-claim')).toEqual([expect.stringContaining('"org_id"')]);

  const { stack, service } = withTenant('org_id');
  const trigger = LambdaFunction.fromFunctionName(stack, 'Trigger', 'add-tenant');
  (service.userPool as UserPool).addTrigger(UserPoolOperation.PRE_TOKEN_GENERATION_CONFIG, trigger, LambdaVersion.V2_0);
  const quiet = [{ stack }, withTenant('sub'), withTenant(() => 'acme'), withTenant('org_id', outside)];
  expect(quiet.flatMap((each) => warningsOf(each.stack, 'tenant-claim'))).toEqual([]);
});

test('synth warns of each service whose app is not the one that its entry exports', async () => {
  const folder = await project({ 'handler.ts': entrySource({ add: 'run: () => null' }, `console.log('Loading');`) });
  const appWith = (members: object, name = 'notes') => {
    const add = defineOperation({ description: 'A test.', access: 'authenticated', run: () => null, ...members });
    return defineApp({ name, version: '1.0.0', modules: [defineModule({ name: 'notes', operations: { add } })] });
  };
  const stack = new Stack(new App({ outdir: await project(), autoSynth: false }), 'Test');
  const apps = { Same: appWith({}), Named: appWith({}, 'billing'), Storing: appWith({ idempotent: true }) };
  for (const [id, app] of Object.entries(apps)) new McpService(stack, id, { app, entry: join(folder, 'handler.ts') });
  expect(warningsOf(stack, 'another-app').sort()).toEqual([
    expect.stringMatching(
      /^\/Test\/Named app \(billing 1.0.0\) is not .*handler.ts exports \(notes 1.0.0\).*in: name\b/,
    ),
    expect.stringMatching(/^\/Test\/Storing .*differ in: needs\./),
  ]);
});
