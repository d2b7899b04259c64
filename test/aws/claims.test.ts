import { createHandler } from '../../src/aws/handler.js';
import type { App, Deployment } from '../../src/index.js';
import { appOf } from '../support/apps.js';
import { silent } from '../support/telemetry.js';
import { toolCall } from '../support/mcp.js';

const app = appOf({
  caller: { run: (_input, { caller }) => caller },
  hang: { run: () => new Promise(() => undefined) },
});
const base = { iss: 'https://issuer.test', sub: 'ada', exp: 1_900_000_000, scope: 'mcp:tools', client_id: 'cli' };
const verified = { ...base, exp: '1900000000' };
const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');
const jwt = (claims: object = {}) => `${encode({ alg: 'RS256' })}.${encode({ ...base, ...claims })}.c2lnbmF0dXJl`;
const bodyFor = (name: string) => JSON.stringify(toolCall(name));

interface Given {
  authorizer?: object;
  authorization?: string;
  event?: object;
  stage?: string;
  settings?: Partial<App>;
  deployment?: Partial<Deployment>;
  context?: object;
  region?: string;
}

/** Written out by hand, so that these tests do not rest on the local gateway's idea of an event. */
async function invoke({
  authorizer,
  authorization,
  event,
  stage = '$default',
  settings,
  deployment = {},
  context,
  region = 'eu-west-1',
}: Given) {
  const environment = { AWS_REGION: region, GATEHOUSE_DEPLOYMENT: JSON.stringify(deployment) };
  const handler = createHandler({ ...app, ...settings }, { environment, telemetry: silent });
  const whole = {
    version: '2.0',
    routeKey: 'POST /mcp',
    rawPath: '/mcp',
    rawQueryString: '',
    headers: { host: 'other.test', ...(authorization !== undefined && { authorization }) },
    requestContext: { apiId: 'abc123', stage, http: { method: 'POST' }, authorizer },
    body: bodyFor('t_caller'),
    isBase64Encoded: false,
    ...event,
  };
  const { statusCode, headers, body = '' } = await handler(whole as any, context);
  const envelope = statusCode === 200 ? JSON.parse(JSON.parse(body).result.content[0].text) : undefined;
  return { status: statusCode, challenge: headers?.['www-authenticate'], body, envelope, caller: envelope?.data };
}

/** A token with these claims, and what the gateway makes of them. */
const signedIn = (claims: object = {}, flattened: object = claims) => ({
  authorizer: { jwt: { claims: { ...verified, ...flattened }, scopes: null } },
  authorization: `Bearer ${jwt(claims)}`,
});

describe('a route that lost its authorizer is closed', () => {
  test.each([undefined, {}, { jwt: {} }, { jwt: { claims: null } }, { jwt: { claims: {} } }, { lambda: verified }])(
    'the authorizer context %j is a 401, with or without a token',
    async (authorizer) => {
      for (const authorization of [undefined, `Bearer ${jwt()}`]) {
        expect(await invoke({ authorizer, authorization })).toMatchObject({
          status: 401,
          challenge: expect.stringMatching(/^Bearer /),
        });
      }
    },
  );

  test("the gateway's address is in its region's partition", async () => {
    expect((await invoke({ region: 'cn-north-1' })).challenge).toContain('.execute-api.cn-north-1.amazonaws.com.cn/');
  });

  test("the challenge points to the gateway's own address, not to the Host header's", async () => {
    expect((await invoke({})).challenge).toBe(
      'Bearer scope="mcp:tools", resource_metadata="https://abc123.execute-api.eu-west-1.amazonaws.com/.well-known/oauth-protected-resource/mcp"',
    );
  });
});

describe('the bearer token must be the one that was verified', () => {
  test.each([
    ['has another subject', `Bearer ${jwt({ sub: 'bob' })}`],
    ['has another issuer', `Bearer ${jwt({ iss: 'https://other.test' })}`],
    ['has another expiry', `Bearer ${jwt({ exp: 1_900_000_001 })}`],
    ['has no subject', `Bearer ${jwt({ sub: undefined })}`],
    ['is two tokens', `Bearer ${jwt({ roles: ['operator'] })},Bearer ${jwt()}`],
    ['is no JWT', 'Bearer opaque'],
    ['has another scheme', `Digest ${jwt()}`],
    ['holds no JSON', 'Bearer YQ.YQ.YQ'],
    ['is empty', ''],
  ])('one that %s is a 401', async (_name, authorization) => {
    const { status, body } = await invoke({ ...signedIn(), authorization });
    expect(status).toBe(401);
    expect(body).not.toContain('eyJ');
  });

  test.each([`bearer ${jwt()}`, jwt()])('the scheme may be in lower case or absent (%#)', async (authorization) => {
    expect((await invoke({ ...signedIn(), authorization })).caller.subject).toBe('ada');
  });

  test('an expiry in exponent form agrees', async () => {
    expect((await invoke(signedIn({}, { exp: '1.9e+09' }))).status).toBe(200);
  });

  test('a claim that the authorizer did not pass on is not read from it', async () => {
    expect((await invoke(signedIn({ roles: ['operator'] }, {}))).caller.roles).toEqual([]);
  });

  test('an ID token is a 401', async () => {
    expect(await invoke(signedIn({ token_use: 'id' }))).toMatchObject({
      status: 401,
      body: expect.stringContaining('ID token'),
    });
  });

  test('the handler is not given it', async () => {
    expect((await invoke(signedIn())).body).not.toMatch(/eyJ|c2lnbmF0dXJl/);
  });
});

describe('roles and scopes', () => {
  test.each([
    [{ 'cognito:groups': ['not operator'] }, { 'cognito:groups': '[not operator]' }, ['not operator']],
    [{ role: 'not operator' }, undefined, ['not operator']],
    [{ role: '[not operator]' }, undefined, ['[not operator]']],
    [{ groups: ['a,operator', 7] }, { groups: '[a,operator 7]' }, ['a,operator']],
    [{ realm_access: { roles: ['a b'] } }, { realm_access: 'map[roles:[a b]]' }, ['a b']],
    [
      { role: 'a', roles: ['a', 'b'], permissions: ['c'] },
      { role: 'a', roles: '[a b]', permissions: '[c]' },
      ['a', 'b', 'c'],
    ],
  ])('%j, flattened to %j, gives the roles %j', async (claims, flattened, roles) => {
    expect((await invoke(signedIn(claims, flattened))).caller.roles).toEqual(roles);
  });

  test('roleClaims replaces the usual claims', async () => {
    const name = 'https://app.test/roles';
    const given = signedIn({ [name]: ['a'], role: 'b' }, { [name]: '[a]', role: 'b' });
    expect((await invoke({ ...given, settings: { roleClaims: [name] } })).caller.roles).toEqual(['a']);
  });

  test.each([
    [{ scope: 'mcp:tools x' }, undefined],
    [{ scope: ['mcp:tools', 'x'] }, { scope: '[mcp:tools x]' }],
    [{ scope: undefined, scp: 'mcp:tools x' }, undefined],
    [
      { scope: undefined, scp: ['mcp:tools', 'x'] },
      { scope: undefined, scp: '[mcp:tools x]' },
    ],
  ])('%j gives two scopes', async (claims, flattened) => {
    expect((await invoke(signedIn(claims, flattened))).caller.scopes).toEqual(['mcp:tools', 'x']);
  });

  test('a token with no scope claim is accepted only from a configured machine client', async () => {
    const token = signedIn({ scope: undefined });
    const as = (id: string) => invoke({ ...token, deployment: { machineClients: { [id]: { scopes: ['x'] } } } });
    expect((await as('cli')).caller.scopes).toEqual(['mcp:tools', 'x']);
    expect((await as('another')).status).toBe(403);
  });

  test('a direct invocation, which has no token, is read from the flattened strings', async () => {
    const { authorizer } = signedIn({}, { groups: '[a b]', realm_access: 'map[roles:[c d]]' });
    expect((await invoke({ authorizer })).caller.roles).toEqual(['a', 'b', 'c', 'd']);
  });
});

describe('the event', () => {
  test('may have a base64 body, or a named stage in its path', async () => {
    const event = { body: Buffer.from(bodyFor('t_caller')).toString('base64'), isBase64Encoded: true };
    expect((await invoke({ ...signedIn(), event })).caller.subject).toBe('ada');
    expect((await invoke({ ...signedIn(), stage: 'live', event: { rawPath: '/live/mcp' } })).caller.subject).toBe(
      'ada',
    );
  });

  test('gets its answer before the invocation ends, if that is sooner than the limit', async () => {
    const context = { getRemainingTimeInMillis: () => 600 };
    const { envelope } = await invoke({ ...signedIn(), event: { body: bodyFor('t_hang') }, context });
    expect(envelope.error.code).toBe('DEADLINE_EXCEEDED');
  }, 20_000);
});
