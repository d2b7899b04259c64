import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import type { CfnUserPool } from 'aws-cdk-lib/aws-cognito';
import { Validations } from 'aws-cdk-lib/core';
import { createServer } from '../../src/app.js';
import { appWith, fullApp, plainApp } from './apps.js';
import { certificateArn, outside, read, serviceOf, synth, type Settings } from './template.js';

const resource = '<McpApi.ApiEndpoint>/mcp';
const login = 'https://<McpUserPoolDomain>.auth.<AWS::Region>.amazoncognito.com';

/** What the function would serve, given the deployment in the template. */
async function served(deployment: any, path: string) {
  const response = await createServer(plainApp, deployment).handle({ method: 'GET', url: path });
  return JSON.parse(response.body);
}

describe('Cognito, by default', () => {
  const template = synth();

  test('has a pool that nobody can join or register with, and that outlives the stack', () => {
    expect(template.resources('Cognito::UserPool')[0].DeletionPolicy).toBe('RetainExceptOnCreate');
    expect(template.one('Cognito::UserPool').AdminCreateUserConfig).toEqual({ AllowAdminCreateUserOnly: true });
    expect(template.one('Cognito::UserPool')).not.toHaveProperty('DcrConfiguration');
    expect(template.deployment().refusesRegisteredClients).toBe(true);
    expect(template.all('Cognito::CIMDPolicy')).toEqual([]);
    expect(template.one('Cognito::UserPoolGroup').GroupName).toBe('clerk');
  });

  test("has managed login at a name made from the stack's id, with a style for the client", () => {
    expect(template.one('Cognito::UserPoolDomain')).toMatchObject({
      ManagedLoginVersion: 2,
      Domain: expect.stringMatching(/^mcp-[0-9a-f]{6}-<part of <AWS::StackId>>$/),
    });
    expect(template.one('Cognito::ManagedLoginBranding').ClientId).toBe('<McpClient>');
  });

  test('has a public client for the code flow alone, made after its scopes', () => {
    const [{ Properties: client, DependsOn }] = template.resources('Cognito::UserPoolClient');
    expect(client).toMatchObject({
      GenerateSecret: false,
      AllowedOAuthFlows: ['code'],
      ExplicitAuthFlows: ['ALLOW_USER_SRP_AUTH'],
      RefreshTokenRotation: { Feature: 'ENABLED' },
      AllowedOAuthScopes: expect.arrayContaining([`${resource}/mcp:tools`, `${resource}/bills:read`]),
      CallbackURLs: expect.arrayContaining([
        'https://claude.ai/api/mcp/auth_callback',
        'https://claude.com/api/mcp/auth_callback',
        'http://127.0.0.1:33418',
        'https://vscode.dev/redirect',
        'http://localhost:8787/callback',
        'cursor://anysphere.cursor-mcp/oauth/callback',
        'https://www.cursor.com/agents/mcp/oauth/callback',
      ]),
    });
    expect(DependsOn).toEqual([expect.stringMatching(/^McpResourceServer/)]);
  });

  test.each([
    ['Claude Code', 'http://localhost:51004/callback'],
    ['Codex', 'http://127.0.0.1:51004/callback'],
    ['Gemini CLI', 'http://localhost:51004/oauth/callback'],
    ['OpenCode', 'http://127.0.0.1:19876/mcp/oauth/callback'],
    ['Copilot CLI', 'http://127.0.0.1:51004/'],
  ])("allows the redirect of %s, by Cognito's rule that a loopback port is ignored", (_agent, redirect) => {
    const portless = (uri: string) => uri.replace(/^(http:\/\/(?:localhost|127\.0\.0\.1)):\d+/, '$1');
    expect(template.one('Cognito::UserPoolClient').CallbackURLs.map(portless)).toContain(portless(redirect));
  });

  test('gives the client id and the command that adds a user', () => {
    expect(template.output('McpClientId')).toBe('<McpClient>');
    expect(template.output('McpAddUserCommand')).toMatch(/^aws cognito-idp admin-create-user .*<McpUserPool> /);
    expect(template.output('McpGrantRoleCommand')).toMatch(/admin-add-user-to-group .*--group-name "\$ROLE"$/);
  });
});

test("the manual's way to close a pool passes CDK's validation", () => {
  const { stack, service } = serviceOf();
  const pool = service.userPool!.node.defaultChild as CfnUserPool;
  pool.addPropertyOverride('DcrConfiguration', { EnableStatus: 'Disabled' });
  Validations.of(pool).acknowledge({ id: 'CloudFormation-Validate::F3002', reason: 'Newer than CDK 2.278.' });
  expect(read(stack).one('Cognito::UserPool').DcrConfiguration).toEqual({ EnableStatus: 'Disabled' });
});

const customDomain: Settings = (stack) => ({
  domain: { name: 'mcp.example.com', certificate: Certificate.fromCertificateArn(stack, 'Cert', certificateArn) },
});

test.each<[string, Settings]>([
  ['https://abc.execute-api.example/mcp', {}],
  ['https://mcp.example.com/mcp', customDomain],
])('served metadata, audience, resource server, route scope and output agree on %s', async (url, settings) => {
  const template = synth(settings);
  const deployed = (value: unknown) =>
    JSON.parse(JSON.stringify(value).replaceAll('<McpApi.ApiEndpoint>', 'https://abc.execute-api.example'));
  const metadata = await served(deployed(template.deployment()), '/.well-known/oauth-protected-resource/mcp');
  const { Audience, Issuer } = deployed(template.one('ApiGatewayV2::Authorizer').JwtConfiguration);
  const server = deployed(template.one('Cognito::UserPoolResourceServer'));
  const routeScopes = deployed(template.routes()['POST /mcp'].AuthorizationScopes);

  expect([metadata.resource, ...Audience, server.Identifier, deployed(template.output('McpUrl'))]).toEqual(
    Array(4).fill(url),
  );
  expect(metadata.authorization_servers).toEqual([new URL(url).origin]);
  expect(Issuer).toBe('https://<McpUserPool.ProviderName>');
  expect(routeScopes).toEqual([`${server.Identifier}/${server.Scopes[0].ScopeName}`]);
  expect(metadata.scopes_supported).toEqual([...routeScopes, `${url}/bills:read`]);
});

test('a Cognito machine client is an audience, holds only its scopes, and stands for its roles', () => {
  const template = synth({ machineClients: { nightly: { scopes: ['bills:read'], roles: ['clerk'] }, probe: {} } });
  const [, nightly, probe] = template.all('Cognito::UserPoolClient');
  expect(nightly).toMatchObject({
    GenerateSecret: true,
    AllowedOAuthFlows: ['client_credentials'],
    ExplicitAuthFlows: ['ALLOW_REFRESH_TOKEN_AUTH'],
    AllowedOAuthScopes: [`${resource}/mcp:tools`, `${resource}/bills:read`],
  });
  expect(probe.AllowedOAuthScopes).toEqual([`${resource}/mcp:tools`]);
  const ids = ['<McpMachinenightly>', '<McpMachineprobe>'];
  expect(template.one('ApiGatewayV2::Authorizer').JwtConfiguration.Audience).toEqual([resource, ...ids]);
  expect(template.deployment().machineClients).toEqual({
    [ids[0]!]: { roles: ['clerk'], scopes: ['bills:read'] },
    [ids[1]!]: {},
  });
  expect(template.output('McpMachineClientIdnightly')).toBe(ids[0]);
  expect(template.output('McpTokenUrl')).toBe(`${login}/oauth2/token`);
});

test('the hosted page has a client of its own, whose tokens open no route', () => {
  const template = synth({ app: fullApp });
  expect(template.all('Cognito::UserPoolClient')[1]).toMatchObject({
    GenerateSecret: false,
    AllowedOAuthScopes: ['openid'],
    CallbackURLs: ['<McpApi.ApiEndpoint>/_ask/callback'],
  });
  expect(template.deployment().pageClientId).toBe('<McpPageClient>');
  expect(template.all('Cognito::ManagedLoginBranding').map(({ ClientId }) => ClientId)).toContain('<McpPageClient>');
  expect(template.one('ApiGatewayV2::Authorizer').JwtConfiguration.Audience).toEqual([resource]);
});

describe("Cognito's options", () => {
  const urls = Array.from({ length: 6 }, (_, index) => `https://client${index}.example/*`);
  const cognito = {
    domainPrefix: 'billing',
    redirectUris: ['https://chatgpt.com/connector/oauth/1'],
    clientMetadataUrls: urls,
    serveIssuerMetadata: true,
  };
  const template = synth({ cognito, origin: 'https://mcp.example.com' });

  test('add a redirect and name the login domain', () => {
    expect(template.one('Cognito::UserPoolClient').CallbackURLs).toContain(cognito.redirectUris[0]);
    expect(template.one('Cognito::UserPoolDomain').Domain).toBe('billing');
  });

  test('put five metadata URLs in a policy', () => {
    expect(template.all('Cognito::CIMDPolicy')).toMatchObject([
      { ClientId: '<McpClient>', UserPoolId: '<McpUserPool>', URLPatterns: urls.slice(0, 5) },
      { ClientId: '<McpClient>', PolicyName: expect.stringMatching(/^.{1,32}$/), URLPatterns: urls.slice(5) },
    ]);
  });

  test("serve an RFC 8414 document at our origin, while the authorizer keeps Cognito's issuer", async () => {
    const deployment = template.deployment();
    expect(template.routes()['GET /.well-known/oauth-authorization-server'].AuthorizationType).toBe('NONE');
    expect(await served(deployment, '/.well-known/oauth-authorization-server')).toMatchObject({
      issuer: 'https://mcp.example.com',
      authorization_endpoint: `${login}/oauth2/authorize`,
      token_endpoint: `${login}/oauth2/token`,
      code_challenge_methods_supported: ['S256'],
      client_id_metadata_document_supported: true,
    });
    const metadata = await served(deployment, '/.well-known/oauth-protected-resource');
    expect(metadata.authorization_servers).toEqual(['https://mcp.example.com']);
    expect(template.one('ApiGatewayV2::Authorizer').JwtConfiguration.Issuer).toBe('https://<McpUserPool.ProviderName>');
  });

  test('advertise no way to register that is off', () => {
    const { issuerMetadata } = synth({ cognito: { serveIssuerMetadata: true } }).deployment();
    expect(issuerMetadata).not.toHaveProperty('registration_endpoint');
    expect(issuerMetadata).not.toHaveProperty('client_id_metadata_document_supported');
  });
});

test('an outside issuer with no client for the hosted page deploys, with a warning that says how to add one', () => {
  const warning = Match.stringLikeRegexp('/_ask/callback.*set pageClientId');
  Annotations.fromStack(serviceOf({ app: fullApp, ...outside }).stack).hasWarning('*', warning);
  Annotations.fromStack(serviceOf({ app: fullApp, ...outside, pageClientId: 'p' }).stack).hasNoWarning('*', warning);
});

test('an outside issuer gets no Cognito, and its audience does not change the resource', () => {
  const settings = {
    scopePrefix: 'api://billing/',
    pageClientId: 'page',
    allScopesAtSignIn: true,
    documentationUrl: 'https://example.com/"help"',
  };
  const template = synth({ app: fullApp, ...outside, ...settings, machineClients: { 'a.b': { roles: ['clerk'] } } });
  expect(JSON.stringify(template.json)).not.toContain('AWS::Cognito');
  expect(template.one('ApiGatewayV2::Authorizer').JwtConfiguration).toEqual({
    Issuer: outside.issuer,
    Audience: [outside.audience],
  });
  expect(template.routes()['POST /mcp'].AuthorizationScopes).toEqual(['mcp:tools', 'api://billing/mcp:tools']);
  expect(template.output('McpUrl')).toBe(resource);
  expect(template.deployment()).toEqual({
    origin: '<McpApi.ApiEndpoint>',
    issuer: outside.issuer,
    machineClients: { 'a.b': { roles: ['clerk'], scopes: ['mcp:tools'] } },
    ...settings,
  });
});

test('routeScopes: false keeps the authorizer and drops the scope', () => {
  const route = synth({ routeScopes: false }).routes()['POST /mcp'];
  expect(route.AuthorizationType).toBe('JWT');
  expect(route).not.toHaveProperty('AuthorizationScopes');
});

test('verifyInFunction moves the audiences from the authorizer to the function', () => {
  const template = synth({ verifyInFunction: true, machineClients: { probe: {} } });
  expect(template.all('ApiGatewayV2::Authorizer')).toEqual([]);
  expect(template.routes()['POST /mcp'].AuthorizationType).toBe('NONE');
  expect(template.deployment().verify).toEqual({ audiences: [resource, '<McpMachineprobe>'] });
  expect(synth().deployment()).not.toHaveProperty('verify');
});

const guarded = (access: object) => ({ app: appWith({ get: { access } }) });

test.each<[Settings, RegExp]>([
  [{ issuer: outside.issuer }, /issuer needs an audience.*-c audience=/],
  [{ ...outside, audience: '' }, /issuer needs an audience/],
  [{ ...outside, issuer: 'http://login.example.com' }, /not an HTTPS URL/],
  [{ ...outside, issuer: 'login.example.com' }, /not an HTTPS URL/],
  [{ ...outside, issuer: 'https://login.example.com/?tenant=1' }, /without a query/],
  [{ ...outside, issuer: '' }, /not an HTTPS URL/],
  [{ ...outside, cognito: {} }, /Leave one of them out/],
  [{ cognito: { dynamicRegistration: true } as never }, /dynamicRegistration is refused.*close the pool/],
  [{ audience: 'x' }, /audience describes an outside issuer/],
  [{ pageClientId: 'x' }, /pageClientId describes an outside issuer/],
  [{ machineClients: { job: { scopes: ['bills:red'] } } }, /"bills:red".* only mcp:tools, bills:read/],
  [{ machineClients: { 'a/b': {} } }, /has the name "a\/b"/],
  [{ cognito: { domainPrefix: 'my-aws-pool' } }, /without "aws"/],
  [{ cognito: { loginUrl: 'https://auth.example.com' } }, /set cognito.domainPrefix/],
  [{ cognito: { redirectUris: ['http://app.example/callback'] } }, /http only on loopback/],
  [{ cognito: { redirectUris: ['/callback'] } }, /Give a whole URI/],
  [{ cognito: { clientMetadataUrls: ['https://*'] } }, /refuses the client metadata URL/],
  [{ cognito: { clientMetadataUrls: ['https://*.example/*'] } }, /one \* at most/],
  [{ cognito: { clientMetadataUrls: ['https://claude.ai*'] } }, /matches strangers' hosts/],
  [{ cognito: { clientMetadataUrls: ['https://*example.com/client.json'] } }, /matches strangers' hosts/],
  [{ cognito: { clientMetadataUrls: ['https://*.com/client.json'] } }, /matches strangers' hosts/],
  [{ cognito: { clientMetadataUrls: Array(51).fill('https://a.example/c') } }, /over 50 URLs/],
  [guarded({ scopes: ['files/read'] }), /refuses the "\/" in the scope "files\/read"/],
  [guarded({ scopes: Array.from({ length: 46 }, (_, index) => `s${index}`) }), /47 scopes.* room for 46/],
  [guarded({ roles: ['not operator'] }), /"not operator" cannot be a Cognito group/],
])('refuses wrong setting %#, with the fix', (settings, message) => {
  expect(() => serviceOf(settings)).toThrow(message);
});

test.each([
  [{ scopes: 'bills:read' }, 'machineClients.job.scopes is "bills:read". Give a list.'],
  [{ roles: 'operator' }, 'machineClients.job.roles is "operator". Give a list.'],
  [{ roles: [7] }, 'machineClients.job.roles[0] is 7. Give a name.'],
  [{ role: ['operator'] }, 'machineClients.job has the unknown key "role". Did you mean "roles"?'],
  [['bills:read'], 'machineClients.job is ["bills:read"]. Give an object'],
  [null, 'machineClients.job is null. Give an object'],
])('refuses the machine client %j, with either issuer', (job, message) => {
  const machineClients = { job: job as never };
  expect(() => serviceOf({ machineClients })).toThrow(message);
  expect(() => serviceOf({ ...outside, machineClients })).toThrow(message);
});
