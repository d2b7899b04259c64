// Several instances on one table. The grant is put there as the consent page would; consent.slow.test.ts uses the page.
import { defineConnection } from 'gatehouse-mcp';
import { createServer } from '../../../src/app.js';
import { storageServices } from '../../../src/aws/services.js';
import type { Tokens } from '../../../src/features/connections/oauth/token-request.js';
import { redeemCode } from '../../../src/features/connections/user/authorization.js';
import { listGrants, revised, saveGrant } from '../../../src/features/connections/user/grants.js';
import { userTargetOf } from '../../../src/features/connections/user/source.js';
import { personOf } from '../../../src/core/callers/caller.js';
import { startDynamoDb } from '../../../src/dev/local/dynamodb.js';
import { startSecret } from '../../../src/dev/local/resources/secret.js';
import { appOf } from '../../support/apps.js';
import { endings, problemOf, startHandler } from '../../support/instances.js';
import { problem, relayApp } from './app.js';
import { startMock, status, type Reply } from './mock.js';

const [api, issuer, table, secret] = await Promise.all([startMock(), startMock(), startDynamoDb(), startSecret()]);
afterAll(() => Promise.all([api, issuer, table, secret].map((one) => one.close())));

const environment = { ...table.environment, ...secret.environment, GATEHOUSE_CONNECTION_CRM_SECRET: 'secret' };
const auth = { kind: 'user', clientId: 'id', authorizationUrl: '/auth', tokenUrl: `${issuer.url}/token` } as const;
const crm = (settings = {}) => defineConnection({ name: 'crm', baseUrl: api.url, auth: { ...auth, ...settings } });
const call = (settings = {}) =>
  startHandler(relayApp(crm(settings)), environment)
    .as()
    .call('api.send', {});
const renewed: Reply = () =>
  Response.json({ access_token: 'new-access', refresh_token: 'new-refresh', expires_in: 600 });

const { runtime } = createServer(relayApp(crm()), { origin: 'https://desk.test' }, storageServices(environment));
const target = (await userTargetOf(runtime, crm()))!;
const holder = { person: personOf({ issuer: 'https://issuer.test', subject: 'ada' }) };
const { signal } = new AbortController();
const grants = () => listGrants(runtime, holder.person, signal);

beforeEach(async () => {
  api.answer(status(200));
  issuer.answer(renewed);
  await saveGrant(target, holder, { accessToken: 'old-access', refreshToken: 'old-refresh', renewAt: 1 }, signal);
});

test('instances that want a refresh at once make one, and the table holds no token in the clear', async () => {
  expect(await endings(Array.from({ length: 8 }, () => call()))).toEqual(Array(8).fill('ok'));
  expect(issuer.seen).toHaveLength(1);
  expect(new Set(api.seen.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer new-access']));
  const [grant] = await grants();
  expect(JSON.stringify(grant) + atob(grant!.data.sealedTokens)).not.toMatch(/-access|-refresh/);
});

test('the lease of an instance that died is taken over', async () => {
  await (await runtime.table(signal)).put(revised((await grants())[0]!, { refreshingUntil: Date.now() - 1 }));
  expect(await call()).toMatchObject({ status: 200 });
});

test.each<[string, Reply, string]>([
  ['is down', status(503), 'CONNECTION_FAILED'],
  ['refuses the client', () => Response.json({ error: 'invalid_client' }, { status: 401 }), 'CONNECTION_NOT_SET_UP'],
  ['is busy', () => Response.json({ error: 'temporarily_unavailable' }), 'CONNECTION_FAILED'],
])('a provider that %s costs no grant, and holds up no later call', async (_case, reply, code) => {
  issuer.answer(reply, renewed);
  await expect(call()).rejects.toMatchObject(problem(code));
  expect((await grants())[0]!.data.refreshingUntil).toBeUndefined();
  expect(await call()).toMatchObject({ status: 200 });
});

const refusal =
  (body: object | string, status = 400): Reply =>
  () =>
    new Response(typeof body === 'string' ? body : JSON.stringify(body), { status });

/** Calls with a refresh that gets this answer. Gives the call's problem, and what was logged about the connection. */
async function refreshing(...answer: Parameters<typeof refusal>) {
  issuer.answer(refusal(...answer), renewed);
  const { as, logs } = startHandler(relayApp(crm()), environment);
  const { code } = await problemOf(as().call('api.send', {}));
  return { code, logged: logs.filter(({ connection }) => connection === 'crm').map(({ message }) => message) };
}

test.each<Parameters<typeof refusal>>([
  [{ status: 'BAD_REFRESH_TOKEN' }, 400],
  [{ error: 'invalid_grant', error_description: 'The token was issued to another client_id.' }, 400],
  [{ error: 'unauthorized_client', error_description: 'refresh_token is invalid' }, 403],
  [{ error: 'invalid_request', error_description: 'Value passed for the token was invalid.' }, 400],
  [{ error: { message: 'The session has been invalidated.', code: 190 } }, 400],
  [{ message: 'The token has been revoked.' }, 401],
  [{ ok: false, error: 'token_revoked' }, 200],
  [{ fehler: 'Zugriff widerrufen' }, 403],
  ['Nope', 400],
  [{ success: false, message: 'The refresh token has expired.' }, 200],
  [{ message: 'Refresh token not found' }, 404],
  [{ error: 'invalid_request', error_description: 'No such refresh token for this client_id.' }, 400],
])('a refresh that is refused for good, with %j and %i, leads to consent again', async (...answer) => {
  expect(await refreshing(...answer)).toEqual({
    code: 'CONSENT_REQUIRED',
    logged: expect.arrayContaining(['grant ended']),
  });
  expect(await grants()).toEqual([]);
});

test.each<Parameters<typeof refusal>>([
  [{ error: 'unauthorized_client', error_description: "Grant type 'refresh_token' not allowed for the client." }, 403],
  [{ error: 'unauthorized_client', error_description: 'The client may not use a refresh token.' }, 400],
  [{ error: 'unsupported_grant_type', error_description: 'refresh_token is not valid as a grant type' }, 400],
  [{ error: 'invalid_scope' }, 400],
  [{ error: 'invalid_request', error_description: 'client_secret is missing.' }, 400],
  [{ status: 'BAD_CLIENT_ID', message: 'missing or unknown client id' }, 400],
  [{ ok: false, error: 'bad_client_secret' }, 200],
  [{ error: 'not_found' }, 404],
  ['', 401],
])('a refresh that is refused for our set-up, with %j and %i, keeps the grant and is logged', async (...answer) => {
  expect(await refreshing(...answer)).toEqual({
    code: 'CONNECTION_NOT_SET_UP',
    logged: expect.arrayContaining(['connection not set up']),
  });
  expect(await call()).toMatchObject({ status: 200 });
});

test.each<Parameters<typeof refusal>>([
  [{ ok: false, error: 'ratelimited' }, 200],
  [{ error: 'Access Denied', error_description: 'You have made too many requests continuously.' }, 400],
  [{ error: 'server_error' }, 400],
  ['<html>Blocked by the firewall</html>', 403],
  ['error code: 1020', 403],
  [{ message: 'Forbidden' }, 403],
  ['', 403],
])('a refresh that is turned away for now, with %j and %i, keeps the grant', async (...answer) => {
  expect((await refreshing(...answer)).code).toBe('CONNECTION_FAILED');
  expect(await call()).toMatchObject({ status: 200 });
});

test('new tokens are taken, whatever else their answer says', async () => {
  issuer.answer(refusal({ access_token: 'new-access', refresh_token: 'r', expired: false }, 200));
  expect(await call()).toMatchObject({ status: 200 });
});

test('a token with expires_in 0 is renewed for the next call', async () => {
  issuer.answer(() => Response.json({ access_token: 'brief', expires_in: 0 }), renewed);
  await call();
  await call();
  expect(api.seen.at(-1)!.headers.authorization).toBe('Bearer new-access');
});

test('a first token with expires_in 0 and no refresh token is used, and its person is not asked again', async () => {
  issuer.answer(() => Response.json({ access_token: 'only', expires_in: 0 }));
  await saveGrant(target, holder, (await redeemCode(target, 'code', 'verifier')) as Tokens, signal);
  await call();
  expect(api.seen.map(({ headers }) => headers.authorization)).toEqual(['Bearer only']);
});

test('a grant that is removed during its refresh stays removed', async () => {
  issuer.answer(async (...request) => {
    await (await runtime.table(signal)).delete((await grants())[0]!);
    return renewed(...request);
  });
  await expect(call()).rejects.toMatchObject(problem('CONSENT_REQUIRED', 'Nothing was done'));
  expect([await grants(), api.seen]).toEqual([[], []]);
});

test('a call that loses its grant after a step keeps its idempotency key, so the step is not done again', async () => {
  let charges = 0;
  async function run(_input: unknown, { step, connections }: any) {
    await step('charge', () => ++charges);
    if (charges === 1) await (await runtime.table(signal)).delete((await grants())[0]!);
    await connections.crm.fetch('/notes');
  }
  const app = appOf({ pay: { idempotent: true, connections: { crm: crm() }, run } });
  const pay = () =>
    startHandler(app, environment)
      .as()
      .call('t.pay' as never, {} as never, { idempotencyKey: 'k' } as never);
  await expect(pay()).rejects.toMatchObject(problem('CONSENT_REQUIRED', 'no longer connected'));
  await saveGrant(target, holder, { accessToken: 'new-access' }, signal);
  await expect(pay()).rejects.toMatchObject(problem('CONSENT_REQUIRED'));
  expect(charges).toBe(1);
});

test.each([{ scopes: ['more'] }, { tokenUrl: `${issuer.url}/another` }])(
  'a connection that is redeployed with %j asks again, and sends the old tokens nowhere',
  async (settings) => {
    await expect(call(settings)).rejects.toMatchObject(problem('CONSENT_REQUIRED'));
    expect([...issuer.seen, ...api.seen]).toEqual([]);
  },
);

test('a grant whose host is no longer allowed is not used', async () => {
  await saveGrant(target, holder, { accessToken: 'old-access', origin: issuer.url }, signal);
  const allowing = (host: string) => call({ hostFrom: { field: 'instance_url', allowed: [host] } });
  await expect(allowing('*.example.com')).rejects.toMatchObject(problem('CONSENT_REQUIRED'));
  expect(issuer.seen).toEqual([]);
  expect(await allowing(new URL(issuer.url).host)).toMatchObject({ status: 200 });
});
