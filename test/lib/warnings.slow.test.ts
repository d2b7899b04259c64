import { join } from 'node:path';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { LambdaVersion, UserPoolOperation, type UserPool } from 'aws-cdk-lib/aws-cognito';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { App, Stack } from 'aws-cdk-lib/core';
import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { McpService } from 'gatehouse-mcp/cdk';
import { entrySource, project } from '../dev/bundle/project.js';
import { appWith as billingApp } from './apps.js';
import { certificateArn, outside, serviceOf } from './template.js';

const warningsOf = (stack: Stack, id: string) =>
  Annotations.fromStack(stack)
    .findWarning('*', Match.stringLikeRegexp(`gatehouse:${id}`))
    .map(({ id: path, entry }) => `${path} ${entry.data}`);

test('synth warns of each prop that it does not know, and names the likely one', () => {
  const { stack } = serviceOf((stack): object => ({
    verifyInFuncton: true,
    cognito: { redirectUrls: [] },
    throttle: { burst: 5 },
    functionSettings: { memory: 512 },
    domain: {
      name: 'mcp.example.com',
      certificate: Certificate.fromCertificateArn(stack, 'Certificate', certificateArn),
      zone: 'example.com',
    },
  }));
  expect(warningsOf(stack, 'ignored-prop')).toEqual(
    [
      /McpService: .*"verifyInFuncton" is ignored. Did you mean "verifyInFunction"/,
      /cognito: .*"redirectUrls".*mean "redirectUris"/,
      /domain: .*"zone".*mean "hostedZone"/,
      /throttle: .*"burst".*mean "burstLimit"/,
      /functionSettings: .*"memory".*mean "memorySize"/,
    ].map((warning) => expect.stringMatching(warning)),
  );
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
