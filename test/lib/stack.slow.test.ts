import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib/core';
import { McpService } from 'gatehouse-mcp/cdk';
import { plainApp } from './apps.js';
import { outside, read, reference } from './template.js';
import { domainContext, zoneContext } from './variants.js';

const directory = mkdtempSync(join(tmpdir(), 'gatehouse-synth-'));
afterAll(() => rmSync(directory, { recursive: true }));

/** The real command, with no credentials, no profile and no Docker. */
function cdkSynth(out: string, ...context: string[]) {
  const command = ['node_modules/aws-cdk/bin/cdk', 'synth', '--quiet', '--no-notices', '--no-lookups', '--output', out];
  const env = {
    PATH: process.env.PATH,
    HOME: directory,
    AWS_EC2_METADATA_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
    CDK_DOCKER: 'false',
  };
  const keys = context.flatMap((pair) => ['-c', pair]);
  return spawnSync(process.execPath, [...command, ...keys], { env, encoding: 'utf8' });
}

test('cdk synth, with no context, makes one asset that answers a request', () => {
  const out = join(directory, 'bare');
  const { status, stderr } = cdkSynth(out);
  expect(status === 0 ? '' : stderr || 'cdk failed').toBe('');
  const assets = readdirSync(out).filter((name) => name.startsWith('asset.'));
  expect(assets).toHaveLength(1);
  const { Resources } = JSON.parse(readFileSync(join(out, 'Gatehouse.template.json'), 'utf8'));
  const functions = Object.values<any>(Resources).filter(({ Type }) => Type === 'AWS::Lambda::Function');
  expect(new Set(functions.map(({ Properties }) => `asset.${Properties.Code.S3Key}`))).toEqual(
    new Set([`${assets[0]}.zip`]),
  );

  const event = {
    routeKey: 'GET /health',
    rawPath: '/health',
    headers: {},
    requestContext: { http: { method: 'GET' } },
  };
  const script = `const { handler } = await import('./index.mjs');
    const context = { awsRequestId: '1', getRemainingTimeInMillis: () => 29000 };
    console.log('status', (await handler(${JSON.stringify(event)}, context)).statusCode);`;
  const options = { cwd: join(out, assets[0]!), env: {}, encoding: 'utf8' } as const;
  expect(spawnSync(process.execPath, ['--input-type=module', '-e', script], options).stdout).toContain('status 200');
}, 300_000);

test('cdk synth fails on an issuer without an audience, with the fix and no stack trace', () => {
  const { status, stderr } = cdkSynth(join(directory, 'broken'), `issuer=${outside.issuer}`);
  expect(status).toBe(1);
  expect(stderr).toContain('-c audience=');
  expect(stderr).not.toMatch(/^\s+at /m);
}, 300_000);

test("an entry that does not build fails the synth with the build's message", () => {
  const entry = join(directory, 'handler.ts');
  writeFileSync(entry, `export { handler } from './nowhere.js';`);
  const stack = new Stack(new App({ outdir: join(directory, 'unbuilt') }), 'Test');
  expect(() => new McpService(stack, 'Mcp', { app: plainApp, entry })).toThrow(/gatehouse build failed.*nowhere/s);
});

test('context gives an outside issuer and the settings of sign-in, as text or as JSON', () => {
  const template = read(
    reference({
      ...outside,
      pageClientId: 'page',
      routeScopes: 'false',
      allScopesAtSignIn: true,
      allowedOrigins: 'https://a.example, https://b.example',
      disabledModules: ['system'],
    }),
  );
  expect(template.one('ApiGatewayV2::Authorizer').JwtConfiguration.Audience).toEqual([outside.audience]);
  expect(template.routes()['POST /mcp']).not.toHaveProperty('AuthorizationScopes');
  expect(template.deployment()).toMatchObject({
    issuer: outside.issuer,
    allScopesAtSignIn: true,
    allowedOrigins: ['https://a.example', 'https://b.example'],
    modules: { system: false },
  });
});

test('a custom domain is the only way in, and gets a record in a zone or an output to point at', () => {
  const template = read(reference({ ...domainContext, ...zoneContext }));
  expect(template.output('McpUrl')).toBe('https://mcp.example.com/mcp');
  expect(template.one('ApiGatewayV2::Api').DisableExecuteApiEndpoint).toBe(true);
  expect(template.one('ApiGatewayV2::ApiMapping')).not.toHaveProperty('ApiMappingKey');
  expect(template.one('Route53::RecordSet')).toMatchObject({ Name: 'mcp.example.com.', Type: 'A' });
  expect(read(reference(domainContext)).output('McpDomainTarget')).toBe('<McpDomain.RegionalDomainName>');
});

test.each([
  [{ domainName: 'mcp.example.com' }, /needs both -c domainName=… and -c certificateArn=/],
  [{ ...domainContext, hostedZoneId: 'Z1' }, /needs both -c hostedZoneId/],
  [{ routeScopes: 'no' }, /routeScopes is "no". Give true or false/],
  [{ workerConcurrency: 'many' }, /workerConcurrency is "many". Give a whole number/],
  [{ redirectUris: [1] }, /redirectUris is \[1\]/],
  [{ issuer: '' }, /issuer is ""/],
  [{ ...outside, mfa: 'required' }, /issuer and cognito/],
])('refuses the context %j', (context, message) => {
  expect(() => reference(context)).toThrow(message);
});
