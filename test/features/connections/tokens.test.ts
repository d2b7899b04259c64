import { jest } from '@jest/globals';
import { defineConnection, type ConnectionDefinition } from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { decodeJwt } from 'jose';
import { dummyCredentials } from '../../../src/dev/local/lambda/environment.js';
import { startHandler } from '../../support/instances.js';
import { problem, relayApp } from './app.js';
import { cut, startMock, status, type Reply } from './mock.js';

const [api, issuer, secretsManager] = [await startMock(), await startMock(), await startMock()];
const tokenUrl = `${issuer.url}/token`;
const appWith = (auth: ConnectionDefinition['auth']) =>
  relayApp(defineConnection({ name: 'my-crm', baseUrl: api.url, auth }));
const issue: Reply = () =>
  Response.json({ access_token: `token-${issuer.seen.length}`, token_type: 'Bearer', expires_in: 600 });
const refuse =
  (error: string): Reply =>
  () =>
    Response.json({ error, error_description: 'for the-secret' }, { status: 400 });
const sent = () => api.seen.map(({ headers }) => headers.authorization);
const forms = () => issuer.seen.map(({ body }) => Object.fromEntries(new URLSearchParams(body)));

/** Stops `Date.now`, and gives the way to move it on. */
function stopClock() {
  let now = Date.now();
  jest.spyOn(Date, 'now').mockImplementation(() => now);
  return (seconds: number) => void (now += seconds * 1000);
}

beforeEach(() => {
  process.env.GATEHOUSE_CONNECTION_MY_CRM_SECRET = 'the-secret';
  api.answer(status(200));
  issuer.answer(issue);
});
afterEach(() => void jest.restoreAllMocks());
afterAll(() => Promise.all([api, issuer, secretsManager].map((mock) => mock.close())));

describe('client credentials', () => {
  const auth = {
    kind: 'client',
    tokenUrl,
    clientId: 'id:1',
    scopes: ['a', 'b'],
    tokenParameters: { audience: 'crm' },
  } as const;
  const caller = () => testClient(appWith(auth)).as();

  test('get one token for calls at once, and another shortly before it expires', async () => {
    const [wait, { call }] = [stopClock(), caller()];
    await Promise.all([1, 2, 3].map(() => call('api.send', {})));
    expect(forms()).toEqual([{ grant_type: 'client_credentials', scope: 'a b', audience: 'crm' }]);
    expect(issuer.seen[0]!.headers.authorization).toBe(`Basic ${btoa('id%3A1:the-secret')}`);
    for (const seconds of [539, 2]) {
      wait(seconds);
      await call('api.send', {});
    }
    expect(sent()).toEqual([1, 1, 1, 1, 2].map((number) => `Bearer token-${number}`));
  });

  test.each([
    [{ expires_in: 0 }, [1, 2]],
    [{ expires_in: '0' }, [1, 2]],
    [{ expires_in: -1 }, [1, 1]],
    [{ expires_in: 'never' }, [1, 1]],
    [{ scope: ['a', 'b'] }, [1, 1]],
    [{ scope: [] }, [1, 1]],
  ])('that come with %j send the tokens %j in two calls', async (fields, numbers) => {
    issuer.answer(() => Response.json({ access_token: `token-${issuer.seen.length}`, ...fields }));
    const { call } = caller();
    for (let calls = 0; calls < 2; calls++) await call('api.send', {});
    expect(sent()).toEqual(numbers.map((number) => `Bearer token-${number}`));
  });

  test.each([
    [{ header: 'x-token' }, [undefined, 'token-1']],
    [{ header: 'X-Token', prefix: 'Key ' }, [undefined, 'Key token-1']],
    [{ prefix: 'Zoho-oauthtoken ' }, ['Zoho-oauthtoken token-1', undefined]],
    [{ header: 'Authorization' }, ['Bearer token-1', undefined]],
  ])('with %j go in that header alone', async (place, values) => {
    await testClient(appWith({ ...auth, ...place }))
      .as()
      .call('api.send', {});
    expect([sent()[0], api.seen[0]!.headers['x-token']]).toEqual(values);
  });

  test.each([
    [{ header: 'x token' }, 'auth.header is "x token". That is not the name of a header'],
    [{ prefix: 'Key\n' }, 'auth.prefix'],
    [{ kind: 'user', authorizationUrl: '/auth', pkce: 'false' }, 'auth.pkce is "false". Write true or false'],
  ])('with %j are refused', (settings, message) => {
    expect(() => appWith({ ...auth, ...settings } as never)).toThrow(message);
  });

  test('replace a rejected token once, even for a POST, and the caller is not told to sign in', async () => {
    api.answer(status(401));
    expect(await caller().call('api.send', { request: { method: 'POST' } }, { surface: 'rest' })).toMatchObject({
      status: 401,
    });
    expect(sent()).toEqual(['Bearer token-1', 'Bearer token-2']);
  });

  test('do not repeat a POST that was rejected only after a redirect', async () => {
    api.answer(status(303, { location: '/made' }), status(401));
    await caller().call('api.send', { request: { method: 'POST' } });
    expect(api.seen.map(({ method }) => method)).toEqual(['POST', 'GET']);
  });

  test.each<[string, Reply, string, string]>([
    ['refuses the client', refuse('invalid_client'), 'CONNECTION_NOT_SET_UP', "_SECRET='CLIENT_SECRET'"],
    ['refuses the scope', refuse('invalid_scope'), 'CONNECTION_NOT_SET_UP', 'invalid_scope'],
    ['is down', status(503), 'CONNECTION_FAILED', 'HTTP 503'],
    ['hangs up', cut, 'CONNECTION_FAILED', 'did not answer'],
    ['redirects', status(307, { location: api.url }), 'CONNECTION_FAILED', 'HTTP 307'],
    ['gives a page', () => new Response('<p>the-secret'), 'CONNECTION_FAILED', 'no usable access token'],
    ['gives a broken token', () => Response.json({ access_token: 'the-secret\n!' }), 'CONNECTION_FAILED', 'no usable'],
  ])(
    'at an endpoint that %s fail with the cause, quote nothing, and work again later',
    async (_case, reply, code, detail) => {
      issuer.answer(reply, issue);
      const client = testClient(appWith(auth));
      const failure = await client
        .as()
        .call('api.send', {})
        .catch((error) => error);
      expect(failure).toMatchObject(problem(code, detail));
      expect(JSON.stringify([failure.problem, client.logs])).not.toContain('the-secret');
      expect(api.seen).toEqual([]);
      expect(await client.as().call('api.send', {})).toMatchObject({ status: 200 });
    },
  );
});

describe('an exchange', () => {
  const urn = 'urn:ietf:params:oauth';
  function rig(settings = {}) {
    const client = testClient(appWith({ kind: 'exchange', tokenUrl, clientId: 'id', scopes: ['read'], ...settings }));
    const send = (sub: string, more = {}) =>
      client.as({ sub }).request({
        method: 'POST',
        url: '/send',
        headers: { 'content-type': 'application/json', ...more },
        body: '{}',
      });
    return { client, send };
  }

  test('trades each caller’s token once, and sends the API only what it got and the trace', async () => {
    stopClock();
    const { send, client } = rig();
    const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
    for (const sub of ['ann', 'bob', 'ann']) await send(sub, { traceparent });
    const tokens = forms().map((form) => form.subject_token!);
    expect(tokens.map((token) => decodeJwt(token).sub)).toEqual(['ann', 'bob']);
    expect(forms()).toEqual(
      tokens.map((subject_token) => ({
        grant_type: `${urn}:grant-type:token-exchange`,
        subject_token,
        subject_token_type: `${urn}:token-type:access_token`,
        scope: 'read',
      })),
    );
    expect(sent()).toEqual(['Bearer token-1', 'Bearer token-2', 'Bearer token-1']);
    expect(api.seen[0]!.headers).toMatchObject({ traceparent });
    expect(JSON.stringify([api.seen, client.logs])).not.toContain(tokens[0]);
  });

  test('speaks Entra’s on-behalf-of', async () => {
    await rig({ grant: 'on-behalf-of' }).send('ann');
    expect(forms()).toEqual([
      {
        grant_type: `${urn}:grant-type:jwt-bearer`,
        assertion: expect.stringMatching(/^eyJ/),
        requested_token_use: 'on_behalf_of',
        scope: 'read',
      },
    ]);
  });

  test.each(['invalid_grant', 'interaction_required'])('that ends in %s is a 403 with no challenge', async (error) => {
    issuer.answer(refuse(error));
    const { status, headers, body } = await rig().send('ann');
    expect([status, headers['www-authenticate']]).toEqual([403, undefined]);
    expect(JSON.parse(body)).toMatchObject(problem('CONNECTION_REFUSED', error).problem);
  });
});

describe('a secret in Secrets Manager', () => {
  const arn = 'arn:aws:secretsmanager:eu-west-1:111122223333:secret:crm-AbCdEf';
  const holds =
    (SecretString: string): Reply =>
    () =>
      Response.json({ SecretString });
  const callerFor = (auth: ConnectionDefinition['auth'] = { kind: 'secret', header: 'authorization' }) =>
    startHandler(appWith(auth), {
      ...dummyCredentials,
      AWS_ENDPOINT_URL: secretsManager.url,
      GATEHOUSE_CONNECTION_MY_CRM_SECRET_ID: arn,
      _X_AMZN_TRACE_ID: 'Root=1-a-b',
    }).as();

  test('that is empty gives the command that fills it, and works as soon as that has run', async () => {
    secretsManager.answer(() => Response.json({ __type: 'ResourceNotFoundException' }, { status: 400 }), holds('one'));
    const { call } = callerFor();
    const command = `aws secretsmanager put-secret-value --region eu-west-1 --secret-id ${arn} --secret-string 'KEY'`;
    await expect(call('api.send', {})).rejects.toMatchObject(problem('CONNECTION_NOT_SET_UP', command));
    await call('api.send', {});
    expect(api.seen).toMatchObject([{ headers: { authorization: 'one', 'x-amzn-trace-id': 'Root=1-a-b' } }]);
    expect(JSON.parse(secretsManager.seen[0]!.body)).toEqual({ SecretId: arn });
  });

  test('is kept for a minute', async () => {
    secretsManager.answer(holds('one'), holds('two'));
    const [wait, { call }] = [stopClock(), callerFor()];
    for (const seconds of [0, 59, 2]) {
      wait(seconds);
      await call('api.send', {});
    }
    expect(sent()).toEqual(['one', 'one', 'two']);
  });

  test('is read again at once when the API rejects it, but not for every call', async () => {
    stopClock();
    secretsManager.answer(holds('one'), holds('two'));
    api.answer(status(401), status(200), status(401));
    const { call } = callerFor();
    expect(await call('api.send', {})).toMatchObject({ status: 200 });
    for (let calls = 0; calls < 3; calls++) await call('api.send', {});
    expect(sent()).toEqual(['one', 'two', 'two', 'two', 'two']);
    expect(secretsManager.seen).toHaveLength(3);
  });

  test('is read again at once when the token endpoint rejects it', async () => {
    secretsManager.answer(
      ...['old', 'new'].map((clientSecret) => holds(JSON.stringify({ clientId: 'id', clientSecret }))),
    );
    issuer.answer(refuse('invalid_client'), issue);
    await callerFor({ kind: 'client', tokenUrl, clientAuthentication: 'body' }).call('api.send', {});
    expect(forms().map((form) => form.client_secret)).toEqual(['old', 'new']);
  });
});
