import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { createAuthorizer } from '../../../src/dev/local/gateway/authorizer.js';
import { flattenClaims } from '../../../src/dev/local/gateway/claims.js';
import { createGateway, type GatewayOptions } from '../../../src/dev/local/gateway/gateway.js';

const { privateKey, publicKey } = await generateKeyPair('RS256');
const trust = {
  issuer: 'https://issuer.test',
  audiences: ['https://api.test/mcp', 'machine'],
  jwks: { keys: [{ ...(await exportJWK(publicKey)), kid: 'k' }] },
};
const now = Math.floor(Date.now() / 1000);
const sign = (claims = {}, header = {}, key: any = privateKey) =>
  new SignJWT({ iss: trust.issuer, aud: trust.audiences[0], sub: 'a', scope: 'base', exp: now + 3600, ...claims })
    .setProtectedHeader({ alg: 'RS256', kid: 'k', ...header })
    .sign(key);

const routes = [
  { method: 'POST', path: '/mcp', open: false },
  { method: 'POST', path: '/mcp/{proxy+}', open: false },
  { method: 'POST', path: '/items/{id}', open: true },
];
const cors = { origins: [], methods: ['POST'], allowHeaders: ['authorization'], exposeHeaders: ['www-authenticate'] };

async function send(
  { method = 'POST', url = '/items/1', headers = {}, body = '' }: any,
  options: Partial<GatewayOptions> = {},
) {
  let event: any;
  const failures: unknown[] = [];
  const response = await createGateway({
    manifest: { routes, cors },
    authorizer: createAuthorizer({ ...trust, routeScopes: ['base'] }),
    invoke: async (json) => ((event = JSON.parse(json)), '{"statusCode":200}'),
    onFailure: (error) => failures.push(error),
    ...options,
  })({
    method,
    url,
    headers: Object.fromEntries(Object.entries<any>(headers).map(([name, value]) => [name, [value].flat()])),
    body: Buffer.from(body),
  });
  return { ...response, body: response.body.toString(), event, failures };
}
const bearing = (token: string, options?: Partial<GatewayOptions>) =>
  send({ url: '/mcp', headers: { authorization: `Bearer ${token}` } }, options);
const answering = (result: unknown) => ({ invoke: async () => JSON.stringify(result) });

describe('the authorizer', () => {
  test('answers a missing token with the bare challenge', async () => {
    expect(await send({ url: '/mcp' })).toMatchObject({
      status: 401,
      body: '{"message":"Unauthorized"}',
      headers: { 'www-authenticate': 'Bearer' },
      event: undefined,
    });
  });

  test.each<[string, () => Promise<string>]>([
    ['is expired', () => sign({ exp: now - 1 })],
    ['has no expiry', () => sign({ exp: undefined })],
    ['is not valid yet', () => sign({ nbf: now + 3000 })],
    ['was issued in the future', () => sign({ iat: now + 3000 })],
    ['has an issuer that differs by a slash', () => sign({ iss: `${trust.issuer}/` })],
    ['has another audience, though its client id is one', () => sign({ aud: 'other', client_id: 'machine' })],
    ['has no audience and an unknown client id', () => sign({ aud: undefined, client_id: 'other' })],
    ['has no kid', () => sign({}, { kid: undefined })],
    ['has an unknown kid', () => sign({}, { kid: 'other' })],
    ['is signed by another key', async () => sign({}, {}, (await generateKeyPair('RS256')).privateKey)],
    ['is not signed with RSA', () => sign({}, { alg: 'HS256' }, new Uint8Array(32))],
    ['is not a JWT', async () => 'opaque'],
  ])('refuses a token that %s', async (_name, token) => {
    const { status, headers, event } = await bearing(await token());
    expect([status, event]).toEqual([401, undefined]);
    expect(headers['www-authenticate']).toMatch(
      /^Bearer scope="base" error="invalid_token" error_description="[^"]+"$/,
    );
  });

  test.each([
    { aud: ['other', 'machine'] },
    { aud: undefined, client_id: 'machine' },
    { scope: undefined, scp: ['x', 'base'] },
    { token_use: 'id' },
  ])('accepts %j', async (claims) => expect((await bearing(await sign(claims))).status).toBe(200));

  test('takes a token without the Bearer prefix, and passes the header on', async () => {
    const authorization = await sign({ scope: 'base more' });
    const { event } = await send({ url: '/mcp', headers: { authorization } });
    expect(event.headers.authorization).toBe(authorization);
    expect(event.requestContext.authorizer.jwt).toMatchObject({
      claims: { exp: `${now + 3600}` },
      scopes: ['base', 'more'],
    });
  });

  test('answers 403 to a token without the route scope', async () => {
    expect(await bearing(await sign({ scope: 'basement' }))).toMatchObject({
      status: 403,
      body: '{"message":"Forbidden"}',
      headers: { 'www-authenticate': expect.stringMatching(/^Bearer scope="base" error="insufficient_scope" /) },
    });
  });

  test('on a route without scopes, gives null scopes and an empty scope in the challenge', async () => {
    const authorizer = createAuthorizer({ ...trust, routeScopes: [] });
    expect(
      (await bearing(await sign({ scope: 'x' }), { authorizer })).event.requestContext.authorizer.jwt.scopes,
    ).toBeNull();
    expect((await bearing('bad', { authorizer })).headers['www-authenticate']).toMatch(/^Bearer scope="" /);
  });

  test('flattens every claim to a string', () => {
    expect(flattenClaims({ n: 1718722804, t: true, a: ['a', 'not b'], o: { z: [1], k: 'v' }, gone: null })).toEqual({
      n: '1718722804',
      t: 'true',
      a: '[a not b]',
      o: 'map[k:v z:[1]]',
    });
  });
});

describe('the event', () => {
  test('has a decoded path, joined repeats and cookies of its own', async () => {
    const headers = { 'x-a': ['1', '2'], cookie: 'a=1; b=2' };
    const { event } = await send({ url: '/items/a%20%25+%C3%A9?q=1&q=%32', headers });
    expect(event).toMatchObject({
      version: '2.0',
      routeKey: 'POST /items/{id}',
      rawPath: '/items/a %+é',
      pathParameters: { id: 'a %+é' },
      rawQueryString: 'q=1&q=%32',
      queryStringParameters: { q: '1,2' },
      headers: { 'x-a': '1,2' },
      cookies: ['a=1', 'b=2'],
    });
    for (const absent of ['body', 'headers.cookie', 'requestContext.authorizer'])
      expect(event).not.toHaveProperty(absent);
  });

  test.each([
    ['application/json; charset=utf-8', false],
    ['text/plain', false],
    ['application/x-www-form-urlencoded', true],
    ['multipart/form-data', true],
    ['application/octet-stream', true],
    [undefined, true],
  ])('carries a body of type %s with isBase64Encoded %s', async (type, isBase64Encoded) => {
    const { event } = await send({ body: 'é', headers: type ? { 'content-type': type } : {} });
    expect(event).toMatchObject({ isBase64Encoded, body: isBase64Encoded ? 'w6k=' : 'é' });
  });
});

describe("the gateway's own answers", () => {
  test.each([
    ['a wrong method', { method: 'PUT', url: '/mcp' }, 404],
    ['another letter case', { url: '/MCP' }, 404],
    ['a closing slash', { url: '/items/1/' }, 404],
    ['a closing slash that {proxy+} catches', { url: '/mcp/' }, 401],
    ['a path that cannot be decoded', { url: '/items/%E0' }, 400],
    ['large headers', { headers: { big: 'x'.repeat(10_240) } }, 431],
    ['a body that base64 takes over 6 MiB', { body: 'x'.repeat(5 * 1024 * 1024) }, 413],
  ])('%s never reaches the function', async (_name, request, status) =>
    expect(await send(request)).toMatchObject({ status, event: undefined }),
  );

  test.each([
    ['a status that is no number', { statusCode: 'ok' }],
    ['a body that is no string', { statusCode: 200, body: {} }],
    ['a line break in a header', { statusCode: 200, headers: { a: 'b\r\nc: d' } }],
    ['over 6 MiB after escaping', { statusCode: 200, body: '"'.repeat(3 * 1024 * 1024) }],
  ])('a result with %s gets 500', async (_name, result) => {
    const { status, body, failures } = await send({}, answering(result));
    expect([status, body, failures.length]).toEqual([500, '{"message":"Internal Server Error"}', 1]);
  });

  test('a throttled function gets 503, and so does a silent one', async () => {
    expect((await send({}, { invoke: async () => undefined })).status).toBe(503);
    expect(await send({}, { invoke: () => new Promise(() => {}), timeoutMs: 1 })).toMatchObject({
      status: 503,
      body: '{"message":"Service Unavailable"}',
    });
  });

  test('a result gives cookies and binary bodies, and one with no status is JSON', async () => {
    const result = { statusCode: 201, cookies: ['a=1', 'b=2'], body: 'aGk=', isBase64Encoded: true };
    expect(await send({}, answering(result))).toMatchObject({
      status: 201,
      body: 'hi',
      headers: { 'set-cookie': ['a=1', 'b=2'] },
    });
    expect(await send({}, answering({ a: 1 }))).toMatchObject({ status: 200, body: '{"a":1}' });
  });

  test("the switch renames the function's challenge, and not the authorizer's", async () => {
    const options = {
      ...answering({ statusCode: 403, headers: { 'WWW-Authenticate': 'Bearer x' } }),
      renameChallenge: true,
    };
    const { headers } = await send({}, options);
    expect([headers['www-authenticate'], headers['x-amzn-remapped-www-authenticate']]).toEqual([undefined, 'Bearer x']);
    expect((await send({ url: '/mcp' }, options)).headers['www-authenticate']).toBe('Bearer');
  });
});

describe('CORS', () => {
  const origin = 'https://app.test';
  const configured = { manifest: { routes, cors: { ...cors, origins: [origin] } } };
  const own = answering({ statusCode: 200, headers: { 'access-control-allow-origin': '*' } });
  const preflight = (headers = {}) => ({
    method: 'OPTIONS',
    url: '/mcp',
    headers: {
      origin,
      'access-control-request-method': 'POST',
      'access-control-request-headers': 'Authorization',
      ...headers,
    },
  });

  test('a preflight needs no token, but does need CORS to be configured', async () => {
    expect(await send(preflight(), configured)).toMatchObject({
      status: 204,
      headers: { 'access-control-allow-origin': origin, 'access-control-allow-headers': 'authorization' },
    });
    expect((await send(preflight())).status).toBe(404);
  });

  test.each([
    { origin: 'https://other.test' },
    { 'access-control-request-method': 'PUT' },
    { 'access-control-request-headers': 'x-other' },
  ])('a preflight with %j is allowed nothing', async (headers) =>
    expect(Object.keys((await send(preflight(headers), configured)).headers)).toEqual(['apigw-requestid']),
  );

  test("the gateway's headers replace the function's, and another origin still reaches the function", async () => {
    expect((await send({ headers: { origin } }, { ...configured, ...own })).headers).toMatchObject({
      'access-control-allow-origin': origin,
      'access-control-expose-headers': 'www-authenticate',
    });
    const { status, headers } = await send({ headers: { origin: 'https://other.test' } }, { ...configured, ...own });
    expect([status, headers['access-control-allow-origin']]).toEqual([200, undefined]);
    expect((await send({ headers: { origin } }, own)).headers['access-control-allow-origin']).toBe('*');
  });
});
