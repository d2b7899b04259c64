import type { TestIdentity } from '../../src/dev/testing/index.js';
import { appOf } from '../support/apps.js';
import { connect, eras, modern } from '../support/mcp.js';

let ran = 0;
const app = appOf(
  {
    open: { run: () => ++ran },
    write: { access: { roles: ['editor', 'admin'], scopes: ['notes:write', 'notes:publish'] }, run: () => ++ran },
    read: { access: { scopes: ['notes:read'] } },
  },
  { allowedOrigins: ['https://app.test'] },
);
const metadata = 'resource_metadata="https://gatehouse.test/.well-known/oauth-protected-resource/mcp"';

beforeEach(() => (ran = 0));

describe.each(eras)('on %s', (version) => {
  const write = (identity: TestIdentity) => connect(app, version, identity).call('t_write');

  test.each(['editor', 'admin'])('the one role %s, with all the scopes, is enough', async (role) => {
    expect((await write({ roles: [role] })).envelope.data).toBe(1);
  });

  test.each([[[]], [['Editor']], [['editors', 'not admin']]])(
    'the roles %j are forbidden, before scopes are asked for',
    async (roles) => {
      const { status, headers, envelope } = await write({ roles, scopes: [] });
      expect([status, headers['www-authenticate'], ran]).toEqual([200, undefined, 0]);
      expect(envelope.error).toMatchObject({ code: 'FORBIDDEN', detail: 'This needs one of the roles editor, admin.' });
    },
  );

  test("a missing scope is a 403 that asks for it along with the app's scopes already held", async () => {
    const { status, headers, error } = await write({
      roles: ['admin'],
      scopes: ['openid', 'notes:read', 'notes:write'],
    });
    expect([status, error.data.detail, ran]).toEqual([403, 'The token lacks the scope notes:publish.', 0]);
    expect(headers['www-authenticate']).toBe(
      `Bearer error="insufficient_scope", scope="mcp:tools notes:write notes:read notes:publish", ${metadata}`,
    );
  });

  test.each(['other', 'mcp:tools2', undefined])('the function itself refuses the scope claim %j', async (scope) => {
    const { status, headers } = await connect(app, version, { claims: { scope } }).call('t_open');
    expect([status, ran]).toEqual([403, 0]);
    expect(headers['www-authenticate']).toBe(`Bearer error="insufficient_scope", scope="mcp:tools", ${metadata}`);
  });
});

test('an app can ask for all its scopes at first sign-in', async () => {
  const { http } = connect(app, modern, {}, { deployment: { allScopesAtSignIn: true } });
  const { json } = await http('GET', '/.well-known/oauth-protected-resource');
  expect(json.scopes_supported).toEqual(['mcp:tools', 'notes:write', 'notes:publish', 'notes:read']);
});

describe('Origin', () => {
  const { call, http } = connect(app, modern, {}, { deployment: { allowedOrigins: ['http://localhost:6274'] } });

  test.each([undefined, 'https://gatehouse.test', 'https://app.test', 'http://localhost:6274'])(
    '%s is served',
    async (origin) => {
      expect((await call('t_open', {}, { origin })).envelope.data).toBe(1);
    },
  );

  test.each([
    'https://other.test',
    'https://app.test.other.test',
    'http://app.test',
    'https://app.test:8443',
    'null',
    '',
  ])('%j gets 403, whatever Host says', async (origin) => {
    const { status, json, headers } = await call('t_open', {}, { origin, host: 'other.test' });
    expect([status, json.detail, ran]).toEqual([403, expect.stringContaining('allowedOrigins'), 0]);
    expect(headers).not.toHaveProperty('access-control-allow-origin');
    expect((await http('GET', '/mcp', undefined, { origin })).status).toBe(403);
  });
});

test('a request that is turned away before any call leaves its reason in the log, and nothing that it sent', async () => {
  const lacking = connect(app, modern, { claims: { scope: 'other' } });
  await lacking.call('t_open');
  await lacking.call('t_open', {}, { origin: 'https://elsewhere.test' });
  const unsigned = connect(app, modern, { claims: { token_use: 'id' } });
  await unsigned.call('t_open');
  expect([...lacking.logs, ...unsigned.logs]).toMatchObject([
    { message: 'refused', status: 403, reason: 'The token lacks the scope mcp:tools.' },
    { message: 'refused', status: 403, reason: 'The origin is not in allowedOrigins.' },
    { message: 'refused', status: 401, reason: 'This is an ID token. Send the access token.' },
  ]);
});
