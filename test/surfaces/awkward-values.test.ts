import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { content, problems } from '../../src/index.js';
import { appOf } from '../support/apps.js';
import { connect, modernMeta } from '../support/mcp.js';

const half = 'a😀'.slice(0, 2);
const input = { type: 'object', properties: { n: { type: 'number' } } };
const app = appOf(
  {
    echo: { input, rest: 'POST /echo' },
    cut: { rest: 'POST /cut', run: () => ({ [half]: [half, '😀'.slice(1), '😀', '\\ud83d', `\\${half.slice(1)}`] }) },
    refuse: { rest: 'POST /refuse', run: () => problems.notFound(half) },
    blocks: {
      description: half,
      run: (_input: unknown, context: any) => (context.progress(1, 2, half), content([{ type: 'text', text: half }])),
    },
  },
  { rpc: true },
);
const json = { 'content-type': 'application/json' };
const { http, post, send } = connect(app, '2025-11-25');

const message = (method: string, params: string) => `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`;
const modern = (name: string) => ({
  'mcp-protocol-version': '2026-07-28',
  'mcp-method': 'tools/call',
  'mcp-name': name,
});
type Request = [path: string, body: string, headers?: Record<string, string>];
const surfaces: [string, (name: string, input: string) => Request][] = [
  ['MCP 2025', (name, given) => ['/mcp', message('tools/call', `{"name":"t_${name}","arguments":${given}}`)]],
  [
    'MCP 2026',
    (name, given) => [
      '/mcp',
      message('tools/call', `{"name":"t_${name}","arguments":${given},"_meta":${JSON.stringify(modernMeta)}}`),
      modern(`t_${name}`),
    ],
  ],
  ['JSON-RPC', (name, given) => ['/rpc', message(`t.${name}`, given)]],
  ['REST', (name, given) => [`/${name}`, given]],
];

describe.each(surfaces)('on %s', (surface, requestFor) => {
  async function call(name: string, given = '{}') {
    const [path, body, headers] = requestFor(name, given);
    const response = await http('POST', path, body, { ...json, ...headers });
    const data = surface === 'REST' ? response.json : surface === 'JSON-RPC' ? response.result : response.envelope.data;
    return { body: response.body, data };
  }

  test.each([
    '9007199254740993',
    '9007199254740993.0',
    '-9007199254740993.000',
    '9.007199254740993e15',
    '90071992547409930E-1',
    '0.0009007199254740993e+19',
    '9007199254740992.5',
  ])('%s is refused, as it would be read as another integer', async (number) => {
    expect((await call('echo', `{"n":${number}}`)).body).toContain('too many digits');
  });

  test.each([
    '9007199254740991.0',
    '9007199254740992.0',
    '9.007199254740994e15',
    '18446744073709551616',
    '18446744073709552000.0',
    '6.02214076e23',
    '1.7976931348623157e308',
    '0.30000000000000004441',
  ])('%s is read', async (number) => {
    expect((await call('echo', `{"n":${number}}`)).data).toEqual({ n: Number(number) });
  });

  test('half of a surrogate pair is sent as U+FFFD, and no other text changes', async () => {
    const { data, body } = await call('cut');
    expect(data).toEqual({ 'a\uFFFD': ['a\uFFFD', '\uFFFD', '😀', '\\ud83d', '\\\uFFFD'] });
    expect(body).not.toMatch(/(?<!\\)\\ud/);
    expect((await call('refuse')).body).toMatch(/"a\\+ufffd/);
  });

  const garbled = (bytes: Buffer) => ({ 'content-length': String(bytes.length), ...json });
  test.each([
    ['gzip', gzipSync, { 'content-encoding': 'gzip' }],
    ['Brotli', brotliCompressSync, { 'content-encoding': 'br' }],
    ['gzip with no header', gzipSync, {}],
    ['deflate with no header', deflateSync, {}],
  ])('a body in %s is called compressed', async (_name, compress, encoding) => {
    const [path, body, headers] = requestFor('echo', '{"n":1}');
    const bytes = compress(body);
    for (const type of [{ 'content-type': 'application/octet-stream' }, garbled(bytes)]) {
      const response = await http('POST', path, bytes, { ...headers, ...type, ...encoding });
      expect(response).toMatchObject({ status: 400, body: expect.stringContaining('it is compressed') });
    }
  });
});

test('a number in a query or in repaired text is refused however it is spelt', async () => {
  expect((await http('POST', '/echo?n=9007199254740993.0')).status).toBe(400);
  const response = await send('tools/call', { name: 't_echo', arguments: { n: '9.007199254740993e15' } });
  expect(response.envelope.error.errors).toMatchObject([{ pointer: '/n' }]);
});

test('a list, a content block and a notification in a stream hold no half of a pair', async () => {
  expect((await send('tools/list')).result.tools.at(-1).description).toBe('a\uFFFD');
  const { body } = await send('tools/call', { name: 't_blocks', _meta: { progressToken: 1 } });
  const [progress, answer] = body.match(/(?<=^data: ).+/gm)!.map((line) => JSON.parse(line));
  expect([progress.params.message, answer.result.content[0].text]).toEqual(['a\uFFFD', 'a\uFFFD']);
});

test('plain JSON is served whatever its Content-Encoding says', async () => {
  expect((await post(message('ping', '{}'), { 'content-encoding': 'gzip' })).result).toEqual({});
});
