import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { UserPool } from 'aws-cdk-lib/aws-cognito';
import { createServer } from '../../src/app.js';
import { appWith, plainApp } from './apps.js';
import { read, serviceOf, synth } from './template.js';
import { identityProviders } from './variants.js';
import { silent } from '../support/telemetry.js';

const app = appWith(
  {
    whoami: { rest: 'GET /whoami', run: (_input: unknown, { caller }: any) => ({ tenant: caller.tenant }) },
    pay: { task: 'optional', asks: { sure: { approval: { roles: ['lead'] } } } },
  },
  { tenant: 'tenant' },
);
const { stack } = serviceOf({ app, cognito: { identityProviders }, machineClients: { nightly: {} } });
const template = read(stack);
const { acme, globex } = identityProviders;
const login = 'https://<McpUserPoolDomain>.auth.<AWS::Region>.amazoncognito.com';

test('each provider is added to the pool under its tenant, with only an unverified email mapped', () => {
  expect(template.all('Cognito::UserPoolIdentityProvider')).toEqual([
    {
      UserPoolId: '<McpUserPool>',
      ProviderName: 'acme',
      ProviderType: 'OIDC',
      IdpIdentifiers: ['acme.example'],
      AttributeMapping: { email: 'email' },
      ProviderDetails: {
        oidc_issuer: 'https://login.acme.example',
        client_id: 'desk',
        client_secret: '{{resolve:secretsmanager:acme:SecretString:::}}',
        authorize_scopes: 'openid email',
        attributes_request_method: 'GET',
      },
    },
    {
      UserPoolId: '<McpUserPool>',
      ProviderName: 'globex',
      ProviderType: 'SAML',
      AttributeMapping: { email: 'http://schemas.xmlsoap.org/ws/2005/05/identity/claims/emailaddress' },
      ProviderDetails: { MetadataURL: 'https://sso.globex.example/metadata.xml' },
    },
  ]);
  expect(Annotations.fromStack(stack).findWarning('*', Match.anyValue())).toEqual([]);
});

test("the MCP client, the staff's and the page's offer them, and no machine's does", () => {
  const all = ['COGNITO', '<McpProvideracme>', '<McpProviderglobex>'];
  const offered = template.all('Cognito::UserPoolClient').map((client) => client.SupportedIdentityProviders);
  expect(offered).toEqual([all, all, ['COGNITO'], all]);
});

test('the authorizer stays, the pool has no trigger, and turning them on changes no other resource of the pool', () => {
  const without = synth({ app, machineClients: { nightly: {} } });
  expect(template.one('Cognito::UserPool')).not.toHaveProperty('LambdaConfig');
  for (const type of ['Cognito::UserPool', 'ApiGatewayV2::Authorizer', 'ApiGatewayV2::Route'])
    expect(template.all(type)).toEqual(without.all(type));
  expect(Object.keys(template.json.Resources)).toEqual(expect.arrayContaining(Object.keys(without.json.Resources)));
});

test("the outputs give what a customer's administrator must enter", () => {
  expect(['McpOidcRedirectUri', 'McpSamlReplyUrl', 'McpSamlEntityId'].map(template.output)).toEqual([
    `${login}/oauth2/idpresponse`,
    `${login}/saml2/idpresponse`,
    'urn:amazon:cognito:sp:<McpUserPool>',
  ]);
});

test.each([
  ['a new pool', '<McpUserPool>', () => template],
  [
    "a team's own",
    'eu-west-1_abc',
    () =>
      synth((own) => ({
        app,
        cognito: { identityProviders, userPool: UserPool.fromUserPoolId(own, 'Pool', 'eu-west-1_abc') },
      })),
  ],
])('with %s, the deployed function takes the tenant from the group that Cognito makes', async (_pool, id, made) => {
  const deployment = { ...made().deployment(), origin: 'https://mcp.example.com' };
  const claims = { sub: 'ann', scope: 'mcp:tools', 'cognito:groups': [`${id}_globex`] };
  const { body } = await createServer(app, deployment, { telemetry: silent }).handle(
    { method: 'GET', url: '/whoami' },
    claims,
  );
  expect(JSON.parse(body)).toEqual({ tenant: 'globex' });
});

test('a secret that would stand in the template as text gets a warning', () => {
  const plain = serviceOf({
    app,
    cognito: { identityProviders: { acme: { oidc: { ...acme.oidc, clientSecret: 'hush' } } } },
  });
  Annotations.fromStack(plain.stack).hasWarning(
    '*',
    Match.stringLikeRegexp('acme.oidc.clientSecret is in the template'),
  );
});

test('an app without tenants is refused', () => {
  expect(() => serviceOf({ app: plainApp, cognito: { identityProviders } })).toThrow(/the app has none.*Set tenant/);
});

test.each<[unknown, RegExp]>([
  [[acme], /Give an object/],
  [{ acme: null }, /identityProviders.acme is null. Give an object/],
  [{ acme: {} }, /needs either oidc or saml/],
  [{ acme: { ...acme, ...globex } }, /needs either oidc or saml/],
  [{ acme: { ...globex, domain: 'acme.example' } }, /unknown key "domain"/],
  [{ acme_eu: globex }, /the name "acme_eu"/],
  [{ hp: globex }, /3 to 32/],
  [{ Google: globex }, /none of Cognito's own names/],
  [{ acme, Acme: globex }, /the name "acme" twice/],
  [{ acme, globex: { ...globex, domains: ['Acme.example'] } }, /the domain "acme.example" twice/],
  [{ acme: { ...globex, domains: ['@acme.example'] } }, /acme.domains is/],
  [{ acme: { ...globex, domains: 'acme.example' } }, /acme.domains is/],
  [{ acme: { saml: { metadataUrl: 'http://sso.example' } } }, /metadataUrl is .* Give an HTTPS URL/],
  [
    { acme: { oidc: { ...acme.oidc, issuer: 'https://a.example/.well-known/openid-configuration' } } },
    /discovery document/,
  ],
  [{ acme: { oidc: { ...acme.oidc, clientSecret: undefined } } }, /needs the clientSecret/],
])('refuses the providers number %#, with the fix', (given, message) => {
  expect(() => serviceOf({ app, cognito: { identityProviders: given as never } })).toThrow(message);
});
