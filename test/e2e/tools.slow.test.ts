import { decodeJwt, decodeProtectedHeader, generateKeyPair, SignJWT } from 'jose';
import { envelopeIn } from '../support/mcp.js';
import { officialClient } from '../support/official-client.js';
import { useService } from '../support/service.js';

const service = useService();
const calls = () => service.output.filter((line) => line.includes('"message":"call"')).map((line) => JSON.parse(line));

describe.each([
  ['1.x', '2025-11-25'],
  ['2.x', '2026-07-28'],
])('the official %s client on %s, through the bundle and the local gateway', (major, version) => {
  async function connect(caller: object = {}) {
    const { client, call, exchanges } = await officialClient(major, version, service.url, await service.token(caller));
    const names = async () => (await client.listTools()).tools.map(({ name }: any) => name);
    return { call, names, exchanges };
  }

  test('lists the tools that its roles allow', async () => {
    const plain = await (await connect()).names();
    expect(plain).toEqual(expect.arrayContaining(['ping', 'system_echo', 'system_whoami']));
    expect(plain).not.toContain('system_info');
    expect(await (await connect({ roles: ['operator'] })).names()).toContain('system_info');
  });

  test('calls a tool', async () => {
    const { call, names } = await connect();
    await names();
    const result = await call('system_echo', { message: 'héllo 👋' });
    expect(result.structuredContent).toEqual({ message: 'héllo 👋', repeat: 1 });
    expect(envelopeIn(result)).toMatchObject({ success: true, data: result.structuredContent, error: null });
    expect(calls().at(-1)).toMatchObject({ operation: 'system.echo', protocol_version: version, outcome: 'ok' });
  });

  test('is told what is wrong with its input', async () => {
    const result = await (await connect()).call('system_echo', { message: 'hi', repeat: 11 });
    expect(result.isError).toBe(true);
    expect(envelopeIn(result).error).toMatchObject({ code: 'VALIDATION_FAILED', errors: [{ pointer: '/repeat' }] });
  });

  test('is told the role that it lacks', async () => {
    const result = await (await connect({ scopes: ['system:read'] })).call('system_info');
    expect(result.isError).toBe(true);
    expect(envelopeIn(result).error).toMatchObject({ status: 403, detail: expect.stringContaining('operator') });
  });

  test('is challenged for the scope that it lacks, and served once it has it', async () => {
    const { call, exchanges } = await connect({ roles: ['operator'] });
    await expect(call('system_info')).rejects.toThrow();
    const challenge = exchanges
      .find(({ response }) => response.status === 403)
      ?.response.headers.get('www-authenticate');
    expect(challenge).toContain('error="insufficient_scope"');
    expect(challenge).toContain('scope="mcp:tools system:read"');
    expect(challenge).toContain(`resource_metadata="${service.origin}/.well-known/oauth-protected-resource/mcp"`);
    const allowed = await connect({ roles: ['operator'], scopes: ['system:read'] });
    expect((await allowed.call('system_info')).structuredContent).toMatchObject({ region: 'us-east-1' });
  });

  test('in the group "not operator" is no operator', async () => {
    const { call } = await connect({ scopes: ['system:read'], claims: { 'cognito:groups': ['not operator'] } });
    expect((await call('system_whoami')).structuredContent.roles).toEqual(['not operator']);
    expect(envelopeIn(await call('system_info')).error.code).toBe('FORBIDDEN');
  });
});

async function signedByAnother() {
  const token = await service.token();
  const { privateKey } = await generateKeyPair('RS256');
  return new SignJWT(decodeJwt(token)).setProtectedHeader(decodeProtectedHeader(token) as any).sign(privateKey);
}

test.each<[string, () => Promise<string | undefined>, number]>([
  ['good', () => service.token(), 200],
  ['missing', async () => undefined, 401],
  ['expired', () => service.token({ claims: { exp: Math.floor(Date.now() / 1000) - 1 } }), 401],
  ['wrongly signed', signedByAnother, 401],
  ['for another audience', () => service.token({ claims: { aud: 'https://other.test/mcp' } }), 401],
  ['an ID token', () => service.token({ claims: { token_use: 'id' } }), 401],
  ['without the base scope', () => service.token({ claims: { scope: 'system:read' } }), 403],
])('a plain POST whose token is %s', async (_name, mint, status) => {
  const token = await mint();
  const before = calls().length;
  const response = await service.call(token, 'ping');
  expect(response.status).toBe(status);
  expect('www-authenticate' in response.headers).toBe(status !== 200);
  expect(calls().length - before).toBe(status === 200 ? 1 : 0);
});
