import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { decodeJwt, decodeProtectedHeader, generateKeyPair, SignJWT } from 'jose';
import { startLocal, type LocalService } from '../../src/dev/local/service.js';
import { removeScratch, scratch } from '../support/scratch.js';

let service: LocalService;
const lines: string[] = [];
const clients: any[] = [];

beforeAll(async () => {
  const onOutput = (line: string) => lines.push(line);
  service = await startLocal({ entry: 'src/handler.ts', port: 0, dataDirectory: scratch(), onOutput });
});

afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await service?.close();
  removeScratch();
});

const info = { name: 'test', version: '1' };
const envelopeOf = (result: any) => JSON.parse(result.content[0].text);
const calls = () => lines.filter((line) => line.includes('"message":"call"')).map((line) => JSON.parse(line));

describe.each([
  ['2025-11-25', () => new Client1(info), Transport1],
  [
    '2026-07-28',
    () => new Client(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    StreamableHTTPClientTransport,
  ],
] as const)('the official client of %s, through the bundle and the local gateway', (version, create, Transport) => {
  async function connect(caller: Parameters<LocalService['token']>[0] = {}) {
    const client: any = create();
    const responses: Response[] = [];
    const transport = new Transport(new URL(service.url), {
      requestInit: { headers: { authorization: `Bearer ${await service.token(caller)}` } },
      fetch: (url, init) => fetch(url, init).then((response) => (responses.push(response), response)),
    });
    await client.connect(transport);
    clients.push(client);
    const call = (name: string, input = {}) => client.callTool({ name, arguments: input });
    const names = async () => (await client.listTools()).tools.map(({ name }: any) => name);
    return { call, names, responses };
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
    expect(envelopeOf(result)).toMatchObject({ success: true, data: result.structuredContent, error: null });
    expect(calls().at(-1)).toMatchObject({ operation: 'system.echo', protocol_version: version, outcome: 'ok' });
  });

  test('is told what is wrong with its input', async () => {
    const result = await (await connect()).call('system_echo', { message: 'hi', repeat: 11 });
    expect(result.isError).toBe(true);
    expect(envelopeOf(result).error).toMatchObject({ code: 'VALIDATION_FAILED', errors: [{ pointer: '/repeat' }] });
  });

  test('is told the role that it lacks', async () => {
    const result = await (await connect({ scopes: ['system:read'] })).call('system_info');
    expect(result.isError).toBe(true);
    expect(envelopeOf(result).error).toMatchObject({ status: 403, detail: expect.stringContaining('operator') });
  });

  test('is challenged for the scope that it lacks, and served once it has it', async () => {
    const { call, responses } = await connect({ roles: ['operator'] });
    await expect(call('system_info')).rejects.toThrow();
    const challenge = responses.find(({ status }) => status === 403)?.headers.get('www-authenticate');
    expect(challenge).toContain('error="insufficient_scope"');
    expect(challenge).toContain('scope="mcp:tools system:read"');
    expect(challenge).toContain(`resource_metadata="${service.origin}/.well-known/oauth-protected-resource/mcp"`);
    const allowed = await connect({ roles: ['operator'], scopes: ['system:read'] });
    expect((await allowed.call('system_info')).structuredContent).toMatchObject({ region: 'us-east-1' });
  });

  test('in the group "not operator" is no operator', async () => {
    const { call } = await connect({ scopes: ['system:read'], claims: { 'cognito:groups': ['not operator'] } });
    expect((await call('system_whoami')).structuredContent.roles).toEqual(['not operator']);
    expect(envelopeOf(await call('system_info')).error.code).toBe('FORBIDDEN');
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
  const response = await fetch(service.url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'ping' } }),
  });
  expect(response.status).toBe(status);
  expect(response.headers.has('www-authenticate')).toBe(status !== 200);
  expect(calls().length - before).toBe(status === 200 ? 1 : 0);
});
