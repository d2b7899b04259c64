import { jest } from '@jest/globals';
import { decodeJwt, SignJWT, UnsecuredJWT } from 'jose';
import { verifyBearer } from '../../src/auth/verify.js';
import { listen, startIssuer } from './loopback.js';

type Issuer = Awaited<ReturnType<typeof startIssuer>>;
const started: { close(): Promise<unknown> }[] = [];
const start = async () => {
  const one = await startIssuer();
  started.push(one);
  return one;
};
let issuer: Issuer;
beforeAll(async () => (issuer = await start()));
afterAll(() => Promise.all(started.map((one) => one.close())));
afterEach(() => jest.restoreAllMocks());

const verify = (header: string | undefined, url = issuer.url, resource = issuer.resource) =>
  verifyBearer({ issuer: url, verify: { audiences: [resource, 'machine'] } }, header, new AbortController().signal);
const own = async (from: Issuer) => verify(`Bearer ${await from.mint()}`, from.url, from.resource);
const now = Math.floor(Date.now() / 1000);

test.each(['Bearer ', 'bearer ', ''])('takes a token after "%s", and keeps its lists as lists', async (prefix) => {
  expect(await verify(prefix + (await issuer.mint({ roles: ['not admin'] })))).toMatchObject({ roles: ['not admin'] });
});

test.each([
  ['one of several audiences', { aud: ['other', 'machine'] }, true],
  ['a known client id and no audience', { aud: undefined, client_id: 'machine' }, true],
  ['a known client id and another audience', { aud: 'other', client_id: 'machine' }, false],
  ['an unknown client id and no audience', { aud: undefined }, false],
  ['a client id and no subject', { sub: undefined, client_id: 'machine' }, true],
  ['another issuer', { iss: 'https://other.example' }, false],
  ['a past expiry', { exp: now - 1 }, false],
  ['no expiry', { exp: undefined }, false],
  ['a start in the future', { nbf: now + 3600 }, false],
  ['an issue time in the future', { iat: now + 3600 }, false],
  ['token_use id', { token_use: 'id' }, false],
])('a token with %s', async (_, claims, accepted) => {
  expect((await verify(`Bearer ${await issuer.mint({ claims })}`)) !== undefined).toBe(accepted);
});

test('refuses what the issuer did not sign', async () => {
  const good = await issuer.mint();
  const claims = decodeJwt(good);
  const [head, , signature] = good.split('.');
  const headers = [
    undefined,
    'Bearer',
    'Bearer a.b.c',
    `Basic ${good}`,
    `Bearer ${good},Bearer ${good}`,
    `Bearer ${head}.${Buffer.from(JSON.stringify({ ...claims, sub: 'other' })).toString('base64url')}.${signature}`,
    `Bearer ${new UnsecuredJWT(claims).encode()}`,
    `Bearer ${await new SignJWT(claims).setProtectedHeader({ alg: 'HS256' }).sign(new Uint8Array(32))}`,
    `Bearer ${await (await start()).mint({ claims })}`,
  ];
  for (const header of headers) expect(await verify(header)).toBeUndefined();
});

test('lets nobody in while the keys cannot be fetched, and recovers', async () => {
  const flaky = await start();
  flaky.state.down = true;
  await expect(own(flaky)).rejects.toThrow(/Cannot fetch the issuer's discovery document .* HTTP 503/);
  flaky.state.down = false;
  expect(await own(flaky)).toBeDefined();
});

test('keeps the keys, and finds a new one without fetching for every unknown key', async () => {
  const rotating = await start();
  await own(rotating);
  await own(rotating);
  await rotating.restart({ newKey: true });
  const token = `Bearer ${await rotating.mint()}`;
  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now());
  expect(await verify(token, rotating.url, rotating.resource)).toBeUndefined();
  expect(rotating.state.requests).toBe(2);
  clock.mockReturnValue(Date.now() + 31_000);
  expect(await verify(token, rotating.url, rotating.resource)).toBeDefined();
  expect(rotating.state.requests).toBe(4);
});

test('says so when the configured issuer differs by a slash', async () => {
  await expect(verify(`Bearer ${await issuer.mint()}`, `${issuer.url}/`)).rejects.toThrow(/Configure exactly that/);
});

test('takes keys only from an HTTPS URL', async () => {
  const document = () => JSON.stringify({ issuer: server.origin, jwks_uri: 'data:,{"keys":[]}' });
  const server = await listen((_, response) => response.end(document()));
  started.push(server);
  await expect(verify(`Bearer ${await issuer.mint()}`, server.origin)).rejects.toThrow(/keys must be at an HTTPS URL/);
});
