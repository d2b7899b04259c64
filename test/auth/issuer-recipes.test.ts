import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { createHandler } from '../../src/aws/handler.js';
import { manifestOf } from '../../src/manifest.js';
import type { App } from '../../src/core/definitions/app.js';
import type { Deployment } from '../../src/core/deployment.js';
import { createAuthorizer } from '../../src/dev/local/gateway/authorizer.js';
import { createGateway } from '../../src/dev/local/gateway/gateway.js';
import { app as reference } from '../../src/service/app.js';
import { toolCall } from '../support/mcp.js';

// Each recipe of docs/sign-in.md, with tokens of that issuer's shape, through the authorizer that flattens them.

const origin = 'https://mcp.example.com';
const resource = `${origin}/mcp`;
const { privateKey, publicKey } = await generateKeyPair('RS256');
const jwks = { keys: [{ ...(await exportJWK(publicKey)), kid: 'key' }] };
const telemetry = {
  log: (level: string, ...rest: unknown[]) => level === 'error' && console.error(...rest),
  measure() {},
  span: (_: string, work: any) => work(() => undefined),
};

interface Recipe extends Partial<Deployment> {
  issuer: string;
  audiences: string[];
  routeScopes?: string[];
  app?: Partial<App>;
}

function deploy({ audiences, routeScopes = ['mcp:tools'], app: settings, ...deployment }: Recipe) {
  const app = { ...reference, ...settings };
  const environment = { GATEHOUSE_DEPLOYMENT: JSON.stringify({ origin, ...deployment }) };
  const handler = createHandler(app, { environment, telemetry });
  const context = { awsRequestId: 'request', getRemainingTimeInMillis: () => 30_000 };
  const gateway = createGateway({
    manifest: manifestOf(app),
    authorizer: createAuthorizer({ issuer: deployment.issuer, jwks, audiences, routeScopes }),
    invoke: async (event) => JSON.stringify(await handler(JSON.parse(event), context as any)),
    onFailure: console.error,
  });
  return async (claims: object, name = 'system_whoami') => {
    const signer = new SignJWT({ iss: deployment.issuer, ...claims }).setProtectedHeader({ alg: 'RS256', kid: 'key' });
    const token = await signer.setIssuedAt().setExpirationTime('1h').sign(privateKey);
    const { status, headers, body } = await gateway({
      method: 'POST',
      url: '/mcp',
      headers: {
        authorization: [`Bearer ${token}`],
        'content-type': ['application/json'],
        'mcp-protocol-version': ['2025-11-25'],
      },
      body: Buffer.from(JSON.stringify(toolCall(name))),
    });
    return {
      status,
      challenge: headers['www-authenticate'],
      data: JSON.parse(body.toString()).result?.structuredContent,
    };
  };
}

const both = ['mcp:tools', 'system:read'];

test.each([{ typ: 'ID' }, { nonce: 'n' }, { at_hash: 'h' }])(
  "an ID token with %j gets 401, even with the right audience and a machine client's id",
  async (mark) => {
    const machineClients = { shared: { roles: ['operator'] } };
    const call = deploy({
      issuer: 'https://login.example.com',
      audiences: ['shared'],
      routeScopes: [],
      machineClients,
    });
    const token = { sub: 'u', aud: 'shared', azp: 'shared' };
    expect([(await call(token)).status, (await call({ ...token, ...mark })).status]).toEqual([200, 401]);
  },
);

describe('Cognito', () => {
  const call = deploy({
    issuer: 'https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_Example',
    audiences: [resource, 'nightly'],
    routeScopes: [`${resource}/mcp:tools`],
    scopePrefix: `${resource}/`,
    machineClients: { nightly: { roles: ['operator'] } },
    refusesRegisteredClients: true,
  });
  const user = {
    sub: 'u',
    aud: resource,
    client_id: 'public',
    token_use: 'access',
    scope: `${resource}/mcp:tools`,
    'cognito:groups': ['operator', 'not admin'],
  };

  test('a user has short scopes and whole group names, and is asked to step up with the prefix', async () => {
    expect((await call(user)).data).toEqual({
      subject: 'u',
      clientId: 'public',
      roles: ['operator', 'not admin'],
      scopes: ['mcp:tools'],
    });
    expect(await call(user, 'system_info')).toMatchObject({
      status: 403,
      challenge: expect.stringContaining(`scope="${resource}/mcp:tools ${resource}/system:read"`),
    });
  });

  test('a machine has no audience, and gets its configured roles', async () => {
    const machine = {
      sub: 'nightly',
      client_id: 'nightly',
      token_use: 'access',
      scope: both.map((scope) => `${resource}/${scope}`).join(' '),
    };
    expect((await call(machine)).data).toEqual({
      subject: 'nightly',
      clientId: 'nightly',
      roles: ['operator'],
      scopes: both,
    });
    expect((await call({ ...machine, client_id: 'other' })).status).toBe(401);
  });

  test('a client that registered itself is refused, and is not sent to sign in again', async () => {
    expect(await call({ ...user, client_id: 'dcr_1example23456789' })).toEqual({ status: 403 });
  });

  test("a user's token that is not bound to the resource is refused", async () => {
    expect((await call({ ...user, aud: undefined })).status).toBe(401);
  });
});

describe('Auth0', () => {
  const issuer = 'https://example.eu.auth0.com/';
  const call = deploy({ issuer, audiences: [resource] });
  const user = {
    sub: 'auth0|1',
    aud: [resource, `${issuer}userinfo`],
    azp: 'public',
    scope: 'mcp:tools system:read',
    permissions: ['operator'],
  };

  test('a user', async () => {
    expect((await call(user)).data).toEqual({
      subject: 'auth0|1',
      clientId: 'public',
      roles: ['operator'],
      scopes: both,
    });
    expect((await call({ ...user, iss: issuer.slice(0, -1) })).status).toBe(401);
  });

  test('a machine', async () => {
    const machine = {
      sub: 'm@clients',
      aud: resource,
      azp: 'm',
      gty: 'client-credentials',
      scope: 'mcp:tools',
      permissions: [],
    };
    expect((await call(machine)).data).toEqual({
      subject: 'm@clients',
      clientId: 'm',
      roles: [],
      scopes: ['mcp:tools'],
    });
  });
});

describe('Entra ID', () => {
  const recipe = {
    issuer: 'https://login.microsoftonline.com/tenant/v2.0',
    audiences: ['api-client-id'],
    scopePrefix: `${resource}/`,
    machineClients: { daemon: { scopes: both } },
  };
  const [scoped, unscoped] = [deploy(recipe), deploy({ ...recipe, routeScopes: [] })];
  const user = {
    sub: 'pairwise',
    aud: 'api-client-id',
    azp: 'public',
    scp: 'mcp:tools',
    roles: ['operator'],
    ver: '2.0',
  };
  const machine = {
    sub: 'object-id',
    aud: 'api-client-id',
    azp: 'daemon',
    roles: ['operator'],
    idtyp: 'app',
    ver: '2.0',
  };

  test('a user has scopes without the prefix, and is asked to step up with it', async () => {
    expect((await scoped(user)).data).toEqual({
      subject: 'pairwise',
      clientId: 'public',
      roles: ['operator'],
      scopes: ['mcp:tools'],
    });
    expect((await scoped(user, 'system_info')).challenge).toContain(`${resource}/system:read`);
  });

  test('a machine has no scope claim, so it passes only with the scope left off the routes', async () => {
    expect((await scoped(machine)).status).toBe(403);
    expect((await unscoped(machine)).data).toEqual({
      subject: 'object-id',
      clientId: 'daemon',
      roles: ['operator'],
      scopes: both,
    });
  });

  test.each([
    ['a machine that is not listed', { ...machine, azp: 'other' }],
    ['a user without the base scope', { ...user, scp: 'system:read' }],
    [
      "an ID token of the API's own registration",
      { sub: 'pairwise', aud: 'api-client-id', nonce: 'n', roles: ['operator'] },
    ],
  ])('the function then still refuses %s', async (_, claims) => {
    expect([401, 403]).toContain((await unscoped(claims)).status);
  });
});

describe('Okta', () => {
  const call = deploy({
    issuer: 'https://example.okta.com/oauth2/default',
    audiences: ['api://default'],
    machineClients: { service: { roles: ['operator'] } },
  });

  test('a user', async () => {
    const user = {
      sub: 'u',
      aud: 'api://default',
      cid: 'public',
      uid: '00u1',
      scp: both,
      groups: ['Everyone', 'On call'],
    };
    expect((await call(user)).data).toEqual({
      subject: 'u',
      clientId: 'public',
      roles: ['Everyone', 'On call'],
      scopes: both,
    });
  });

  test('a machine', async () => {
    const machine = { sub: 'service', aud: 'api://default', cid: 'service', scp: both };
    expect((await call(machine)).data).toEqual({
      subject: 'service',
      clientId: 'service',
      roles: ['operator'],
      scopes: both,
    });
  });
});

describe('Keycloak', () => {
  const recipe = { issuer: 'https://login.example.com/realms/main', audiences: [resource] };
  const user = {
    sub: 'u',
    typ: 'Bearer',
    aud: [resource, 'account'],
    azp: 'public',
    scope: 'mcp:tools',
    realm_access: { roles: ['operator'] },
    resource_access: { mcp: { roles: ['auditor'] }, account: { roles: ['manage-account'] } },
  };

  test("a user has the realm's roles, or one client's with roleClaims", async () => {
    expect((await deploy(recipe)(user)).data).toEqual({
      subject: 'u',
      clientId: 'public',
      roles: ['operator'],
      scopes: ['mcp:tools'],
    });
    expect((await deploy({ ...recipe, app: { roleClaims: ['resource_access.mcp.roles'] } })(user)).data.roles).toEqual([
      'auditor',
    ]);
  });

  test('a service account, which needs the audience mapper too', async () => {
    const machine = { ...user, sub: 's', azp: 'service', client_id: 'service' };
    expect((await deploy(recipe)(machine)).data).toMatchObject({
      subject: 's',
      clientId: 'service',
      roles: ['operator'],
    });
    expect((await deploy(recipe)({ ...machine, aud: 'account' })).status).toBe(401);
  });

  const listed = deploy({
    ...recipe,
    app: { tenant: 'org', modules: reference.modules.filter(({ name }) => name === 'system') },
    machineClients: { Nightly: { roles: ['batch'], tenant: 'acme' } },
  });
  const viaNightly = { ...user, azp: 'Nightly', realm_access: undefined };

  test.each([{ preferred_username: 'service-account-nightly' }, { client_id: 'Nightly', clientHost: '192.0.2.7' }])(
    'a service account with %j gets the roles and tenant of its entry',
    async (mark) => expect((await listed({ ...viaNightly, ...mark })).data.roles).toEqual(['batch']),
  );

  test.each(['ada', 'service-account-ada'])('the person %s gets neither through that client', async (name) => {
    expect((await listed({ ...viaNightly, preferred_username: name })).status).toBe(403);
    expect((await listed({ ...viaNightly, preferred_username: name, org: 'globex' })).data.roles).toEqual([]);
  });
});

describe('Zitadel', () => {
  const recipe = { issuer: 'https://example.zitadel.cloud', audiences: ['project'] };
  const user = { sub: '1', aud: ['project'], client_id: 'public', scope: 'mcp:tools' };
  const granted = { operator: { '201': 'acme.example' }, auditor: { '201': 'acme.example' } };

  test("the keys of its claim are the roles, and so are those of one project's with roleClaims", async () => {
    const roles = Object.keys(granted);
    expect((await deploy(recipe)({ ...user, 'urn:zitadel:iam:org:project:roles': granted })).data.roles).toEqual(roles);
    const claim = 'urn:zitadel:iam:org:project:77:roles';
    expect(
      (await deploy({ ...recipe, app: { roleClaims: [claim] } })({ ...user, [claim]: granted })).data.roles,
    ).toEqual(roles);
  });

  test('a key that is switched off is no role', async () => {
    expect((await deploy(recipe)({ ...user, roles: { operator: false, auditor: true } })).data.roles).toEqual([
      'auditor',
    ]);
  });
});
